"""The memory that Arrow needs for a Parquet file beside the rows: a page, and a portion of the footer."""

from heapq import nlargest
from typing import BinaryIO

import pyarrow.parquet as pq

from seq2sparse.formats.tables.columns import WantedColumns
from seq2sparse.formats.tables.parquet import LONG_ROW_BYTES, byte_columns, column_chunk, open_parquet
from seq2sparse.formats.tables.parquet_footer import find_footer, portions
from seq2sparse.formats.tables.parquet_pages import page_at
from seq2sparse.limits import MIB

# Measured: Thrift's objects take this many times the bytes that they are parsed from.
_FOOTER_EXPANSION = 10
_SMALL_GROUP_BYTES = 8 * MIB
_GROUPS_EXAMINED = 4


def footer_memory(stream: BinaryIO) -> int:
    return _FOOTER_EXPANSION * find_footer(stream).parsed_bytes


def page_memory(stream: BinaryIO, selection: WantedColumns) -> int:
    """For a page of each wanted column, judged by the first pages of the largest row groups."""
    return max(_page_memory(stream, open_parquet(stream, part), selection) for part, _ in portions(stream))


def _page_memory(stream: BinaryIO, file: pq.ParquetFile, selection: WantedColumns) -> int:
    sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.metadata.num_row_groups)]
    large = [group for group, size in enumerate(sizes) if size > _SMALL_GROUP_BYTES]
    examined = nlargest(_GROUPS_EXAMINED, large, sizes.__getitem__)
    total = 0
    for column in byte_columns(file, selection):
        chunks = [column_chunk(file, group, column) for group in examined]
        total += max((_chunk_memory(stream, chunk) for chunk in chunks), default=0)
    return total


def _chunk_memory(stream: BinaryIO, chunk: pq.ColumnChunkMetaData) -> int:
    """A page is held twice as stored and once inflated. A dictionary is copied to decode and measure it."""
    _, inflated, stored = page_at(stream, chunk.data_page_offset)
    dictionary = 0
    if chunk.has_dictionary_page:
        _, dictionary, stored_dictionary = page_at(stream, chunk.dictionary_page_offset)
        inflated, stored = max(inflated, dictionary), max(stored, stored_dictionary)
    size = chunk.total_uncompressed_size
    copies = 1 if size >= LONG_ROW_BYTES * chunk.num_values else 2.5
    return int(2 * min(stored, size) + min(inflated, size) + copies * min(dictionary, size))
