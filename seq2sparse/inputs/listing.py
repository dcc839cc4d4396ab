"""The files under the inputs, without hidden files and the results of earlier runs."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import DICTIONARY, MANIFEST, ROWID_FILES, SUCCESS
from seq2sparse.formats.signatures import kind_by_name
from seq2sparse.storage.location import Entry, Location, walk
from seq2sparse.storage.publish.artifacts import Artifacts
from seq2sparse.storage.publish.file_names import COOCCUR_RUN, VECTOR_RUN
from seq2sparse.storage.publish.work_folder import WORK_PREFIX

# The folder in scratch space that holds the copies of streams.
SPOOL = "spooled-streams"
# Only these make a folder a run's, so that a user's own `wordcount` is read like any other folder.
_RUN_MARKS = {MANIFEST, DICTIONARY + "0", VECTOR_RUN.unfinished_flag, COOCCUR_RUN.unfinished_flag}


class Found(NamedTuple):
    entry: Entry
    key: str
    """Such as "/b/c.txt"."""
    underscored: bool
    """Whether Hadoop would skip it, for a name on its way that begins with `_`."""


class Listing:
    """`by_input` holds the files of each entry, in order; `skipped` counts those left out."""

    def __init__(self, entries: Sequence[Entry], output: Location | None, writes: Artifacts | None) -> None:
        self.skipped = 0
        self._output = output.resolved() if output else None
        self._writes = writes
        self._run_folders: set[Location] = set()
        entries = list({entry.location: entry for entry in entries}.values())
        # Several entries may be the matches of a glob, while a lone one is read whatever its name.
        several = len(entries) > 1
        entries = [entry for entry in entries if not several or self._is_visible(entry)]
        artifacts = self._artifact_paths()
        self.by_input: list[tuple[Entry, list[Found]]] = []
        seen: set[Location] = set()
        for entry, prefix in zip(entries, _key_prefixes(entries), strict=True):
            if entry.location.path in artifacts:
                self.skipped += 1
                continue
            files = [file for file in self._files(entry) if file.location not in seen]
            seen.update(file.location for file in files)
            own = prefix if len(entries) > 1 or not entry.is_dir else ""
            hidden = several and entry.location.name.startswith("_")
            self.by_input.append((entry, [_found(file, entry, own, hidden) for file in files]))

    def _files(self, entry: Entry) -> list[Entry]:
        if not entry.is_dir:
            return [entry]
        self._run_folders.clear()
        self._note_output(entry)
        files = list(walk(entry.location, self._is_visible))
        prefixes = tuple(f"{path}/" for path in self._artifact_paths())
        kept = [file for file in files if not f"{file.location.path}/".startswith(prefixes)]
        self.skipped += len(files) - len(kept)
        return kept

    def _is_visible(self, entry: Entry) -> bool:
        """Notes the folders of runs as their marks go by."""
        name = entry.location.name
        if name in _RUN_MARKS:
            self._run_folders.add(entry.location.parent)
        if name.startswith(".") or name == SUCCESS:
            self.skipped += not name.startswith(WORK_PREFIX)
            return False
        self._note_output(entry)
        return True

    def _note_output(self, entry: Entry) -> None:
        if entry.is_dir and entry.location.resolved() == self._output:
            self._run_folders.add(entry.location)

    def _artifact_paths(self) -> set[str]:
        paths = set()
        for folder in self._run_folders:
            names = [entry.location.name for entry in folder.list()]
            paths |= {
                (folder / name).path
                for run in self._runs(folder, names)
                for name in names
                if run.includes(name)
            }
        return paths

    def _runs(self, folder: Location, names: list[str]) -> Iterator[Artifacts]:
        # Both jobs write _run.json and a dictionary. Beside vectors, a part-r-00000 is somebody's input.
        if any(VECTOR_RUN.is_trace(name) and not COOCCUR_RUN.includes(name) for name in names):
            yield replace(VECTOR_RUN, patterns=VECTOR_RUN.patterns + ROWID_FILES)
        elif any(map(COOCCUR_RUN.is_trace, names)):
            yield COOCCUR_RUN
        if self._writes and folder.resolved() == self._output and any(map(self._writes.is_trace, names)):
            yield self._writes


def is_spooled(location: Location) -> bool:
    return location.path.split("/")[-3:-2] == [SPOOL]


def _key_prefixes(entries: Sequence[Entry]) -> list[str]:
    """Each input's own name; or its path from the folder that holds them all, where two share a name, or
    where all are text files, as when a glob has picked texts from folders that name their classes.
    """
    inputs = [entry.location for entry in entries]
    names = [f"/{location.name}" for location in inputs]
    are_texts = not any(
        entry.is_dir or is_spooled(entry.location) or kind_by_name(entry.location.name) for entry in entries
    )
    if len(set(names)) == len(names) and not (
        are_texts and len({place.file_system for place in inputs}) == 1
    ):
        return names
    common = posixpath.commonpath([location.parent.path for location in inputs]).removesuffix("/")
    return [location.path.removeprefix(common) for location in inputs]


def _found(file: Entry, root: Entry, prefix: str, hidden: bool) -> Found:
    if file.is_stream:
        raise InputError(f"{file.location} is a pipe or a device; move it out of the input, or give it as -i")
    below = f"/{file.location.relative_to(root.location)}" if root.is_dir else ""
    # A key is UTF-8, and a file name need not be.
    key = (prefix + below).encode(errors="surrogateescape").decode(errors="backslashreplace")
    return Found(file, key, hidden or "/_" in below)
