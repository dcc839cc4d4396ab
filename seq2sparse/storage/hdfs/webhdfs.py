"""webhdfs:// and swebhdfs://, through the `hdfs` package."""

import errno
import os
import posixpath
import re
import socket
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import hdfs
import requests

from seq2sparse.storage.filesystem import Sink, Status
from seq2sparse.storage.hdfs import kerberos
from seq2sparse.storage.hdfs.cluster import Cluster
from seq2sparse.storage.hdfs.transport import DataNodeError, Inode, Transport, Write
from seq2sparse.storage.hdfs.upload import StreamedPut
from seq2sparse.storage.hdfs.web_errors import WebErrors

READ_BYTES = 1 << 20
# Some DataNodes decode a path twice, and silently use "a b" for "a%20b", or garble "é+". NameNodes do not.
_FRAGILE = re.compile("[%+]")
_ASKS_FOR_ANOTHER_NODE = 8


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """The transport itself follows a redirect to a DataNode, unless that node has failed."""
        return None if "op=OPEN" in resp.url else super().get_redirect_target(resp)


class WebTransport(Transport):
    def __init__(self, cluster: Cluster, node: int) -> None:
        self._cluster = cluster
        errors = WebErrors(cluster.name_nodes[node], cluster.token)
        self._translating = errors.translating
        self._session = _Session()
        self._session.hooks["response"].append(errors.check)
        self._client = _client(cluster, cluster.name_nodes[node], self._session)
        # The package would read a name "#LATEST" as the newest entry of its folder.
        self._client.resolve = str
        # When the last transfer through a DataNode failed, by its host:port.
        self._failed: dict[str, float] = {}

    def inode(self, path: str) -> Inode:
        with self._translating():
            found = self._client.status(path)
            return Inode(_status(found), found.get("replication", 0), found.get("blockSize", 0))

    def space_used(self, path: str) -> int:
        with self._translating():
            return int(self._client.content(path)["spaceConsumed"])

    def list(self, path: str) -> list[tuple[str, Status]]:
        with self._translating():
            return [(name, _status(found)) for name, found in self._client.list(path, status=True)]

    def read(self, path: str, offset: int, length: int, wait: float) -> Generator[bytes, None, None]:
        path = self._by_inode(path) if _FRAGILE.search(path) else path
        try:
            answer = self._ask_for_data_node(partial(self._client._open, path, offset=offset, length=length))
            with self._through(answer) as url:
                if url:  # HttpFS does not redirect, but gives the data itself.
                    answer = self._session.get(url, stream=True, timeout=wait)
                with answer as data:
                    yield from data.iter_content(READ_BYTES)
        except OSError as error:
            if f"Offset={offset} out of the range" not in str(error):
                raise

    def put(self, path: str, data: bytes, how: Write) -> None:
        self._send(path, data, how)

    def create(self, path: str, how: Write) -> Sink:
        # One timeout holds for a whole request, and a short one would break off a long stream.
        return StreamedPut(lambda chunks: self._send(path, chunks, how._replace(wait=self._cluster.timeout)))

    def _send(self, path: str, data: bytes | Iterable[bytes], how: Write) -> None:
        """The file's own name must not be fragile, and that of an attempt never is."""
        folder, name = posixpath.split(path)
        if _FRAGILE.search(folder):
            self.mkdirs(folder, 0o777 & ~self._cluster.umask)
            path = f"{self._by_inode(folder)}/{name}"
        options = {"overwrite": True, "permission": f"{how.mode:o}", "replication": how.replicas}
        with self._through(self._ask_for_data_node(partial(self._client._create, path, **options))) as url:
            headers = {"Content-Type": "application/octet-stream"}
            self._session.put(url, data, headers=headers, timeout=how.wait)

    def _ask_for_data_node(self, ask: Callable[..., requests.Response]) -> requests.Response:
        """The NameNode's redirect, if possible to a DataNode that has not failed, or else not lately."""
        with self._translating():
            answers = [ask()]
        for _ in range(_ASKS_FOR_ANOTHER_NODE):
            if (node := _data_node(answers[-1])) not in self._failed:
                break
            # A NameNode excludes by IP address, which DataNodes may share, and fails if none is left.
            with suppress(OSError), self._translating():
                address = socket.gethostbyname(node.rpartition(":")[0])
                answers.append(ask(excludedatanodes=address))
        return min(answers, key=lambda answer: self._failed.get(_data_node(answer), 0))

    @contextmanager
    def _through(self, redirect: requests.Response) -> Iterator[str]:
        """Gives the URL on the DataNode, and remembers whether the transfer failed."""
        node = _data_node(redirect)
        try:
            with self._translating():
                yield redirect.headers.get("Location", "")
        except DataNodeError:
            if node:
                self._failed[node] = time.monotonic()
            raise
        self._failed.pop(node, None)

    def _by_inode(self, path: str) -> str:
        """Another path of the same file or folder, in digits that no DataNode can misread."""
        with self._translating():
            return f"/.reserved/.inodes/{self._client.status(path)['fileId']}"

    def set_replicas(self, path: str, replicas: int) -> None:
        with self._translating():
            self._client.set_replication(path, replicas)

    def mkdirs(self, path: str, mode: int) -> None:
        with self._translating():
            self._client.makedirs(path, permission=f"{mode:o}")

    def rename(self, source: str, target: str) -> None:
        # HttpFS ignores renameoptions: it would move the source inside a folder, and does not replace a file.
        existing = None
        with suppress(FileNotFoundError):
            existing = self.inode(target).status
        if existing and existing.is_dir:
            if not self.inode(source).status.is_dir:
                raise OSError(errno.EISDIR, "Is a directory")
            self.delete(target, recursive=False)
        if self._renamed(source, target):
            return
        if not self.inode(source).status.is_dir and existing and not existing.is_dir:
            aside = f"{source}.replaced-{os.urandom(6).hex()}"
            if self._renamed(target, aside):
                if self._renamed(source, target):
                    self.delete(aside, recursive=False)
                    return
                self._renamed(aside, target)
        raise OSError(errno.EIO, "the server refused, and gave no reason")

    def _renamed(self, source: str, target: str) -> bool:
        with self._translating():
            # The public rename can neither replace a file nor say why it failed.
            answer = self._client._rename(source, destination=target, renameoptions="OVERWRITE")
            return not answer.content or bool(answer.json()["boolean"])

    def delete(self, path: str, recursive: bool) -> None:
        with self._translating():
            self._client.delete(path, recursive=recursive)


def _client(cluster: Cluster, name_node: str, session: requests.Session) -> Any:
    url = f"{'https' if cluster.scheme == 'swebhdfs' else 'http'}://{name_node}"
    options = {"session": session, "timeout": cluster.timeout}
    if cluster.token:
        return hdfs.TokenClient(url, cluster.token, **options)
    if cluster.uses_kerberos:
        session.auth = kerberos.negotiate_with(name_node)
        return hdfs.Client(url, **options)
    return hdfs.InsecureClient(url, cluster.user, **options)


def _data_node(redirect: requests.Response) -> str:
    return urlsplit(redirect.headers.get("Location", "")).netloc


def _status(found: dict[str, Any]) -> Status:
    return Status(found["type"] == "DIRECTORY", found["length"], found["modificationTime"] / 1000)
