"""How many rows of a Parquet row group to read at once.

Arrow reads by rows, and the footer gives only their mean size as stored. But the long rows may lie together,
and any number of rows may share a value that is stored once.
"""

from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seq2sparse.arrays.basics import offsets_of
from seq2sparse.formats.tables.parquet_pages import Page, pages_of

# So few are read at once, and these are gathered until they fill a batch.
_MOST_ROWS = 256
# Reading this few rows at once costs less than measuring a dictionary, which inflates it a second time.
_FEW_ROWS = 16
_LEAST_ROOM_BATCHES = 4
# Rows of this mean size are read one by one. Their dictionary is large, and measuring it takes two copies.
LONG_ROW_BYTES = 32 << 10


class ReadSizes(NamedTuple):
    batch_bytes: int
    room_bytes: int = 0
    """What one read may take at worst. It is at least a few batches."""
    seeks_are_cheap: bool = True
    """If not, a column is judged by its first pages."""


def column_chunk(file: pq.ParquetFile, group: int, column: int) -> pq.ColumnChunkMetaData:
    """Asking for damaged metadata aborts the process. A read of no rows checks it first, and only raises."""
    next(file.reader.iter_batches(0, [group], [column], use_threads=False), None)
    return file.metadata.row_group(group).column(column)


@dataclass(frozen=True)
class RowsPerRead:
    stream: BinaryIO
    file: pq.ParquetFile
    """Opened so that the `columns`, those whose values can be long, keep their dictionaries."""
    columns: list[int]
    sizes: ReadSizes

    def in_group(self, group: int) -> int:
        chunks = {column: column_chunk(self.file, group, column) for column in self.columns}
        stored = sum(chunk.total_uncompressed_size for chunk in chunks.values())
        all_rows = self.file.metadata.row_group(group).num_rows
        if stored >= LONG_ROW_BYTES * all_rows:
            return 1
        rows = int(min(self.sizes.batch_bytes * all_rows // max(stored, 1), _MOST_ROWS, all_rows))
        room = max(self.sizes.room_bytes, _LEAST_ROOM_BATCHES * self.sizes.batch_bytes)
        if rows * stored > room:
            longest = 0
            for column, chunk in chunks.items():
                pages = self._pages(chunk, is_large=chunk.total_uncompressed_size > room)
                rows = _rows_within(pages, room, rows)
                longest += self._longest_repeatable(group, column, chunk, pages, room // _FEW_ROWS)
            rows = min(rows, room // max(longest, 1))
        return max(rows, 1)

    def _pages(self, chunk: pq.ColumnChunkMetaData, is_large: bool) -> list[Page]:
        walks = self.sizes.seeks_are_cheap and (is_large or _is_prefixed(chunk))
        return list(islice(pages_of(self.stream, chunk), None if walks else 1))

    def _longest_repeatable(
        self, group: int, column: int, chunk: pq.ColumnChunkMetaData, pages: list[Page], harmless: int
    ) -> int:
        """At least the size of the longest value that many rows can share while it is stored once.

        A dictionary of up to `harmless` bytes is not opened, and counts as one value.
        """
        longest = max((page.inflated for page in pages), default=0) if _is_prefixed(chunk) else 0
        if not (chunk.has_dictionary_page or any("DICTIONARY" in encoding for encoding in chunk.encodings)):
            return longest
        if pages and pages[0].is_dictionary and pages[0].inflated <= harmless:
            return max(longest, pages[0].inflated)
        first = next(self.file.reader.iter_batches(1, [group], [column], use_threads=False), None)
        values = first and first.column(0)
        while values is not None and pa.types.is_struct(values.type):
            values = values.field(0)
        if values is None or not pa.types.is_dictionary(values.type):
            return longest
        return max(longest, int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0))


def _is_prefixed(chunk: pq.ColumnChunkMetaData) -> bool:
    """Whether a value may repeat the one before it. Each page begins with a whole one."""
    return "DELTA_BYTE_ARRAY" in chunk.encodings


def _rows_within(pages: list[Page], room: int, rows: int) -> int:
    """Halves `rows` until so many fit the room anywhere in the pages, taking a page's rows to be alike."""
    data = [(page.values, page.inflated) for page in pages if page.values and not page.is_dictionary]
    if not data:
        return rows
    values, sizes = np.array(data).T
    firsts, before = offsets_of(values), offsets_of(sizes)
    room = max(room, 2 * int((sizes // values).max()))
    # The largest read begins or ends with a page.
    while rows > 1 and any(
        np.abs(np.interp(firsts + step, firsts, before) - before).max() > room for step in (rows, -rows)
    ):
        rows //= 2
    return rows
