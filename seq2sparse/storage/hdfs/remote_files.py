"""Open files on HDFS, each of which holds a few megabytes at most."""

import errno
import io
from collections.abc import Callable, Generator
from typing import Any

from seq2sparse.storage.filesystem import Sink

WRITE_BYTES = 4 << 20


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


class RemoteSink(Sink):
    """A small file goes whole to `put`, which can retry it. A larger one streams to the sink from `start`."""

    def __init__(self, put: Callable[[bytes], None], start: Callable[[], Sink]) -> None:
        self._put = put
        self._start = start
        self._waiting = bytearray()
        self._stream: Sink | None = None

    def write(self, data: memoryview) -> None:
        while len(data) > (room := WRITE_BYTES - len(self._waiting)):
            self._waiting += data[:room]
            data = data[room:]
            self._stream = self._stream or self._start()
            self._stream.write(memoryview(self._waiting))
            self._waiting = bytearray()
        self._waiting += data

    def finish(self) -> None:
        if self._stream:
            self._stream.write(memoryview(self._waiting))
            self._stream.finish()
        else:
            self._put(bytes(self._waiting))

    def abandon(self) -> None:
        if self._stream:
            self._stream.abandon()
