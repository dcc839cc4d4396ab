"""A SequenceFile's raw records, a batch at a time, for all that reads results rather than documents."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from seq2sparse.errors import InputError
from seq2sparse.formats.sequencefile.reader import Header, read_header, read_records

# Decoding or printing a batch takes up to twenty times its size.
BATCH_BYTES = 1 << 20


class WritableBatch(NamedTuple):
    """Raw Writables, and how a message about them begins."""

    keys: pa.BinaryArray
    values: pa.BinaryArray
    where: str

    def first(self, count: int) -> "WritableBatch":
        count = min(count, len(self.keys))
        return WritableBatch(self.keys[:count], self.values[:count], self.where)


def header_and_batches(
    stream: BinaryIO, name: str, start: int = 0, stop: int | None = None
) -> tuple[Header, Iterator[WritableBatch]]:
    header = read_header(stream, name)
    records = read_records(stream, name, header, start=start, stop=stop, batch_bytes=BATCH_BYTES)
    return header, (
        WritableBatch(keys, values, f"{name} at byte {offset}") for keys, values, offset in records
    )


def require_classes(header: Header, key_class: str, value_class: str, name: str, remedy: str) -> None:
    if (header.key_class, header.value_class) != (key_class, value_class):
        wanted = " and ".join(full.rpartition(".")[2] for full in (key_class, value_class))
        raise InputError(f"{name} holds {header.key_class} and {header.value_class}, not {wanted}; {remedy}")
