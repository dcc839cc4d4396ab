"""The memory that Arrow needs for a Parquet file beside the rows: it holds the footer and a page whole."""

import os
from heapq import nlargest
from typing import BinaryIO

import numpy as np
import pyarrow.parquet as pq

from seq2sparse.formats.tables.columns import Selection
from seq2sparse.formats.tables.parquet import byte_columns, column_chunk
from seq2sparse.formats.writables.vints import read_varints
from seq2sparse.limits import MIB

# Measured: Thrift's objects take this many times the bytes that they are parsed from.
_FOOTER_EXPANSION = 10
_SMALL_GROUP_BYTES = 8 * MIB
_GROUPS_EXAMINED = 4
_PAGE_SIZES_BYTES = 16


def footer_bytes(stream: BinaryIO) -> int:
    """Nothing for a file that does not end as Parquet does."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(size - 8, 0))
    tail = stream.read(8)
    return min(int.from_bytes(tail[:4], "little"), size) if tail[4:] == b"PAR1" else 0


def footer_memory(stream: BinaryIO) -> int:
    return _FOOTER_EXPANSION * footer_bytes(stream)


def page_memory(stream: BinaryIO, file: pq.ParquetFile, selection: Selection) -> int:
    """For a page of each wanted column, judged by the first pages of the largest row groups."""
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
    inflated, stored = _page_sizes(stream, chunk.data_page_offset)
    dictionary = 0
    if chunk.has_dictionary_page:
        dictionary, stored_dictionary = _page_sizes(stream, chunk.dictionary_page_offset)
        inflated, stored = max(inflated, dictionary), max(stored, stored_dictionary)
    size = chunk.total_uncompressed_size
    return int(2 * min(stored, size) + min(inflated, size) + 2.5 * min(dictionary, size))


def _page_sizes(stream: BinaryIO, offset: int) -> tuple[int, int]:
    """A page begins with its kind, inflated size and stored size: each a tag, and the doubled varint."""
    stream.seek(max(offset, 0))
    head = np.frombuffer(stream.read(_PAGE_SIZES_BYTES).ljust(_PAGE_SIZES_BYTES, b"\0"), np.uint8)
    inflated, end = read_varints(head, np.array([3]))
    stored, _ = read_varints(head, end + 1)
    return int(inflated[0]) // 2, int(stored[0]) // 2
