"""Has `zipfile` read an archive's index in portions, since it takes 700 bytes for each member that it knows.

The layout is that of PKWARE's APPNOTE.TXT, sections 4.3.12 to 4.3.16.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

# Each begins with its signature. An entry of the index goes on to the lengths of its three texts.
_ENTRY = struct.Struct("<4s24x3H12x")
# These two give the length of the index, and its offset.
_END = struct.Struct("<4s8x2L2x")
_END_64 = struct.Struct("<4sQ28x2Q")
_LOCATOR = struct.Struct("<4s4xQL")
_MOST_COMMENT_BYTES = 0xFFFF
_PORTION_BYTES = 1 << 18


def portions(source: BinaryIO, size: int) -> Iterator[ZipFile]:
    """Archives that together have the members of this one. Each is closed when the next is asked for."""
    start, stop = _find_index(source, size)
    while start < stop:
        source.seek(start)
        data, length = source.read(min(stop - start, _PORTION_BYTES + _ENTRY.size)), 0
        while length < min(len(data), _PORTION_BYTES):
            length += _ENTRY.size + sum(_ENTRY.unpack_from(data, length)[1:])
        ending = (
            _END_64.pack(b"PK\6\6", _END_64.size - 12, length, start)
            + _LOCATOR.pack(b"PK\6\7", start + length, 1)
            + _END.pack(b"PK\5\6", 0xFFFFFFFF, 0xFFFFFFFF)
        )
        with ZipFile(_Shortened(source, start + length, ending)) as archive:
            yield archive
        start += length


def _find_index(source: BinaryIO, size: int) -> tuple[int, int]:
    base = source.seek(max(0, size - _END_64.size - _LOCATOR.size - _END.size - _MOST_COMMENT_BYTES))
    tail = source.read()
    if (end := tail.rfind(b"PK\5\6", 0, len(tail) - _END.size + 4)) < 0:
        raise BadZipFile("it has no index")
    *_, length, start = _END.unpack_from(tail, end)
    if tail[:end][-_LOCATOR.size :].startswith(b"PK\6\7"):
        end -= _LOCATOR.size + _END_64.size
        *_, length, start = _END_64.unpack_from(tail, end)
    if start + length != base + end:
        raise BadZipFile("its index is not where it should be")
    return start, start + length


class _Shortened(io.RawIOBase):
    """The first `length` bytes of a file, and then another ending."""

    def __init__(self, source: BinaryIO, length: int, ending: bytes) -> None:
        self._source, self._length, self._ending, self._position = source, length, ending, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._length + len(self._ending))[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        stop = start + size if size >= 0 else self._length + len(self._ending)
        self._source.seek(min(start, self._length))
        data = self._source.read(max(0, min(stop, self._length) - start))
        data += self._ending[max(0, start - self._length) : max(0, stop - self._length)]
        self._position += len(data)
        return data
