"""The training and test folders, which are published as one result.

Their files are named after the input's, so a hidden list in each says which ones split wrote.
"""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from seq2sparse.artifacts import SUCCESS
from seq2sparse.errors import OptionError
from seq2sparse.neighbours.settings import Settings
from seq2sparse.storage.location import Location
from seq2sparse.storage.output import Artifacts, Output
from seq2sparse.storage.swap import Move, Swap

FILE_LIST = ".split-files"


@dataclass(frozen=True)
class _Named(Artifacts):
    """Exact names, which are any text and may be many, rather than patterns."""

    names: frozenset[str]
    is_mahouts: bool

    def includes(self, name: str) -> bool:
        return name in self.names or super().includes(name)

    def is_trace(self, name: str) -> bool:
        return self.is_mahouts or super().is_trace(name)


class SplitFolder(Output):
    def moves(self) -> tuple[list[Move], list[Move]]:
        """Completes what is staged, and gives the renames that take the old result out and the new one in."""
        names = [entry.location.name for entry in self.staging.list()]
        (self.staging / FILE_LIST).concatenate([b"\0".join(map(os.fsencode, names))], durable=True)
        (self.staging / SUCCESS).concatenate([], durable=True)
        incoming = [*names, FILE_LIST, SUCCESS]
        _sync_folders(self.staging)
        self._workspace.sync_parents()
        outgoing = self._guard.outgoing(set(incoming))
        self._workspace.confirm()
        old = self._workspace.folder / "old"
        old.mkdirs()
        return (
            [Move(self.folder / name, old / name) for name in outgoing],
            [Move(self.staging / name, self.folder / name) for name in incoming],
        )


def split_folders(
    folders: Sequence[Location], names: Collection[str], reads: Sequence[Location], settings: Settings
) -> list[SplitFolder]:
    """`names` are those that will be written into each folder."""
    training, test = folders
    if training.contains(test) or test.contains(training):
        raise OptionError(f"-tr {training} and -te {test} overlap; give two separate folders")
    # Mahout leaves no mark, but nothing else fills both folders with just the input's names.
    is_mahouts = all(_visible_names(folder) == set(names) for folder in folders)
    return [
        SplitFolder(
            folder,
            _Named((FILE_LIST,), (FILE_LIST,), (SUCCESS,), frozenset([*names, *_listed(folder)]), is_mahouts),
            overwrite=settings.overwrite,
            reads=reads,
            temp_dir=settings.temp_dir,
        )
        for folder in folders
    ]


def publish_together(folders: Sequence[SplitFolder]) -> None:
    """Nothing new arrives in either folder until all that is old has left both. A failure undoes it all."""
    leaving, arriving = (list(chain(*moves)) for moves in zip(*map(SplitFolder.moves, folders), strict=True))
    Swap([output.folder for output in folders]).run(*reversed(_phases(leaving)), *_phases(arriving))


def _phases(moves: list[Move]) -> list[list[Move]]:
    """The list comes before the files, so that the next run knows them whenever this one dies."""
    phases: list[list[Move]] = [[], [], []]
    for move in moves:
        phases[{FILE_LIST: 0, SUCCESS: 2}.get(move.source.name, 1)].append(move)
    return phases


def _visible_names(folder: Location) -> set[str]:
    found = folder.stat()
    entries = folder.list() if found and found.is_dir else []
    return {entry.location.name for entry in entries if not entry.location.name.startswith(".")}


def _listed(folder: Location) -> list[str]:
    file = folder / FILE_LIST
    return os.fsdecode(file.read_bytes()).split("\0") if _visible_names(folder) and file.stat() else []


def _sync_folders(folder: Location) -> None:
    for entry in folder.list():
        if entry.is_dir:
            _sync_folders(entry.location)
    folder.sync()
