"""What a command can be shown to have written in a folder: by a manifest or by content, never by name."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import MANIFEST, SUCCESS, TOKENS, vector_folder
from seq2sparse.formats.writables.classes import TEXT
from seq2sparse.options.weights import WEIGHTS
from seq2sparse.results.ownership.artifacts import (
    HOLDS_INPUT,
    ROWID_HEADS,
    SPLIT_LIST,
    Artifact,
    Artifacts,
    checked_name,
)
from seq2sparse.results.ownership.provenance import listed_as, read_provenance
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.storage.walking import children

if TYPE_CHECKING:
    from seq2sparse.formats.sequencefile.batches import WritableBatch

_PART = re.compile(r"part-([mr]-)?[0-9]+")
_PARQUET = b"PAR1"
_HADOOP_LEFTOVER = re.compile(r"/_logs/history/|/_temporary/.*attempt_")


class Inventory:
    """The folder must exist. A checksum file shares the fate of the file that it checks.

    It may be a corpus of a million files too, so `entries` has only the command's names and the `wanted`.
    """

    def __init__(
        self, folder: Location, artifacts: Artifacts, wanted: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.folder, self.provenance = folder, read_provenance(folder)
        self._listed = self._read_list(artifacts)
        recorded = {path.partition("/")[0] for path in self._listed}

        def is_of_interest(name: str) -> bool:
            is_known = name in recorded or name in (SUCCESS, artifacts.unfinished_flag)
            return is_known or bool(artifacts.find(name)) or wanted(name)

        named = ((entry.location.name, entry) for entry in children(folder))
        self.entries = {name: entry for name, entry in named if is_of_interest(checked_name(name))}
        self.has_run = bool(self._listed) or artifacts.unfinished_flag in self.entries
        """Whether the folder holds a run of this command, ours or Mahout's, finished or not."""
        self.own: set[str] = set()
        """The top-level names under which the command wrote something."""
        self._strangers: dict[str, Location] = {}
        self._unnumbered: dict[str, list[tuple[Entry, list[bytes]]]] = {}
        """Files that the list has without their numbers. Their heads are read only before they would go."""
        for name, entry in self.entries.items():
            if (row := artifacts.find(name)) or name in recorded:
                has_header = self._examine(entry, row.heads if row and _has_own_keys(entry, row) else ())
                is_link = folder.file_system.is_link(entry.location.path)
                self.has_run |= bool(row and row.is_trace) and has_header and not is_link
        if self.has_run and artifacts.listed_in == MANIFEST:
            if MANIFEST in self.entries and not self.provenance and not _is_json(self.entries[MANIFEST]):
                self._claim(MANIFEST)  # It is damaged, rather than another tool's.
            if artifacts.find("matrix") and self._has_own_matrix():
                self._claim(*ROWID_HEADS)

    @property
    def is_runs_folder(self) -> bool:
        """Whether a job ran here. People also copy a manifest or a dictionary to folders of their own."""
        has_data = not self.own.isdisjoint([TOKENS, *map(vector_folder, WEIGHTS)])
        return self.has_run and (has_data or (MANIFEST in self.own and len(self.own - {SUCCESS}) > 1))

    def stranger(self, name: str) -> Location | None:
        """A file with data, at or under a top-level name, that the command is not shown to have written."""
        if self.has_run and name in self.own:
            unproven = (
                file for file, heads in self._unnumbered.get(name, []) if not begins_with(file, heads)
            )
            return self._strangers.get(name) or next((file.location for file in unproven), None)
        files = (file.location for file in files_under(self.entries[name]) if _holds_data(file))
        return next(files, None)

    def _read_list(self, artifacts: Artifacts) -> set[str]:
        if artifacts.listed_in == MANIFEST and self.provenance:
            kind = "cooccur" if self.provenance.command == "cooccur" else "seq2sparse"
            is_ours = kind == artifacts.command or not self.provenance.command
            return {MANIFEST, *self.provenance.files} if is_ours else set()
        if artifacts.listed_in == SPLIT_LIST and (self.folder / SPLIT_LIST).stat():
            return {SPLIT_LIST, *os.fsdecode((self.folder / SPLIT_LIST).read_bytes()).split("\0")}
        return set()

    def _examine(self, top: Entry, heads: Sequence[bytes]) -> bool:
        """Notes whose the files are, and says whether any has a whole head to show for it."""
        name, has_header = top.location.name, False
        for file in files_under(top):
            path = file.location.relative_to(self.folder)
            if self._listed.intersection([name, path]):
                self.own.add(name)
            elif listed_as(path) in self._listed:
                self.own.add(name)
                self._unnumbered.setdefault(name, []).append((file, [*heads, _PARQUET]))
            elif not _holds_data(file) or _HADOOP_LEFTOVER.search(path):
                continue
            elif begins_with(file, heads if file is top else _heads_inside(file.location.name, heads)):
                self.own.add(name)
                has_header |= file.size >= min(map(len, heads), default=0)
            else:
                self._strangers.setdefault(name, file.location)
        return has_header

    def _claim(self, *names: str) -> None:
        for name in self.entries.keys() & names:
            self.own.add(name)
            self._strangers.pop(name, None)

    def _has_own_matrix(self) -> bool:
        """Whether `rowid` made the folder's matrix from the vectors beside it, whose bytes it copies."""
        files = [self.entries[name] for name in ROWID_HEADS if name in self.entries]
        if "matrix" not in self.entries or not all(
            begins_with(file, [ROWID_HEADS[file.location.name]]) for file in files
        ):
            return False
        first = _first_value(self.entries["matrix"])
        return first is not None and any(
            first == _first_value(part)
            for name in self.own.intersection(map(vector_folder, WEIGHTS))
            for part in files_under(self.entries[name])
            if _PART.fullmatch(part.location.name)
        )


