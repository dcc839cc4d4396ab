"""The training and test folders, which are published as one result.

Their files are named after the input's, so a hidden list in each says which ones split wrote.
"""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from seq2sparse.errors import OptionError
from seq2sparse.formats.file_names import SUCCESS
from seq2sparse.results.ownership.artifacts import SPLIT_FOLDER, SPLIT_LIST, checked_name
from seq2sparse.results.ownership.guard import FolderGuard
from seq2sparse.results.ownership.reads import Reads
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.output import Output
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.tools.mahout.files import is_hidden
from seq2sparse.tools.mahout.settings import Settings


def split_folders(
    folders: Sequence[Location], names: Collection[str], reads: Reads, settings: Settings
) -> list[Output]:
    """`names` are those that will be written into each folder."""
    training, test = folders
    if training.contains(test) or test.contains(training):
        raise OptionError(f"-tr {training} and -te {test} overlap; give two separate folders")
    is_mahouts = settings.overwrite and all(_looks_like_mahouts(folder, names) for folder in folders)
    if not settings.overwrite:
        for folder in folders:
            _protect_additions(folder, names)

    def output(folder: Location) -> Output:
        artifacts = replace(SPLIT_FOLDER, listed=frozenset([*names, *listed(folder)]))
        return Output(
            FolderGuard(folder, artifacts, reads, settings.overwrite, settings.temp_dir, is_mahouts)
        )

    return list(map(output, folders))


def publish_split(training: Output, test: Output) -> None:
    for staging in (training.staging, test.staging):
        names = [os.fsencode(entry.location.name) for entry in staging.list()]
        (staging / SPLIT_LIST).concatenate([b"\0".join(names)])
        (staging / SUCCESS).concatenate([])
    training.publish(test)


def refuse_unread_files(folder: Location, is_splits: Callable[[str], bool]) -> None:
    """An output folder inside the input is not read, so it may hold only what an earlier split wrote."""
    for name in sorted(_visible_names(folder)):
        if not is_hidden(name) and not is_splits(name):
            raise OptionError(
                f"the output {folder} is part of the input and holds {folder / name}, which split did not "
                "write and would leave out; choose an output outside the input"
            )


def _protect_additions(folder: Location, names: Collection[str]) -> None:
    """What the user has put beside an earlier split may have the name of a new input."""
    if (written := listed(folder)) and (taken := _visible_names(folder).intersection(names) - set(written)):
        raise OptionError(
            f"the result would replace {folder / min(taken)}, which split did not write; "
            "move it away, or choose another folder"
        )


def _looks_like_mahouts(folder: Location, names: Collection[str]) -> bool:
    """Mahout leaves no mark: just a file for each of the input's, and their checksums."""
    entries = [entry for entry in _entries(folder) if not entry.location.name.startswith(WORK_PREFIX)]
    found = {checked_name(entry.location.name) for entry in entries}
    return found == set(names) and not any(entry.is_dir for entry in entries)


def _entries(folder: Location) -> list[Entry]:
    found = folder.stat()
    return folder.list() if found and found.is_dir else []


def _visible_names(folder: Location) -> set[str]:
    return {entry.location.name for entry in _entries(folder) if not entry.location.name.startswith(".")}


def listed(folder: Location) -> list[str]:
    """The names that an earlier split wrote there."""
    file = folder / SPLIT_LIST
    return os.fsdecode(file.read_bytes()).split("\0") if _visible_names(folder) and file.stat() else []
