"""The guard of every output: it decides what publishing may remove, and refuses to destroy anything else."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import islice
from types import MappingProxyType
from typing import Any, BinaryIO

from seq2sparse.errors import OptionError, StorageError
from seq2sparse.formats.file_names import MANIFEST
from seq2sparse.formats.writables.classes import MAGIC
from seq2sparse.results.ownership.artifacts import (
    COOCCUR_RUN,
    HOLDS_INPUT,
    VECTOR_RUN,
    Artifacts,
    checked_name,
)
from seq2sparse.results.ownership.inventory import Inventory, begins_with, files_under
from seq2sparse.results.ownership.provenance import Provenance, describe, read_provenance
from seq2sparse.results.ownership.reads import Reads
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.single_files import publish_files
from seq2sparse.storage.publish.work_folder import WORK_PREFIX, is_live_lock
from seq2sparse.storage.walking import children

# As in wordcount/ngrams/part-r-00000.
_RUN_DEPTH = 3
# More inputs than this are the matches of a glob of texts.
_MOST_RUNS = 1000
_REMOVE = "choose another -o, or remove it yourself"


@dataclass(frozen=True)
class FolderGuard:
    """The rules by which an `Output` replaces what its folder holds."""

    folder: Location
    artifacts: Artifacts
    reads: Reads
    overwrite: bool
    temp_dir: Location | None
    command: str | None = None
    """For a job: the jobs share file names, so one would otherwise take another's result for its own."""
    is_mahouts: bool = False
    """Whether the caller has recognised a result of Mahout's that has no trace."""
    option_files: Sequence[Location] = ()
    """The lists that options name, such as of stop words. The manifest records them as read."""

    def outgoing(self, incoming: Collection[str] = ()) -> list[str]:
        """The names that must leave the folder before `incoming` arrive, or else an OptionError."""
        found = self.folder.stat()
        if found is None:
            return []
        if not found.is_dir:
            raise OptionError(f"the output {self.folder} is a file; give -o a folder")
        inventory = Inventory(self.folder, self.artifacts, lambda name: self.overwrite or name in incoming)
        earlier = inventory.provenance and inventory.provenance.command
        if self.command and earlier and earlier != self.command:
            raise OptionError(
                f"{self.folder} holds a result of {earlier}, which {self.command} would destroy; {_REMOVE}"
            )
        if self.overwrite:
            self._protect_vital_folders()
        doomed = [name for name in inventory.entries if self._must_go(name, inventory, incoming)]
        if doomed:
            self._protect_reads(set(doomed))
        strangers = {name: file for name in doomed if (file := inventory.stranger(name))}
        if not (self.overwrite and self._may_clear(inventory)):
            self._protect_strangers(strangers.values(), inventory.has_run)
        provenances = self._look_inside(inventory.entries[name] for name in doomed)
        if not self.command and inventory.provenance:
            # A job has run on what this tool wrote here, so that is now its corpus.
            strangers |= {name: self.folder / name for name in inventory.own if not name.startswith(".")}
            provenances.append(inventory.provenance)
        if strangers:
            self._protect_sources(strangers, [*provenances, *_provenances_near(self.reads.named)])
        return doomed

    def describe(self, files: Iterable[str], inputs: Sequence[str]) -> dict[str, Any]:
        """What the manifest says for the guards of later commands."""
        within = self.reads.within[self.folder]
        also_read = [self.folder] if "" in within else [self.folder / name for name in within]
        # A corpus that an earlier run read here stays protected once that run's manifest is replaced.
        if not self.overwrite and (earlier := read_provenance(self.folder)):
            sources = earlier.sources(self.folder)
            also_read += [place for place in sources if self.folder.contains(place) and place.stat()]
        return describe(
            self.folder, files, inputs, [*also_read, *self.option_files, *self.reads.linked.values()]
        )

    def mark_inputs(self, staging: Location) -> None:
        """A tool has no manifest, so it leaves a mark if it has read anything in its output folder."""
        if self.reads.within[self.folder]:
            (staging / HOLDS_INPUT).concatenate([])

    @property
    def _action(self) -> str:
        return "-ow would delete" if self.overwrite else "the result would replace"

    def _must_go(self, name: str, inventory: Inventory, incoming: Collection[str]) -> bool:
        if name.startswith(WORK_PREFIX):
            return False
        # Hadoop would check a new NAME against the old .NAME.crc.
        subject = checked_name(name)
        if subject in incoming or subject in inventory.own or self.artifacts.reserves(subject):
            return True
        return self.overwrite and not (self.temp_dir and (self.folder / name).contains(self.temp_dir))

    def _protect_vital_folders(self) -> None:
        for role, path in self.folder.file_system.vital_folders().items():
            if self.folder.contains(Location(self.folder.file_system, path, path)):
                raise OptionError(
                    f"-ow would clear {self.folder}, which is or holds {role}; choose another -o"
                )

    def _protect_reads(self, doomed: set[str]) -> None:
        for name, read in self.reads.within[self.folder].items():
            if self.overwrite:
                raise OptionError(
                    f"-ow would clear {self.folder}, and this command reads {read}; "
                    "choose another -o, or leave out -ow"
                )
            if name in doomed:
                raise OptionError(
                    f"the result would replace {self.folder / name}, and this command reads {read}; "
                    "choose another -o"
                )

    def _may_clear(self, inventory: Inventory) -> bool:
        if HOLDS_INPUT in inventory.entries:
            return False
        return self.is_mahouts or (inventory.is_runs_folder if self.command else inventory.has_run)

    def _protect_strangers(self, files: Iterable[Location], has_run: bool) -> None:
        for file in files:
            why = "" if has_run else f", and {self.folder} shows no earlier run of it"
            raise OptionError(f"{self._action} {file}, which this command did not write{why}; {_REMOVE}")

    def _look_inside(self, doomed: Iterable[Entry]) -> list[Provenance]:
        """Refuses to remove a live run's files, and gives the provenance of finished runs that would go."""
        provenances = []
        for entry in doomed:
            if entry.is_dir and self.folder.file_system.is_link(entry.location.path):
                continue
            for file in (found.location for found in files_under(entry)):
                if is_live_lock(file):
                    raise StorageError(
                        f"another run is writing in {file.parent}, which this one would remove; "
                        "wait for it to end, or choose another -o"
                    )
                if file.name == MANIFEST and (provenance := read_provenance(file.parent)):
                    provenances.append(provenance)
        return provenances

    def _protect_sources(self, strangers: Mapping[str, Location], provenances: list[Provenance]) -> None:
        for provenance in provenances:
            sources = Reads((), [self.folder])
            for place in provenance.sources(self.folder):
                sources.note(place)
            for name, place in sources.within[self.folder].items():
                if (name in strangers or not name) and place.stat():
                    lost = place if name else next(iter(strangers.values()))
                    raise OptionError(
                        f"{self._action} {lost}, which {provenance.folder / MANIFEST} names as that run's "
                        f"input; {_REMOVE}"
                    )


