"""hdfs://, through the `hdfs-native` package."""

import atexit
import errno
import os
import re
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from hdfs_native import Client, FileStatus, WriteOptions

from seq2sparse.storage.filesystem import Sink, Status
from seq2sparse.storage.hdfs.cluster import Cluster
from seq2sparse.storage.hdfs.transport import PassingError, Transport, first_line, server_error
from seq2sparse.timeouts import in_background

if TYPE_CHECKING:
    from hdfs_native._internal import RawFileWriter

T = TypeVar("T")
READ_BYTES = 4 << 20
_LISTING_BATCH = 1000
_JAVA_ERROR = re.compile(r'\w+\("(?P<name>[\w.$]+)", "(?P<message>(?:[^"\\]|\\[^n])*)')
_DATA_NODE = re.compile(r'ip_addr: \\"([^\\]+).*?xfer_port: (\d+)')
_EXIT_GRACE_SECONDS = 0.5
_unanswered: set[Future[Any]] = set()


@atexit.register
def _let_requests_end() -> None:
    """A thread that returns from the client while Python is shutting down would abort the process."""
    wait(_unanswered.copy(), _EXIT_GRACE_SECONDS)


class NativeTransport(Transport):
    def __init__(self, cluster: Cluster, node: int) -> None:
        self._timeout = cluster.timeout
        # The client is given every NameNode, starting with ours, so that an open file survives a fail-over.
        nodes = cluster.name_nodes[node:] + cluster.name_nodes[:node]
        self._name_node = f"NameNode {nodes[0]}"
        self._data_node = f"a DataNode of {nodes[0]}"
        service = cluster.name_service or (nodes[0] if len(nodes) == 1 else "cluster")
        properties = {
            **dict(cluster.native_properties),
            f"dfs.ha.namenodes.{service}": ",".join(f"n{index}" for index in range(len(nodes))),
            **{f"dfs.namenode.rpc-address.{service}.n{index}": at for index, at in enumerate(nodes)},
            # By default the client retries a dead server for three minutes before it reports anything.
            "dfs.client.failover.max.attempts": str(len(nodes) - 1),
            "dfs.client.socket-timeout": str(round(cluster.timeout * 1000 / 2)),
        }
        if not cluster.uses_kerberos:
            # The client takes the user only from this variable, which a Spark executor does not inherit.
            os.environ["HADOOP_USER_NAME"] = cluster.user
        self._client = self.call(lambda: Client(f"hdfs://{service}", properties))

    def call(self, request: Callable[[], T], *, moves_data: bool = False) -> T:
        """Runs `request` in a thread, since the client has no timeout for a NameNode and ignores Ctrl-C."""
        server = self._data_node if moves_data else self._name_node

        def translated() -> T:
            try:
                return request()
            except BaseException as error:  # A panic in Rust is no Exception.
                raise _translate(error, server) from None

        outcome = in_background(translated)
        _unanswered.add(outcome)
        outcome.add_done_callback(_unanswered.discard)
        try:
            return outcome.result(self._timeout)
        except TimeoutError:
            raise PassingError(f"{server} does not answer in time (SEQ2SPARSE_HDFS_TIMEOUT)") from None

    def status(self, path: str) -> Status:
        return _status(self.call(lambda: self._client.get_file_info(path)))

    def list(self, path: str) -> list[tuple[str, Status]]:
        listing = self.call(lambda: self._client.list_status(path))
        children: list[FileStatus] = []
        while batch := self.call(lambda: list(islice(listing, _LISTING_BATCH))):
            children += batch
        if children and children[0].path == path:
            raise OSError(errno.ENOTDIR, "Not a directory")
        return [(child.path.rpartition("/")[2], _status(child)) for child in children]

    def read(self, path: str, offset: int, length: int) -> Generator[bytes, None, None]:
        file = self.call(lambda: self._client.read(path))
        end = min(offset + length, file.size)
        for start in range(offset, end, READ_BYTES):
            yield self.call(partial(file.read_range, start, min(READ_BYTES, end - start)), moves_data=True)

    def put(self, path: str, data: bytes, mode: int, durable: bool) -> None:
        sink = self.create(path, mode, durable)
        sink.write(memoryview(data))
        sink.finish()

    def create(self, path: str, mode: int, durable: bool) -> Sink:
        options = WriteOptions(permission=mode, overwrite=True, create_parent=True)
        return _NativeSink(self, self.call(lambda: self._client.inner.create(path, options)), durable)

    def mkdirs(self, path: str, mode: int) -> None:
        self.call(lambda: self._client.mkdirs(path, mode, create_parent=True))

    def rename(self, source: str, target: str) -> None:
        self.call(lambda: self._client.rename(source, target, overwrite=True))

    def delete(self, path: str, recursive: bool) -> None:
        self.call(lambda: self._client.delete(path, recursive))


class _NativeSink(Sink):
    """Holds the raw writer: the public one closes itself when collected, and could block there for ever."""

    def __init__(self, transport: NativeTransport, file: "RawFileWriter", durable: bool) -> None:
        self._call = partial(transport.call, moves_data=True)
        self._file = file
        self._durable = durable

    def write(self, data: memoryview) -> None:
        self._call(partial(self._file.write, bytes(data)))

    def finish(self) -> None:
        if self._durable:
            self._call(self._hsync)
        self._call(self._file.close)

    def _hsync(self) -> None:
        with suppress(NotImplementedError):  # An erasure-coded file cannot be synced.
            self._file.hsync()

    def abandon(self) -> None:
        """An unclosed file can be deleted or replaced like any other."""


def _translate(error: BaseException, server: str) -> OSError:
    text = first_line(str(error))
    if isinstance(error, FileNotFoundError):
        return OSError(errno.ENOENT, "No such file or directory" if text.startswith("/") else text)
    if isinstance(error, FileExistsError):
        return OSError(errno.EEXIST, text)
    if isinstance(error, UnicodeError):
        return OSError(errno.EILSEQ, "HDFS takes only names in UTF-8")
    if java := _JAVA_ERROR.match(text):
        return server_error(java["name"], java["message"].replace('\\"', '"'), server)
    if text == "RPC listener disconnected":
        return PassingError(
            f"{server} hung up; if that is its HTTP port, use webhdfs://, or the RPC port (often 8020)"
        )
    if nodes := _DATA_NODE.findall(str(error)):
        addresses = ", ".join(f"{host}:{port}" for host, port in nodes)
        return PassingError(f"DataNode {addresses} cannot be reached")
    if isinstance(error, OSError) or text.startswith("DataTransferError"):
        return PassingError(f"{server} cannot be reached ({text})")
    return OSError(errno.EIO, f"{server}: {text}")


def _status(found: FileStatus) -> Status:
    return Status(found.isdir, found.length, found.modification_time / 1000)
