"""A finished output folder, ours or Mahout's: which files it has, and their records."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, BinaryIO

from seq2sparse import artifacts
from seq2sparse.errors import InputError, OptionError
from seq2sparse.options import VectorOptions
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

    def matrix_files(self, weight: str | None = None) -> list[Entry]:
        """The final vectors, of any job, or those of `weight`. They must be there."""
        if self.record and self.record.command == "cooccur":
            if weight:
                raise OptionError(f"-wt {weight} does not apply to {self.folder}, a result of cooccur")
            files, what = self.parts(""), "part files"
        else:
            files, what = (
                self.vector_files(weight or self.weight),
                artifacts.vector_folder(weight or self.weight),
            )
        if not files:
            remedy = "leave out -wt" if weight and weight != self.weight else "make the run again"
            raise InputError(f"{self.folder} has no {what}; {remedy}")
        for number, file in enumerate(files):
            if not file.location.name.endswith(f"{number:05d}"):
                missing = file.location.parent / artifacts.part_name(number)
                raise InputError(f"{missing} is missing; copy the folder again, or make the run again")
        return files

    def parts(self, folder: str) -> list[Entry]:
        return _numbered(self.folder / folder if folder else self.folder, "part-")


def weight_name(given: str | None) -> str | None:
    """The weight that a reader of a result asked for, in any spelling that the main job takes."""
    if given is None:
        return None
    return VectorOptions(weight=given.lower().replace("tf-idf", "tfidf")).weight


def read_batches(
    file: Location, key_class: str, value_class: str, span: tuple[int, int | None] = (0, None)
) -> Iterator[tuple["Records", str]]:
    """The raw records of a byte range of a file that must have these classes, and where each batch lies."""
    from seq2sparse.formats.sequencefile import read_header, read_records

    with open_verified(file) as stream:
        header = read_header(stream, str(file))
        if (header.key_class, header.value_class) != (key_class, value_class):
            raise InputError(
                f"{file} holds {header.key_class} and {header.value_class}, not {key_class} and {value_class}"
            )
        for records in read_records(stream, str(file), header, start=span[0], stop=span[1]):
            yield records, f"{file} at byte {records.offset}"


@contextmanager
def open_verified(file: Location) -> Iterator[BinaryIO]:
    """As Hadoop opens a file: checked against the `.crc` that may lie beside it on a local disk."""
    from seq2sparse.formats.checksums import verified

    crc = file.parent / f".{file.name}.crc"
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if file.is_local and crc.stat():
            stream = stack.enter_context(verified(stream, stack.enter_context(crc.open()), str(file)))
        yield stream


def _numbered(folder: Location, prefix: str) -> list[Entry]:
    found = folder.stat()
    pattern = re.compile(re.escape(prefix) + r"(?:[mr]-)?(\d+)")
    matches = [(pattern.fullmatch(entry.location.name), entry) for entry in folder.list()] if found else []
    numbered = sorted(((int(match[1]), entry) for match, entry in matches if match), key=lambda pair: pair[0])
    return [entry for _, entry in numbered]
