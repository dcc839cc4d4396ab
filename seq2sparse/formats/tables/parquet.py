"""The wanted columns of a Parquet file, a few rows at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seq2sparse.arrays.buffers import gather_batches
from seq2sparse.errors import InputError
from seq2sparse.formats.tables.columns import WantedColumns, reporting_damage
from seq2sparse.formats.tables.parquet_footer import portions
from seq2sparse.formats.tables.parquet_pages import page_at
from seq2sparse.formats.tables.rows import Fields, Rows
from seq2sparse.formats.text.decoding import Decoding

# With a buffer, Arrow reads a page at a time instead of a whole column chunk.
_BUFFER_BYTES = 1 << 20
# Arrow reads by rows, and the footer gives only their mean size as stored. So few are read at once, and
# these are gathered until they fill a batch.
_MOST_ROWS = 256
# If every row of one read had the longest value of a dictionary, it would fill at least this many batches.
_WORST_CASE_BATCHES = 4
# Reading this few rows at once costs less than measuring a dictionary, which inflates it a second time.
_FEW_ROWS = 32
# Rows of this mean size are read one by one. Their dictionary is large, and measuring it takes two copies.
LONG_ROW_BYTES = 32 << 10
_GROUPS_SAMPLED, _MOST_INFLATION = 100, 8


class _Group(NamedTuple):
    file: pq.ParquetFile
    """With the portion of the footer that has this row group."""
    number: int
    first_row: int
    place: int
    """An offset as far through the file as its first row is through the rows."""


def open_parquet(stream: BinaryIO, metadata: pq.FileMetaData | None = None, **more: object) -> pq.ParquetFile:
    """By default with the first portion of the footer."""
    return pq.ParquetFile(
        stream,
        metadata=metadata or next(portions(stream))[0],
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
        **more,
    )


def byte_columns(file: pq.ParquetFile, selection: WantedColumns) -> list[int]:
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
    room_bytes: int = 0,
) -> Iterator[Rows]:
    """The row groups whose places lie in `part`: the start and stop of a range, and the file's size.

    `room_bytes` is what one read may take, if its rows turn out to repeat a long value.
    """
    room_bytes = max(room_bytes, _WORST_CASE_BATCHES * batch_bytes)
    with reporting_damage(name, "parquet"):
        start, stop, size = part
        groups = (group for group in _groups(stream, size, name) if start <= group.place < stop)
        for file, of_portion in groupby(groups, lambda group: group.file):
            own, selection = list(of_portion), WantedColumns(file.schema_arrow, fields, name)
            pieces, row = (
                _pieces(stream, file, selection, own, batch_bytes, room_bytes, name),
                own[0].first_row,
            )
            for held in gather_batches(pieces, lambda piece: piece.get_total_buffer_size(), batch_bytes):
                batch = held[0] if len(held) == 1 else pa.concat_batches(held)
                yield selection.rows(batch, decoding, rows_before=row)
                row += len(batch)


def inflation(file: pq.ParquetFile, size: int) -> float:
    """How many times its `size` the file has without compression, judged by the first row groups."""
    groups = list(map(file.metadata.row_group, range(min(file.metadata.num_row_groups, _GROUPS_SAMPLED))))
    row_bytes = sum(group.total_byte_size for group in groups) / max(
        sum(group.num_rows for group in groups), 1
    )
    return float(min(max(row_bytes * file.metadata.num_rows / size, 1), _MOST_INFLATION))


def group_places(stream: BinaryIO, size: int, name: str) -> list[int]:
    return [group.place for group in _groups(stream, size, name)]


def _groups(stream: BinaryIO, size: int, name: str) -> Iterator[_Group]:
    row = all_rows = 0
    for metadata, count in portions(stream):
        file, all_rows = open_parquet(stream, metadata), metadata.num_rows
        for number in range(count):
            yield _Group(file, number, row, size * row // max(all_rows, 1))
            row += metadata.row_group(number).num_rows
    if row != all_rows:
        raise InputError(f"{name} is damaged: the row counts in its footer disagree; write it again")


def _pieces(
    stream: BinaryIO,
    file: pq.ParquetFile,
    selection: WantedColumns,
    groups: list[_Group],
    batch_bytes: int,
    room_bytes: int,
    name: str,
) -> Iterator[pa.RecordBatch]:
    columns = byte_columns(file, selection)
    encoded = open_parquet(stream, file.metadata, read_dictionary=columns)
    has_dictionaries = any(map(pa.types.is_dictionary, file.schema_arrow.types))
    for _, number, first_row, _ in groups:
        group = file.metadata.row_group(number)
        stored = sum(column_chunk(file, number, column).total_uncompressed_size for column in columns)
        rows = min(batch_bytes * group.num_rows // max(stored, 1), _MOST_ROWS, group.num_rows)
        if stored >= LONG_ROW_BYTES * group.num_rows:
            rows = 1
        elif rows * stored > room_bytes:
            harmless = room_bytes // _FEW_ROWS
            longest = sum(
                _longest_repeatable(stream, encoded, number, column, harmless) for column in columns
            )
            rows = min(rows, room_bytes // max(longest, 1))
        missing = group.num_rows
        for piece in file.iter_batches(max(rows, 1), [number], selection.columns, use_threads=False):
            missing -= len(piece)
            yield _decoded(piece) if has_dictionaries else piece
        if missing:
            raise InputError(
                f"{name} is damaged: the group at row {first_row + 1} lacks {missing} rows; write it again"
            )


def _decoded(piece: pa.RecordBatch) -> pa.RecordBatch:
    columns = [
        each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in piece.columns
    ]
    return pa.RecordBatch.from_arrays(columns, piece.schema.names)


def _longest_repeatable(
    stream: BinaryIO, encoded: pq.ParquetFile, group: int, column: int, harmless: int
) -> int:
    """The size of the longest value that any number of rows can share while it is stored once.

    A dictionary of up to `harmless` bytes is not opened, and counts as one value.
    """
    chunk = column_chunk(encoded, group, column)
    prefixed = "DELTA_BYTE_ARRAY" in chunk.encodings
    if not (chunk.has_dictionary_page or any("DICTIONARY" in encoding for encoding in chunk.encodings)):
        # Such a value may repeat the one before it, and nothing says how long it is.
        return int(chunk.total_uncompressed_size) // _MOST_ROWS if prefixed else 0
    if chunk.has_dictionary_page:
        page = page_at(stream, chunk.dictionary_page_offset)
        if page.is_dictionary and page.inflated <= harmless:
            return page.inflated
    first = next(encoded.reader.iter_batches(1, [group], [column], use_threads=False), None)
    values = first and first.column(0)
    while values is not None and pa.types.is_struct(values.type):
        values = values.field(0)
    if values is None or not pa.types.is_dictionary(values.type):
        return 0
    return int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0)
