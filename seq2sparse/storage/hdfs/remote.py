"""HDFS over either transport: retries, fail-over, reads that resume, and writes in bounded memory."""

import errno
import io
import os
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from seq2sparse.storage.filesystem import FileSystem, Sink, Status
from seq2sparse.storage.hdfs.cluster import Cluster
from seq2sparse.storage.hdfs.remote_files import RemoteFile, RemoteSink
from seq2sparse.storage.hdfs.transport import PassingError, Transport

T = TypeVar("T")
# The pause after each round of attempts, and when the last round may begin, as multiples of the timeout.
_PAUSES = (1 / 40, 1 / 20, 1 / 10, 1 / 5, 2 / 5)
_PATIENCE = 1.5


class _Connections:
    """The transports that one process has open to one cluster, and which NameNode answered last."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._open: dict[int, Transport] = {}
        self.active = 0

    def to(self, node: int) -> Transport:
        return self._open.get(node) or self._open.setdefault(node, self._connect(node))

    def give_up(self, node: int) -> None:
        self._open.pop(node, None)
        self.active = (node + 1) % len(self._cluster.name_nodes)

    def _connect(self, node: int) -> Transport:
        if self._cluster.scheme == "hdfs":
            from seq2sparse.storage.hdfs.native import NativeTransport

            return NativeTransport(self._cluster, node)
        from seq2sparse.storage.hdfs.webhdfs import WebTransport

        return WebTransport(self._cluster, node)


@cache
def _connections(cluster: Cluster, process: int) -> _Connections:
    """`process` is part of the cache's key, since a forked child must not use its parent's sockets."""
    return _Connections(cluster)


@dataclass(frozen=True)
class RemoteFileSystem(FileSystem):
    cluster: Cluster
    is_local = False
    has_aliases = True

    def _call(self, operation: Callable[[Transport], T]) -> T:
        """Tries each NameNode in turn, and all again after growing pauses, while the failure may pass."""
        connections = _connections(self.cluster, os.getpid())

        def try_each_name_node() -> T:
            reasons = []
            for _ in self.cluster.name_nodes:
                node = connections.active
                try:
                    return operation(connections.to(node))
                except PassingError as error:
                    reasons.append(str(error))
                    connections.give_up(node)
            raise PassingError("; ".join(sorted(set(reasons))))

        return self.retry(try_each_name_node)

    def retry(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + _PATIENCE * self.cluster.timeout
        pauses = [share * self.cluster.timeout for share in _PAUSES]
        while True:
            try:
                return attempt()
            except PassingError as error:
                if not pauses or time.monotonic() + pauses[0] > deadline:
                    raise OSError(errno.EIO, str(error)) from None
            time.sleep(pauses.pop(0))

    def status(self, path: str) -> Status | None:
        try:
            return self._call(lambda transport: transport.status(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def list(self, path: str) -> Iterable[tuple[str, Status]]:
        return self._call(lambda transport: transport.list(path))

    def open(self, path: str) -> io.RawIOBase:
        status = self._call(lambda transport: transport.status(path))
        if status.is_dir:
            raise OSError(errno.EISDIR, "Is a directory")
        return RemoteFile(status.size, lambda offset: self._chunks(path, offset, status.size, status))

    def read_range(self, path: str, offset: int, length: int) -> bytes:
        return b"".join(self._chunks(path, offset, offset + length))

    def _chunks(
        self, path: str, offset: int, end: int, expected: Status | None = None
    ) -> Generator[bytes, None, None]:
        """A range, asked for again from where it broke off. It is short only if the file is."""
        stream: Generator[bytes, None, None] | None = None

        def pull(transport: Transport) -> bytes:
            nonlocal stream
            # A generator that has raised gives nothing more, so a retry falls through to a new request.
            if stream and (chunk := next(stream, b"")):
                return chunk
            if stream and expected and transport.status(path) != expected:
                raise OSError(errno.ESTALE, "it changed while it was being read")
            stream = transport.read(path, offset, end - offset)
            return next(stream, b"")

        try:
            while offset < end and (chunk := self._call(pull)):
                offset += len(chunk)
                yield chunk
        finally:
            if stream:
                stream.close()

    def create(self, path: str, durable: bool) -> Sink:
        mode = 0o666 & ~self.cluster.umask
        return RemoteSink(
            put=lambda data: self._call(lambda transport: transport.put(path, data, mode, durable)),
            start=lambda: self._call(lambda transport: transport.create(path, mode, durable)),
        )

    def mkdirs(self, path: str, private: bool) -> None:
        mode = 0o777 & ~self.cluster.umask
        if private:  # HDFS would give the mode to missing parents too.
            self._call(lambda transport: transport.mkdirs(os.path.dirname(path), mode))
        self._call(lambda transport: transport.mkdirs(path, 0o700 if private else mode))

    def rename(self, source: str, target: str) -> None:
        attempts = 0

        def attempt(transport: Transport) -> None:
            nonlocal attempts
            attempts += 1
            try:
                transport.rename(source, target)
            except FileNotFoundError:
                # An earlier attempt may have worked, with only its answer lost.
                if attempts == 1 or self.status(source) or not self.status(target):
                    raise

        self._call(attempt)

    def remove(self, path: str) -> None:
        self._call(lambda transport: transport.delete(path, recursive=True))

    def remove_empty_folder(self, path: str) -> None:
        self._call(lambda transport: transport.delete(path, recursive=False))

    @property
    def home(self) -> str:
        return f"/user/{self.cluster.user}"
