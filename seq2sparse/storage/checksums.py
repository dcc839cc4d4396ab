"""Checking a file against the `.NAME.crc` that Hadoop keeps beside it on a local disk.

"crc" 0, int32 bytes in a chunk, then the CRC-32 of each chunk as an int32
"""

import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from seq2sparse.errors import InputError
from seq2sparse.storage.location import Location

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CRC_MAGIC = b"crc\x00"
HEADER_BYTES = 8
MAX_CHUNK_BYTES = 1 << 26
MAX_WINDOW_BYTES = 1 << 20


@contextmanager
def open_verified(file: Location) -> Iterator[BinaryIO]:
    """As Hadoop opens a file: checked against the `.crc` that may lie beside it on a local disk."""
    crc = file.parent / f".{file.name}.crc"
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if file.is_local and crc.stat():
            stream = stack.enter_context(verified(stream, stack.enter_context(crc.open()), str(file)))
        yield stream


def verified(stream: BinaryIO, crc_stream: BinaryIO, name: str) -> BinaryIO:
    """`stream`, raising InputError instead of giving bytes that differ from their checksums.

    The result takes over both streams. As in Hadoop, a file without the checksum header is ignored.
    """
    header = _read_at(crc_stream, 0, HEADER_BYTES)
    if len(header) < HEADER_BYTES or not header.startswith(CRC_MAGIC):
        crc_stream.close()
        return stream
    return io.BufferedReader(_CheckedReader(stream, crc_stream, name, int.from_bytes(header[4:])))


class _CheckedReader(io.RawIOBase):
    def __init__(self, stream: BinaryIO, crc_stream: BinaryIO, name: str, chunk_bytes: int) -> None:
        self.name = name
        self._stream, self._crc_stream, self._chunk_bytes = stream, crc_stream, chunk_bytes
        self._position = 0
        # Checked bytes that start at the position.
        self._ahead = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += self._stream.seek(0, io.SEEK_END)
        elif whence == io.SEEK_CUR:
            offset += self._position
        self._position, self._ahead = offset, memoryview(b"")
        return offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer).cast("B")
        if not self._ahead:
            self._ahead = self._read_checked(min(len(target), MAX_WINDOW_BYTES))
        count = min(len(target), len(self._ahead))
        target[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        self._position += count
        return count

    def close(self) -> None:
        with self._stream, self._crc_stream:
            super().close()

    def _read_checked(self, count: int) -> memoryview:
        """From the position to the end of the chunk that `count` bytes reach."""
        if not 0 < self._chunk_bytes <= MAX_CHUNK_BYTES:
            raise self._mismatch(0)
        first, skipped = divmod(self._position, self._chunk_bytes)
        chunks = -(-(skipped + count) // self._chunk_bytes)
        data = _read_at(self._stream, first * self._chunk_bytes, chunks * self._chunk_bytes)
        stored = _read_at(self._crc_stream, HEADER_BYTES + 4 * first, 4 * chunks)
        computed = _checksums(data, self._chunk_bytes)
        if computed != stored:
            differing = next(i for i in range(0, 4 * chunks, 4) if computed[i : i + 4] != stored[i : i + 4])
            raise self._mismatch((first + differing // 4) * self._chunk_bytes)
        return memoryview(data)[skipped:]

    def _mismatch(self, offset: int) -> InputError:
        return InputError(
            f"{self.name} at byte {offset}: the data does not match the checksum in the .crc file beside it; "
            "copy the file again, or delete the .crc file if the change was meant"
        )


def _checksums(data: bytes, chunk_bytes: int) -> bytes:
    whole, rest = divmod(len(data), chunk_bytes)
    chunks = np.frombuffer(data, f"V{chunk_bytes}", whole).tolist() + ([data[-rest:]] if rest else [])
    return np.fromiter(map(zlib.crc32, chunks), ">u4", len(chunks)).tobytes()


def _read_at(stream: BinaryIO, position: int, count: int) -> bytes:
    if stream.tell() != position:
        stream.seek(position)
    data = stream.read(count)
    while len(data) < count and (more := stream.read(count - len(data))):
        data += more
    return data