def files_under(top: Entry) -> Iterator[Entry]:
    """The file itself, or all in the folder. A link to a folder counts as a file, as it does when removed."""
    waiting = [top]
    while waiting:
        entry = waiting.pop()
        place = entry.location
        is_work = place.name.startswith(WORK_PREFIX)
        if entry.is_dir and not is_work and (entry is top or not place.file_system.is_link(place.path)):
            waiting += reversed(place.list())
        else:
            yield entry


def begins_with(file: Entry, heads: Sequence[bytes]) -> bool:
    """A file that is cut short within one of the heads counts too."""
    if file.is_dir or file.is_stream or not heads:
        return False
    start = file.location.read_range(0, min(file.size, max(map(len, heads))))
    return any(start[: len(head)] == head[: len(start)] for head in heads)


def _heads_inside(name: str, heads: Sequence[bytes]) -> Sequence[bytes]:
    return heads if _PART.fullmatch(name) else [ROWID_HEADS[name]] if name in ROWID_HEADS else []


def _holds_data(file: Entry) -> bool:
    name = file.location.name
    if name.startswith(WORK_PREFIX) or name in (SUCCESS, HOLDS_INPUT) or name != checked_name(name):
        return False
    return bool(file.size) or not _PART.fullmatch(name)


def _is_json(file: Entry) -> bool:
    with suppress(ValueError, RecursionError):
        return file.is_dir or file.is_stream or bool([json.loads(file.location.read_bytes())])
    return False


def _has_own_keys(file: Entry, row: Artifact) -> bool:
    """True also of a file without records. One that cannot be read shows nothing."""
    if not row.key_starts or not begins_with(file, row.heads):
        return True
    from seq2sparse.formats.writables.coding import decode

    try:
        record = _first_record(file)
        return not record or decode(TEXT, record.keys, record.where)[0].as_py().startswith(row.key_starts)
    except InputError:
        return file.size <= max(map(len, row.heads))


def _first_value(file: Entry) -> bytes | None:
    with suppress(InputError):
        if record := _first_record(file):
            return bytes(record.values[0].as_py())
    return None


def _first_record(file: Entry) -> "WritableBatch | None":
    from seq2sparse.formats.sequencefile.batches import header_and_batches

    with file.location.open() as stream:
        batches = header_and_batches(stream, str(file.location))[1]
        return next((batch.first(1) for batch in batches if len(batch.keys)), None)
