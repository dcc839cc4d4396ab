"""A finished output folder, ours or Mahout's: which files it has, and their records."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from seq2sparse import artifacts
from seq2sparse.errors import InputError
from seq2sparse.record import RunRecord, read_record
from seq2sparse.storage.location import Entry, Location

if TYPE_CHECKING:
    from seq2sparse.formats.sequencefile import Records


class Result:
    """Each list of files is in the order of their numbers, and empty if the run has none of that kind."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder
        found = folder.stat()
        if not found or not found.is_dir:
            raise InputError(f"{folder} is not a folder; give the output folder of a run")
        self.record: RunRecord | None = read_record(folder)
        if self.record and self.record.command == "cooccur" and not self.dictionary_files():
            raise InputError(
                f"{folder} holds a table of pairs, not vectors; run cooccur with --format vectors"
            )
        first = folder / f"{artifacts.DICTIONARY}0"
        if not first.stat():
            raise InputError(
                f"{folder} is not a finished run: it has no {first.name}; give a run's -o folder"
            )

    @property
    def weight(self) -> str:
        """The kind of the final vectors."""
        if self.record and self.record.options:
            return self.record.options.weight
        return "tfidf" if self.vector_files("tfidf") or not self.vector_files("tf") else "tf"

    def dictionary_files(self) -> list[Entry]:
        return _numbered(self.folder, artifacts.DICTIONARY)

    def frequency_files(self) -> list[Entry]:
        return _numbered(self.folder, artifacts.FREQUENCY)

    def df_files(self) -> list[Entry]:
        return self.parts(artifacts.DF_COUNT)

    def vector_files(self, weight: str) -> list[Entry]:
        return self.parts(artifacts.vector_folder(weight))

    def parts(self, folder: str) -> list[Entry]:
        return _numbered(self.folder / folder if folder else self.folder, "part-")


def read_batches(
    file: Location, key_class: str, value_class: str, span: tuple[int, int | None] = (0, None)
) -> Iterator[tuple["Records", str]]:
    """The raw records of a byte range of a file that must have these classes, and where each batch lies."""
    from seq2sparse.formats.sequencefile import read_header, read_records

    with file.open() as stream:
        header = read_header(stream, str(file))
        if (header.key_class, header.value_class) != (key_class, value_class):
            raise InputError(
                f"{file} holds {header.key_class} and {header.value_class}, not {key_class} and {value_class}"
            )
        for records in read_records(stream, str(file), header, start=span[0], stop=span[1]):
            yield records, f"{file} at byte {records.offset}"


def _numbered(folder: Location, prefix: str) -> list[Entry]:
    found = folder.stat()
    pattern = re.compile(re.escape(prefix) + r"(?:[mr]-)?(\d+)")
    matches = [(pattern.fullmatch(entry.location.name), entry) for entry in folder.list()] if found else []
    numbered = sorted(((int(match[1]), entry) for match, entry in matches if match), key=lambda pair: pair[0])
    return [entry for _, entry in numbered]
