"""The memory that Arrow needs for a Parquet file beside the rows: a page, and a portion of the footer."""

from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import pyarrow.parquet as pq

from seq2sparse.formats.tables.columns import WantedColumns
from seq2sparse.formats.tables.parquet import byte_columns, open_parquet
from seq2sparse.formats.tables.parquet_footer import find_footer, portions
from seq2sparse.formats.tables.parquet_pages import pages_of
from seq2sparse.formats.tables.parquet_reads import LONG_ROW_BYTES, column_chunk
from seq2sparse.formats.tables.rows import Fields
from seq2sparse.limits import MIB

# Measured: Thrift's objects take this many times the bytes that they are parsed from.
_FOOTER_EXPANSION = 10
_SMALL_GROUP_BYTES = 8 * MIB
# These are looked at in any case: a dictionary and a page of data, in each of the largest row groups.
_LEAST_GROUPS, _LEAST_PAGES = 4, 2


def footer_memory(stream: BinaryIO) -> int:
    return _FOOTER_EXPANSION * find_footer(stream).parsed_bytes


@dataclass
class PageSurvey:
    """Looks for the largest pages of the wanted columns, in one file after another."""

    fields: Fields
    pages_left: int
    """How many more it may look at, beyond the first of each file."""

    def memory(self, stream: BinaryIO, name: str) -> int:
        """For a page of each wanted column."""
        return max(self._portion_memory(stream, metadata, name) for metadata, _ in portions(stream))

    def _portion_memory(self, stream: BinaryIO, metadata: pq.FileMetaData, name: str) -> int:
        sizes = {group: metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)}
        if not (large := [group for group, size in sizes.items() if size > _SMALL_GROUP_BYTES]):
            return 0
        file, most = open_parquet(stream, metadata), 0
        columns = byte_columns(file, WantedColumns(file.schema_arrow, self.fields, name))
        for place, group in enumerate(sorted(large, key=sizes.__getitem__, reverse=True)):
            if place < _LEAST_GROUPS or self.pages_left > 0:
                chunks = (column_chunk(file, group, column) for column in columns)
                most = max(most, sum(self._chunk_memory(stream, chunk) for chunk in chunks))
        return most

    def _chunk_memory(self, stream: BinaryIO, chunk: pq.ColumnChunkMetaData) -> int:
        """A page is held twice as stored and once inflated. Decoding and measuring copy a dictionary."""
        pages = list(islice(pages_of(stream, chunk), max(self.pages_left, _LEAST_PAGES)))
        self.pages_left -= len(pages)
        size = chunk.total_uncompressed_size
        stored = min(max((page.stored for page in pages), default=0), size)
        inflated = min(max((page.inflated for page in pages), default=0), size)
        dictionary = min(sum(page.inflated for page in pages if page.is_dictionary), size)
        copies = 1 if size >= LONG_ROW_BYTES * chunk.num_values else 2.5
        return int(2 * stored + inflated + copies * dictionary)
