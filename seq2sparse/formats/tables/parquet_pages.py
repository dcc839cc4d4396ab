"""The sizes of a Parquet column's pages, which Arrow reads but does not tell.

Each page begins with a struct in Thrift's compact protocol. Here only its integers are read, and at
anything unexpected the pages just end, since Arrow will report the damage.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import pyarrow.parquet as pq

_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (5, 6), 8, 12
# The fields of a PageHeader. Of the last three, which each begin with the number of values, it has one.
_INFLATED, _STORED, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8


class Page(NamedTuple):
    is_dictionary: bool
    values: int
    inflated: int
    stored: int


def pages_of(stream: BinaryIO, chunk: pq.ColumnChunkMetaData) -> Iterator[Page]:
    """Each costs a seek."""
    offset = (chunk.has_dictionary_page and chunk.dictionary_page_offset) or chunk.data_page_offset
    stop = offset + chunk.total_compressed_size
    with suppress(LookupError, TypeError, ValueError, OverflowError, RecursionError):
        while 0 < offset < stop:
            stream.seek(offset)
            header = _struct(stream)
            details = header.get(_DICTIONARY) or header.get(_DATA_V2) or header[_DATA]
            page = Page(_DICTIONARY in header, int(details[1]), int(header[_INFLATED]), int(header[_STORED]))
            offset = stream.tell() + page.stored
            yield page


def _struct(stream: BinaryIO) -> dict[int, Any]:
    fields: dict[int, Any] = {}
    number = 0
    while tag := stream.read(1)[0]:
        number, kind = number + (tag >> 4), tag & 0xF
        if kind in _INTEGERS:
            fields[number] = _varint(stream) // 2  # The lowest bit is the sign, and none is negative.
        elif kind == _BINARY:
            stream.seek(_varint(stream), os.SEEK_CUR)
        elif kind == _STRUCT:
            fields[number] = _struct(stream)
        elif kind not in _BOOLEANS:
            raise ValueError(kind)
    return fields


def _varint(stream: BinaryIO) -> int:
    number = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("a page is under 2 GiB")
