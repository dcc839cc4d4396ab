"""The text and key columns of a Parquet file, a few rows at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seq2sparse.arrays.buffers import from_list
from seq2sparse.errors import InputError
from seq2sparse.formats.tables.rows import Fields, Rows, join_texts
from seq2sparse.formats.writables.coding import to_text

# With a buffer, Arrow reads a page at a time instead of a whole column chunk.
_BUFFER_BYTES = 1 << 20
# The footer's sizes say little about texts that are dictionary-encoded or of uneven length.
_MOST_ROWS = 2048


def read_parquet(
    stream: BinaryIO, name: str, fields: Fields, *, part: tuple[int, int, int], batch_bytes: int
) -> Iterator[Rows]:
    """A share of the row groups.

    With `part` as (start, stop, size), those whose first row lies between `start / size` and `stop / size` of
    the way through the file's rows.
    """
    try:
        file = pq.ParquetFile(
            stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        yield from _read(file, name, fields, part, batch_bytes)
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise InputError(
            f"{name} is damaged, cut short or not Parquet ({str(error).strip()!r}); write it again"
        ) from None


def _read(
    file: pq.ParquetFile, name: str, fields: Fields, part: tuple[int, int, int], batch_bytes: int
) -> Iterator[Rows]:
    schema, metadata = file.schema_arrow, file.metadata
    texts, key = fields.find_texts(schema.names, name), fields.find_key(schema.names, name)
    columns = list(dict.fromkeys(texts if key is None else [*texts, key]))
    for column in columns:
        if pa.types.is_nested(kind := schema.field(column).type):
            raise InputError(
                f"{name}: {column!r} holds {str(kind)!r}, not text; change --textField or --keyField"
            )
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    if sum(group.num_rows for group in groups) != metadata.num_rows:
        raise InputError(f"{name} is damaged: the row counts in its footer disagree; write it again")
    start, stop, size = part
    row = 0
    for number, group in enumerate(groups):
        end = row + group.num_rows
        if row < end and start <= size * row // max(metadata.num_rows, 1) < stop:
            batch_rows = min(
                max(batch_bytes * group.num_rows // max(group.total_byte_size, 1), 1), _MOST_ROWS
            )
            for batch in file.iter_batches(batch_rows, [number], columns, use_threads=False):
                joined, malformed = to_text(join_texts([_as_bytes(batch[column]) for column in texts]))
                keys = None if key is None else to_text(join_texts([_as_bytes(batch[key])]))[0]
                yield Rows(joined, keys, malformed, rows_before=row)
                row += len(batch)
            if row != end:
                raise InputError(
                    f"{name} is damaged: row group {number} lacks {end - row} rows; write it again"
                )
        row = end


def _as_bytes(column: pa.Array) -> pa.BinaryArray:
    """Numbers and dates as they print, and text unchecked: Arrow does not validate what it reads."""
    if column.type == pa.uuid():
        return from_list([str(value or "").encode() for value in column.to_pylist()])
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if "binary" not in str(column.type):
        column = pc.cast(column, pa.string())
    return pc.cast(column, pa.binary())
