"""The wanted columns of a Parquet file, a few rows at a time."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seq2sparse.arrays.buffers import gather_batches
from seq2sparse.errors import InputError
from seq2sparse.formats.tables.columns import Selection, reporting_damage
from seq2sparse.formats.tables.rows import Fields, Rows
from seq2sparse.formats.text.decoding import Decoding

# With a buffer, Arrow reads a page at a time instead of a whole column chunk.
_BUFFER_BYTES = 1 << 20
# Arrow reads by rows, and the footer gives only their mean size as stored. So few are read at once, and
# these are gathered until they fill a batch.
_MOST_ROWS = 256
# If every row of one read had the longest value of a dictionary, it would fill this many batches.
_WORST_CASE_BATCHES = 4


def open_parquet(stream: BinaryIO, **settings: object) -> pq.ParquetFile:
    return pq.ParquetFile(
        stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True, **settings
    )


def byte_columns(file: pq.ParquetFile, selection: Selection) -> list[int]:
    """The numbers of the wanted columns whose values can be long."""
    prefixes = tuple(f"{column}." for column in selection.columns)
    # `file.schema` would make a cycle of references, which keeps the whole footer in memory.
    leaves = map(pq.ParquetSchema(file.metadata).column, range(file.metadata.num_columns))
    return [
        number
        for number, leaf in enumerate(leaves)
        if leaf.physical_type == "BYTE_ARRAY" and f"{leaf.path}.".startswith(prefixes)
    ]


def column_chunk(file: pq.ParquetFile, group: int, column: int) -> pq.ColumnChunkMetaData:
    """Asking for damaged metadata aborts the process. A read of no rows checks it first, and only raises."""
    next(file.reader.iter_batches(0, [group], [column], use_threads=False), None)
    return file.metadata.row_group(group).column(column)


def read_parquet(
    stream: BinaryIO,
    name: str,
    fields: Fields,
    decoding: Decoding,
    part: tuple[int, int, int],
    batch_bytes: int,
) -> Iterator[Rows]:
    """The row groups whose places lie in `part`: the start and stop of a range, and the file's size."""
    with reporting_damage(name, "parquet"):
        file = open_parquet(stream)
        selection = Selection(file.schema_arrow, fields, name)
        start, stop, size = part
        places = group_places(file.metadata, size, name)
        numbers = range(bisect_left(places, start), bisect_left(places, stop))
        row = sum(file.metadata.row_group(number).num_rows for number in range(numbers.start))
        pieces = _pieces(stream, file, selection, numbers, batch_bytes, name)
        for held in gather_batches(pieces, lambda piece: piece.get_total_buffer_size(), batch_bytes):
            batch = held[0] if len(held) == 1 else pa.concat_batches(held)
            yield selection.rows(batch, decoding, rows_before=row)
            row += len(batch)


def group_places(metadata: pq.FileMetaData, size: int, name: str) -> list[int]:
    """An offset for each row group: as far through the file as its first row is through the rows."""
    counts = [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]
    if sum(counts) != metadata.num_rows:
        raise InputError(f"{name} is damaged: the row counts in its footer disagree; write it again")
    return [size * row // max(metadata.num_rows, 1) for row in accumulate(counts, initial=0)][:-1]


def _pieces(
    stream: BinaryIO, file: pq.ParquetFile, selection: Selection, numbers: range, batch_bytes: int, name: str
) -> Iterator[pa.RecordBatch]:
    columns = byte_columns(file, selection)
    encoded = open_parquet(stream, metadata=file.metadata, read_dictionary=columns)
    for number in numbers:
        group = file.metadata.row_group(number)
        stored = sum(column_chunk(file, number, column).total_uncompressed_size for column in columns)
        rows = min(batch_bytes * group.num_rows // max(stored, 1), _MOST_ROWS, group.num_rows)
        if rows * stored > _WORST_CASE_BATCHES * batch_bytes:
            longest = sum(_longest_repeatable(encoded, number, column) for column in columns)
            rows = min(rows, _WORST_CASE_BATCHES * batch_bytes // max(longest, 1))
        missing = group.num_rows
        for piece in file.iter_batches(max(rows, 1), [number], selection.columns, use_threads=False):
            missing -= len(piece)
            yield pa.RecordBatch.from_arrays(list(map(_decoded, piece.columns)), piece.schema.names)
        if missing:
            raise InputError(f"{name} is damaged: row group {number} lacks {missing} rows; write it again")


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _longest_repeatable(encoded: pq.ParquetFile, group: int, column: int) -> int:
    """The size of the longest value that any number of rows can share while it is stored once."""
    chunk = column_chunk(encoded, group, column)
    prefixed = "DELTA_BYTE_ARRAY" in chunk.encodings
    if not (chunk.has_dictionary_page or any("DICTIONARY" in encoding for encoding in chunk.encodings)):
        # Such a value may repeat the one before it, and nothing says how long it is.
        return int(chunk.total_uncompressed_size) // _MOST_ROWS if prefixed else 0
    first = next(encoded.reader.iter_batches(1, [group], [column], use_threads=False), None)
    values = first and first.column(0)
    while values is not None and pa.types.is_struct(values.type):
        values = values.field(0)
    if values is None or not pa.types.is_dictionary(values.type):
        return 0
    return int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0)
