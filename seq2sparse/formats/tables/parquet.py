"""The wanted columns of a Parquet file, a few rows at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from seq2sparse.arrays.buffers import gather_batches
from seq2sparse.errors import InputError
from seq2sparse.formats.tables.columns import WantedColumns, reporting_damage
from seq2sparse.formats.tables.parquet_footer import portions
from seq2sparse.formats.tables.parquet_reads import ReadSizes, RowsPerRead
from seq2sparse.formats.tables.rows import Fields, Rows
from seq2sparse.formats.text.decoding import Decoding

# With a buffer, Arrow reads a page at a time instead of a whole column chunk.
_BUFFER_BYTES = 1 << 20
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


def read_parquet(
    stream: BinaryIO,
    name: str,
    fields: Fields,
    decoding: Decoding,
    part: tuple[int, int, int],
    sizes: ReadSizes,
) -> Iterator[Rows]:
    """The row groups whose places lie in `part`: the start and stop of a range, and the file's size."""
    with reporting_damage(name, "parquet"):
        start, stop, size = part
        groups = (group for group in _groups(stream, size, name) if start <= group.place < stop)
        for file, of_portion in groupby(groups, lambda group: group.file):
            own, selection = list(of_portion), WantedColumns(file.schema_arrow, fields, name)
            pieces, row = _pieces(stream, file, selection, own, sizes, name), own[0].first_row
            for held in gather_batches(pieces, pa.RecordBatch.get_total_buffer_size, sizes.batch_bytes):
                batch = held[0] if len(held) == 1 else pa.concat_batches(held)
                yield selection.rows(batch, decoding, rows_before=row)
                row += len(batch)


def inflation(file: pq.ParquetFile, size: int) -> float:
    """How many times its `size` the file has without compression, judged by the first row groups."""
    groups = list(map(file.metadata.row_group, range(min(file.metadata.num_row_groups, _GROUPS_SAMPLED))))
    rows = sum(group.num_rows for group in groups)
    row_bytes = sum(group.total_byte_size for group in groups) / max(rows, 1)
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
    sizes: ReadSizes,
    name: str,
) -> Iterator[pa.RecordBatch]:
    columns = byte_columns(file, selection)
    rows = RowsPerRead(stream, open_parquet(stream, file.metadata, read_dictionary=columns), columns, sizes)
    has_dictionaries = any(map(pa.types.is_dictionary, file.schema_arrow.types))
    for _, number, first_row, _ in groups:
        missing = file.metadata.row_group(number).num_rows
        for piece in file.iter_batches(rows.in_group(number), [number], selection.columns, use_threads=False):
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
