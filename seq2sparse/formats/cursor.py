"""Reading bytes that arrive in chunks, from a file or a decompressor, and saying where they are wrong."""

import struct
from collections.abc import Iterator
from typing import TypeAlias

from seq2sparse.errors import InputError

Buffer: TypeAlias = bytes | bytearray | memoryview

INT32 = struct.Struct(">i")


class FormatError(Exception):
    """What is wrong with some bytes. The caller that knows their file and offset raises it `at` those."""

    remedy = "the file is damaged or cut short, so copy or write it again"

    def at(self, where: str) -> InputError:
        return InputError(f"{where}: {self}; {self.remedy}")


class TooLongError(FormatError):
    """A declared length is past a limit."""

    remedy = "write it in smaller pieces, unless the file is damaged"


def check_limit(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLongError(f"{what} of {size:,} bytes is past the limit of {limit:,}")


class Cursor:
    """A position in a stream of chunks. Memory grows with the bytes that arrive, not with those asked for."""

    def __init__(self, chunks: Iterator[Buffer], position: int = 0) -> None:
        self.position = position
        self._chunks = chunks
        self._ahead = memoryview(b"")

    def peek(self, count: int) -> memoryview:
        """The next `count` bytes, or all that are left."""
        if len(self._ahead) < count:
            ahead = bytearray(self._ahead)
            while len(ahead) < count and (chunk := next(self._chunks, None)) is not None:
                ahead += chunk
            self._ahead = memoryview(ahead)
        return self._ahead[:count]

    def take(self, count: int) -> memoryview:
        if count < 0:
            raise FormatError(f"a length is negative ({count})")
        data = self.peek(count)
        if len(data) < count:
            raise FormatError(f"the data ends after {len(data):,} of the next {count:,} bytes")
        self._ahead = self._ahead[count:]
        self.position += count
        return data

    def take_int(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def take_vint(self) -> int:
        """One of Hadoop's variable-length integers, which vints.py describes."""
        first = int.from_bytes(self.take(1), signed=True)
        if first >= -112:
            return first
        if first >= -120:
            return int.from_bytes(self.take(-112 - first))
        return ~int.from_bytes(self.take(-120 - first))

    def at_end(self) -> bool:
        return not self.peek(1)
