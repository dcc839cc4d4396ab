"""The file objects that a `Location` hands out, and the one place where an OSError becomes a StorageError."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from seq2sparse.errors import OUTAGE_ERRNOS, StorageError
from seq2sparse.storage.filesystem import Sink

_FULL = "free some space, or choose another place with -o or --tempDir"
_REMEDIES: dict[int | None, str] = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EROFS: "choose a writable place",
    errno.EACCES: "check its permissions and those of the folders above it",
    errno.ELOOP: "remove the loop of links",
}


@contextmanager
def reporting(action: str, subject: object) -> Iterator[None]:
    """Raises "cannot ACTION SUBJECT: why" in place of an OSError."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader of our output has had enough, as with `| head`: the command ends quietly.
    except OSError as error:
        remedy = f"; {_REMEDIES[error.errno]}" if error.errno in _REMEDIES else ""
        raise StorageError(f"cannot {action} {subject}: {error.strerror or error}{remedy}") from error


def is_outage(error: BaseException) -> bool:
    """Whether the storage failed to answer, rather than refused. To ask again would take as long again."""
    cause = error.__cause__
    return isinstance(cause, OSError) and cause.errno in OUTAGE_ERRNOS


class Reader(io.RawIOBase):
    """A back end's open file, with its failures named."""

    def __init__(self, raw: io.RawIOBase, subject: object) -> None:
        self._raw = raw
        self._subject = subject

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._raw.seekable()

    def readinto(self, buffer: Any) -> int | None:
        with reporting("read", self._subject):
            return self._raw.readinto(buffer)

    def readall(self) -> bytes:
        with reporting("read", self._subject):
            return self._raw.readall()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with reporting("seek in", self._subject):
            return self._raw.seek(offset, whence)

    def tell(self) -> int:
        # BufferedReader asks even a pipe for its position.
        return self.seek(0, io.SEEK_CUR) if self.seekable() else 0

    def close(self) -> None:
        self._raw.close()
        super().close()


def window(stream: BinaryIO, offset: int, size: int) -> BinaryIO:
    """A byte range of a file, as a file of its own. Closing it leaves `stream` open."""
    return io.BufferedReader(_Window(stream, offset, size))


class _Window(io.RawIOBase):
    def __init__(self, stream: BinaryIO, offset: int, size: int) -> None:
        self._stream, self._offset, self._size, self._position = stream, offset, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._offset + self._position)
        data = self._stream.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (
            offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        )
        return self._position


class SinkWriter(io.RawIOBase):
    """A write-only file that takes any buffer, whole.

    Closing it, as some libraries do, only ends the writing: the file is completed by the `with`
    block that opened it.
    """

    mode = "wb"

    def __init__(self, sink: Sink, subject: object) -> None:
        self._sink = sink
        self._subject = subject
        self._position = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        if self.closed:
            raise ValueError(f"{self._subject} is closed")
        view = memoryview(data)
        if view.nbytes:
            with reporting("write", self._subject):
                self._sink.write(view.cast("B") if view.c_contiguous else memoryview(view.tobytes()))
            self._position += view.nbytes
        return view.nbytes
