"""The files under the inputs, without hidden files and the results of earlier runs."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import SUCCESS
from seq2sparse.formats.signatures import kind_by_name
from seq2sparse.storage.location import Entry, Location, walk
from seq2sparse.storage.publish.work_folder import WORK_PREFIX

# The folder in scratch space that holds the copies of streams.
SPOOL = "spooled-streams"


class Found(NamedTuple):
    entry: Entry
    key: str
    """Such as "/b/c.txt"."""
    underscored: bool
    """Whether Hadoop would skip it, for a name on its way that begins with `_`."""


class Listing:
    """`by_input` holds the files of each entry, in order; `skipped` counts those left out."""

    def __init__(self, entries: Sequence[Entry], admits: Callable[[Entry], bool]) -> None:
        self.skipped, self._admits = 0, admits
        entries = list({entry.location: entry for entry in entries}.values())
        # Several entries may be the matches of a glob, while a lone one is read whatever its name.
        several = len(entries) > 1
        entries = [entry for entry in entries if not several or self._is_visible(entry)]
        self.by_input: list[tuple[Entry, list[Found]]] = []
        seen: set[Location] = set()
        for entry, prefix in zip(entries, _key_prefixes(entries), strict=True):
            if not admits(entry):
                self.skipped += 1
                continue
            found = walk(entry.location, self._is_input) if entry.is_dir else [entry]
            files = [file for file in found if file.location not in seen]
            seen.update(file.location for file in files)
            own = prefix if len(entries) > 1 or not entry.is_dir else ""
            hidden = several and entry.location.name.startswith("_")
            self.by_input.append((entry, [_found(file, entry, own, hidden) for file in files]))

    def _is_input(self, entry: Entry) -> bool:
        if not self._is_visible(entry):
            return False
        if self._admits(entry):
            return True
        results = list(walk(entry.location, self._is_visible)) if entry.is_dir else [entry]
        self.skipped += len(results)
        return False

    def _is_visible(self, entry: Entry) -> bool:
        name = entry.location.name
        if name.startswith(".") or name == SUCCESS:
            self.skipped += not name.startswith(WORK_PREFIX)
            return False
        return True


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
