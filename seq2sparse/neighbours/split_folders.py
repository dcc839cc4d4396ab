"""The training and test folders, which are published as one result.

Their files are named after the input's, so a hidden list in each says which ones split wrote.
"""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from seq2sparse.artifacts import SUCCESS
from seq2sparse.errors import OptionError
from seq2sparse.neighbours.settings import Settings
from seq2sparse.storage.location import Location
from seq2sparse.storage.output import Artifacts, Output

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


def split_folders(
    folders: Sequence[Location], names: Collection[str], reads: Sequence[Location], settings: Settings
) -> list[Output]:
    """`names` are those that will be written into each folder."""
    training, test = folders
    if training.contains(test) or test.contains(training):
        raise OptionError(f"-tr {training} and -te {test} overlap; give two separate folders")
    # Mahout leaves no mark, but nothing else fills both folders with just the input's names.
    is_mahouts = all(_visible_names(folder) == set(names) for folder in folders)

    def artifacts(folder: Location) -> Artifacts:
        # The list comes before the files, so that the next run knows them whenever this one dies.
        marks, known = (FILE_LIST,), frozenset([*names, *_listed(folder)])
        return _Named(marks, marks, (SUCCESS,), known, is_mahouts, first=marks)

    return [
        Output(
            folder, artifacts(folder), overwrite=settings.overwrite, reads=reads, temp_dir=settings.temp_dir
        )
        for folder in folders
    ]


def publish_split(training: Output, test: Output) -> None:
    for staging in (training.staging, test.staging):
        names = [os.fsencode(entry.location.name) for entry in staging.list()]
        (staging / FILE_LIST).concatenate([b"\0".join(names)])
        (staging / SUCCESS).concatenate([])
    training.publish(test)


def _visible_names(folder: Location) -> set[str]:
    found = folder.stat()
    entries = folder.list() if found and found.is_dir else []
    return {entry.location.name for entry in entries if not entry.location.name.startswith(".")}


def _listed(folder: Location) -> list[str]:
    file = folder / FILE_LIST
    return os.fsdecode(file.read_bytes()).split("\0") if _visible_names(folder) and file.stat() else []