def guarded_files(
    targets: Sequence[Location], reads: Reads, heads: Mapping[Location, bytes] = MappingProxyType({})
) -> AbstractContextManager[list[BinaryIO]]:
    """`publish_files`, once `check_files` has passed them."""
    check_files(targets, reads, heads)
    return publish_files(targets)


def check_files(
    targets: Sequence[Location], reads: Reads, heads: Mapping[Location, bytes] = MappingProxyType({})
) -> None:
    """Refuses to replace what is read, a run's result or input, or a SequenceFile.

    A file whose name the user did not type is replaced only if it begins as `heads` says that ours do.
    """
    for target in targets:
        found = target.stat()
        if found and (found.is_dir or found.is_stream):
            continue
        is_read = found and reads.within[target]
        if found and target not in heads and (what := _precious_kind(found)):
            also = " and is also read by this command" if is_read else ""
            raise OptionError(f"the output would replace {target}, which is {what}{also}; {_REMOVE}")
        if is_read:
            raise OptionError(f"the output {target} is also read by this command; choose another name")
        if found and target in heads:
            if not begins_with(found, [heads[target]]):
                raise OptionError(
                    f"the result would replace {target}, which this command did not write; {_REMOVE}"
                )
            continue
        _protect_runs(target, reads, exists=bool(found))
        if found:
            _protect_source(target, _provenances_near([target, *reads.named]))
            _protect_source(target, _readers_beside(target))


def _precious_kind(file: Entry) -> str | None:
    if file.location.name == MANIFEST:
        return "the manifest of a run"
    return "a SequenceFile" if file.size > len(MAGIC) and begins_with(file, [MAGIC + b"\x06"]) else None


def _protect_runs(target: Location, reads: Reads, exists: bool) -> None:
    """A run's files are never replaced one by one, and nothing is added to those of a run that is read."""
    read = {place.resolved() for place in reads.named}
    for inner in {*_with_parents(target), *_with_parents(target.resolved())}:
        folder, name = inner.parent, checked_name(inner.name)
        for kind in (VECTOR_RUN, COOCCUR_RUN):
            if not kind.find(name) and not kind.reserves(name):
                continue
            is_read = folder.resolved() in read
            if ((exists and folder.stat()) or is_read) and (inventory := Inventory(folder, kind)).has_run:
                is_own = name in inventory.own and inventory.stranger(name) != target
                if is_own or (is_read and kind.reserves(name)):
                    also = ", which is also read by this command" if is_read else ""
                    raise OptionError(
                        f"the output {target} would be part of the run {folder}{also}; choose another name"
                    )


def _protect_source(target: Location, provenances: Iterable[Provenance]) -> None:
    for provenance in provenances:
        # The manifest says exactly what was read in the run's own folder, even if an input lies above it.
        is_in_run = provenance.folder.contains(target)
        for place in provenance.sources(target):
            if place.contains(target) and (provenance.folder.contains(place) or not is_in_run):
                raise OptionError(
                    f"the output would replace {target}, which {provenance.folder / MANIFEST} names as that "
                    "run's input; choose another name"
                )


def _provenances_near(places: Iterable[Location]) -> Iterator[Provenance]:
    """Those of the runs that these places are, or are part of."""
    sample = islice(places, _MOST_RUNS)
    for folder in {outer for place in sample for outer in _with_parents(place, _RUN_DEPTH + 1)}:
        with suppress(StorageError):  # The folders above may be closed to this user.
            if provenance := read_provenance(folder):
                yield provenance


def _readers_beside(file: Location) -> Iterator[Provenance]:
    """The runs in the file's own folder that name this very file, as `-i FILE -o out` does."""
    with suppress(StorageError):
        folders = (entry.location for entry in children(file.parent) if entry.is_dir)
        for folder in islice(folders, _MOST_RUNS):
            with suppress(StorageError):
                provenance = read_provenance(folder)
                if provenance and file.name in map(
                    posixpath.basename, provenance.inputs + provenance.also_read
                ):
                    yield provenance


def _with_parents(place: Location, count: int = _RUN_DEPTH) -> Iterator[Location]:
    for _ in range(count):
        yield place
        place = place.parent
