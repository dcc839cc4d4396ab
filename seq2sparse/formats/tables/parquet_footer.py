"""Has Arrow parse a large Parquet footer in portions, since its objects take ten times the bytes.

A footer is Thrift: the schema, a list of row groups, and a few more fields. A portion is the same with
fewer row groups. They are told apart by how each begins, and a footer where that fails stays whole.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

_MAGIC = b"PAR1"
_PORTION_BYTES = 1 << 19
_VARINT = rb"[\x80-\xff]{0,9}[\0-\x7f]"
# A list of structs, the first of which has a file_offset, and then metadata with a type and encodings.
_ROW_GROUP = re.compile(rb"\x19(?:\xfc%b|[^\xfc])\x26%b\x1c\x15[\0-\x0e]\x19" % (_VARINT, _VARINT))
_MOST_MATCH_BYTES = 32


class Footer(NamedTuple):
    start: int
    stop: int
    groups: list[int]
    """Where each row group begins. It is empty if the footer stays whole."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def parsed_bytes(self) -> int:
        """The most that Arrow is given at once."""
        if not self.groups:
            return self.size
        all_but_last = self.groups[-1] - self.groups[0]
        return self.size - all_but_last + max(_PORTION_BYTES, all_but_last // (len(self.groups) - 1))


def find_footer(stream: BinaryIO) -> Footer:
    """An empty one for a file that does not end as Parquet does."""
    stop = stream.seek(max(stream.seek(0, os.SEEK_END) - 8, 0))
    ending = stream.read(8)
    start = max(stop - int.from_bytes(ending[:4], "little"), 0) if ending[4:] == _MAGIC else stop
    if stop - start <= _PORTION_BYTES:
        return Footer(start, stop, [])
    groups = [
        offset + match.start()
        for offset in range(start, stop, _PORTION_BYTES)
        for match in _ROW_GROUP.finditer(_read(stream, offset, offset + _PORTION_BYTES + _MOST_MATCH_BYTES))
        if match.start() < _PORTION_BYTES
    ]
    are_all = len(groups) > 1 and _read(stream, start, groups[0]).endswith(_list_head(len(groups)))
    return Footer(start, stop, groups if are_all else [])


def portions(stream: BinaryIO) -> Iterator[tuple[pq.FileMetaData, int]]:
    """Each one's metadata, and how many of its row groups are its own."""
    start, stop, groups = find_footer(stream)
    if not groups:
        whole = pq.ParquetFile(stream).metadata
        yield whole, whole.num_row_groups
        return
    head = _read(stream, start, groups[0] - len(_list_head(len(groups))))
    # Nothing shows where the last row group ends, so every portion has it.
    tail, last = _read(stream, groups[-1], stop), len(groups) - 1
    step = max(1, _PORTION_BYTES * len(groups) // (stop - start))
    for first in range(0, last, step):
        end = min(first + step, last)
        footer = head + _list_head(end - first + 1) + _read(stream, groups[first], groups[end]) + tail
        file = _MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC
        yield pq.read_metadata(pa.BufferReader(file)), end - first + (end == last)


def _list_head(count: int) -> bytes:
    """How a field with so many structs begins."""
    if count < 15:
        return bytes([0x19, count << 4 | 0xC])
    digits = [count >> shift & 0x7F for shift in range(0, count.bit_length(), 7)]
    return b"\x19\xfc" + bytes([*(digit | 0x80 for digit in digits[:-1]), digits[-1]])


def _read(stream: BinaryIO, start: int, stop: int) -> bytes:
    stream.seek(start)
    return stream.read(stop - start)
