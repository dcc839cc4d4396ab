"""Safe output: a result is built out of sight, and takes the old one's place only when it is complete."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, Self

from seq2sparse.errors import OptionError, StorageError
from seq2sparse.storage.artifacts import Artifacts
from seq2sparse.storage.guards import Guard
from seq2sparse.storage.location import Location
from seq2sparse.storage.resolve import Resolver
from seq2sparse.storage.streams import reporting
from seq2sparse.storage.swap import Move, Swap, exists
from seq2sparse.storage.work_folder import WORK_PREFIX, WorkFolder, fingerprint, tidy

__all__ = ["WORK_PREFIX", "Artifacts", "Output", "publish_file", "publish_files", "scratch_folder"]


class Output:
    """A context manager that holds an output folder for one run. However it ends, its working files go.

    It refuses with an OptionError, before anything is touched, if publishing would destroy one of
    `reads` or somebody else's data.
    """

    staging: Location
    """Where the caller builds the result's tree."""
    pending: Location
    """For files that tasks write under unique names, to be renamed into `staging`."""
    scratch: Location
    """Private: under `temp_dir`, else in a local output folder, else in the system's temporary folder.

    With `shares_scratch`, other machines must reach it, so an output folder on HDFS is used too.
    """

    def __init__(
        self,
        folder: Location,
        artifacts: Artifacts,
        *,
        overwrite: bool,
        reads: Sequence[Location],
        temp_dir: Location | None = None,
        shares_scratch: bool = False,
    ) -> None:
        self.folder = folder
        self._artifacts = artifacts
        self._temp_dir = temp_dir
        self._shares_scratch = shares_scratch
        self._guard = Guard(folder, artifacts, overwrite, reads, temp_dir)
        self._work = WorkFolder(folder, "output", exclusive=folder)
        self._guard.outgoing()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            work = stack.enter_context(self._work).folder
            self.staging, self.pending, self.scratch = work / "staging", work / "pending", work / "scratch"
            self.staging.mkdirs()
            self.pending.mkdirs()
            if self._temp_dir is None and (self.folder.is_local or self._shares_scratch):
                self.scratch.mkdirs(private=True)
            else:
                elsewhere = _scratch_work_folder(self._temp_dir)
                self._work.note(elsewhere)
                self.scratch = stack.enter_context(elsewhere).folder
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def publish(self, *others: "Output") -> None:
        """Swaps in what is staged. If that fails, the old result is put back as far as the storage allows.

        `others` are further folders of the same result: nothing new arrives until all that is old has left.
        """
        outputs = [self, *others]
        phases: defaultdict[int, list[Move]] = defaultdict(list)
        for output in outputs:
            for phase, move in output._moves():
                phases[phase].append(move)
        flags = [output.folder / output._artifacts.unfinished_flag for output in outputs]
        # An earlier run's flag stays until its mix has been replaced.
        removable = [flag for flag in flags if not exists(flag)]
        swap = Swap([output.folder for output in outputs])
        try:
            for flag in flags:
                flag.mkdirs()
            swap.run(*(phases[phase] for phase in sorted(phases)))
            removable = flags
        finally:
            if not swap.is_half_done:
                tidy(lambda: _remove_flags(removable))

    def _moves(self) -> list[tuple[int, Move]]:
        """Flushes what is staged, and gives each rename with its phase, which is negative for old names."""
        _sync_tree(self.staging)
        self._work.sync_parents()
        incoming = [entry.location.name for entry in self.staging.list()]
        outgoing = self._guard.outgoing(set(incoming))
        self._work.confirm()
        old, phase = self._work.folder / "old", self._artifacts.phase
        old.mkdirs()
        return [
            *((-1 - phase(name), Move(self.folder / name, old / name)) for name in outgoing),
            *((phase(name), Move(self.staging / name, self.folder / name)) for name in incoming),
        ]


@contextmanager
def publish_file(target: Location, *, reads: Sequence[Location] = ()) -> Iterator[BinaryIO]:
    """A file that appears under its name, flushed, only if the block succeeds."""
    with publish_files([target], reads=reads) as (file,):
        yield file


@contextmanager
def publish_files(targets: Sequence[Location], *, reads: Sequence[Location] = ()) -> Iterator[list[BinaryIO]]:
    """Files that belong together. The first is the main one: the first to go and the last to appear.

    A link is written through. A stream, such as /dev/stdout, is written as the bytes come.
    """
    destinations = [_destination(target, reads) for target in targets]
    with ExitStack() as held:
        spaces = {
            file: held.enter_context(
                WorkFolder(file.parent, f"file_{fingerprint(file.name)}", exclusive=file)
            )
            for file in filter(None, destinations)
        }
        with ExitStack() as opened:
            yield [
                opened.enter_context((_staged(spaces[file], target) if file else target).create(durable=True))
                for target, file in zip(targets, destinations, strict=True)
            ]
        _swap_files(spaces)


def _destination(target: Location, reads: Sequence[Location]) -> Location | None:
    """The regular file that `target` stands for, or None for a stream."""
    found = target.stat()
    if found and found.is_stream:
        return None
    if found and found.is_dir:
        raise OptionError(f"the output {target} is a folder; give the name of a file")
    if found and any(target.contains(read) for read in reads):
        raise OptionError(f"the output {target} is also read by this command; choose another name")
    return target.resolved() if target.file_system.is_link(target.path) else target


def _staged(space: WorkFolder, target: Location) -> Location:
    """Labelled as the target, which is the name that the user knows if writing fails."""
    return Location(space.folder.file_system, (space.folder / "new").path, target.label)


def _swap_files(spaces: dict[Location, WorkFolder]) -> None:
    leaving, arriving = [], []
    for file, space in spaces.items():
        space.confirm()
        space.sync_parents()
        # A lone file is replaced in one step, so that its name is never missing.
        if len(spaces) > 1:
            leaving.append(Move(file, space.folder / "old"))
        leaving.append(Move(file.parent / f".{file.name}.crc", space.folder / "crc"))
        arriving.append(Move(space.folder / "new", file))
    leaving = [move for move in leaving if exists(move.source)]
    folders = list(dict.fromkeys(file.parent for file in spaces))
    if len(spaces) > 1:
        Swap(folders).run(leaving[:1], leaving[1:], arriving[1:], arriving[:1])
    else:
        # With the old file gone there is nothing to go back to, so this rename is never undone.
        Swap(folders).run(leaving)
        for source, target in arriving:
            source.rename(target)
            target.parent.sync()


@contextmanager
def scratch_folder(temp_dir: Location | None) -> Iterator[Location]:
    """A private folder under `temp_dir`, or else the system's, for a command that has no output folder."""
    with _scratch_work_folder(temp_dir) as work:
        yield work.folder


def _scratch_work_folder(temp_dir: Location | None) -> WorkFolder:
    with reporting("find", "a temporary folder"):
        parent = temp_dir or Resolver().locate(tempfile.gettempdir())
    return WorkFolder(parent, "scratch", private=True)


def _remove_flags(flags: list[Location]) -> None:
    for flag in flags:
        with suppress(StorageError):
            flag.remove()


def _sync_tree(folder: Location) -> None:
    """Costs next to nothing for files that were created durable."""
    for entry in folder.list():
        if entry.is_dir:
            _sync_tree(entry.location)
        else:
            entry.location.sync()
    folder.sync()
