"""A file on a server, open for reading, which holds one chunk at a time."""

import errno
import io
from collections.abc import Callable, Generator
from typing import Any


class RemoteFile(io.RawIOBase):
    """A seekable file over `chunks_from(offset)`, which is asked again only after a seek."""

    def __init__(self, size: int, chunks_from: Callable[[int], Generator[bytes, None, None]]) -> None:
        self._size = size
        self._chunks_from = chunks_from
        self._position = 0
        self._chunks = self._chunks_from(0)
        self._unread = memoryview(b"")

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "the position is before its start")
        if 0 <= position - self._position <= len(self._unread):
            self._unread = self._unread[position - self._position :]
        else:
            self._chunks.close()
            self._chunks, self._unread = self._chunks_from(position), memoryview(b"")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._take(self._size), b""))

    def _take(self, most: int) -> memoryview:
        if not self._unread and self._position < self._size:
            self._unread = memoryview(next(self._chunks, b""))
            if not self._unread:
                raise OSError(errno.EIO, f"it ends at byte {self._position} of {self._size}")
        data, self._unread = self._unread[:most], self._unread[most:]
        self._position += len(data)
        return data

    def close(self) -> None:
        self._chunks.close()
        super().close()
