"""webhdfs:// and swebhdfs://, through the `hdfs` package."""

import errno
import os
import posixpath
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import hdfs
import requests

from seq2sparse.errors import OptionError
from seq2sparse.storage.filesystem import Sink, Status
from seq2sparse.storage.hdfs.cluster import Cluster
from seq2sparse.storage.hdfs.transport import PassingError, Transport, first_line, server_error
from seq2sparse.storage.hdfs.upload import Upload

READ_BYTES = 1 << 20
# Some DataNodes decode a path twice, and silently use "a b" for "a%20b", or garble "é+". NameNodes do not.
_FRAGILE = re.compile("[%+]")
_IS_RPC_PORT = (
    "is Hadoop's RPC port, not its WebHDFS port; use hdfs://, or the HTTP port (often 9870 or 50070)"
)


class WebTransport(Transport):
    def __init__(self, cluster: Cluster, node: int) -> None:
        self._cluster = cluster
        self._name_node = cluster.name_nodes[node]
        self._client = _client(cluster, self._name_node, self._check_response)
        # The package would read a name "#LATEST" as the newest entry of its folder.
        self._client.resolve = str

    def status(self, path: str) -> Status:
        with self._translating():
            return _status(self._client.status(path))

    def list(self, path: str) -> list[tuple[str, Status]]:
        with self._translating():
            return [(name, _status(found)) for name, found in self._client.list(path, status=True)]

    def read(self, path: str, offset: int, length: int) -> Generator[bytes, None, None]:
        path = self._by_inode(path) if _FRAGILE.search(path) else path
        try:
            with (
                self._translating(),
                self._client.read(path, offset, length, chunk_size=READ_BYTES) as chunks,
            ):
                yield from chunks
        except OSError as error:
            if not str(error.strerror).startswith(f"Offset={offset} out of the range"):
                raise

    def put(self, path: str, data: bytes, mode: int, durable: bool) -> None:
        self._send(path, data, mode)

    def create(self, path: str, mode: int, durable: bool) -> Sink:
        return Upload(lambda chunks: self._send(path, chunks, mode))

    def _send(self, path: str, data: bytes | Iterable[bytes], mode: int) -> None:
        if _FRAGILE.search(path):
            folder, plain_name = posixpath.dirname(path), f".upload-{os.urandom(6).hex()}"
            self.mkdirs(folder, 0o777 & ~self._cluster.umask)
            self._send(f"{self._by_inode(folder)}/{plain_name}", data, mode)
            self.rename(posixpath.join(folder, plain_name), path)
        else:
            with self._translating():
                self._client.write(path, data, overwrite=True, permission=f"{mode:o}")

    def _by_inode(self, path: str) -> str:
        """Another path of the same file or folder, in digits that no DataNode can misread."""
        with self._translating():
            return f"/.reserved/.inodes/{self._client.status(path)['fileId']}"

    def mkdirs(self, path: str, mode: int) -> None:
        with self._translating():
            self._client.makedirs(path, permission=f"{mode:o}")

    def rename(self, source: str, target: str) -> None:
        # HttpFS ignores renameoptions and would move the source inside a folder, so none may be there.
        if self._is_folder(target):
            if not self.status(source).is_dir:
                raise OSError(errno.EISDIR, "Is a directory")
            self.delete(target, recursive=False)
        with self._translating():
            # The public rename can neither replace a file nor say why it failed.
            answer = self._client._rename(source, destination=target, renameoptions="OVERWRITE")
            if answer.content and not answer.json()["boolean"]:
                raise OSError(errno.EIO, "the server refused, and gave no reason")

    def _is_folder(self, path: str) -> bool:
        with suppress(FileNotFoundError):
            return self.status(path).is_dir
        return False

    def delete(self, path: str, recursive: bool) -> None:
        with self._translating():
            self._client.delete(path, recursive=recursive)

    def _check_response(self, response: requests.Response, **options: object) -> None:
        """Raises for a failed answer before the package does, whose errors omit the status and the server."""
        server = self._server(response.url)
        if response.url.startswith("https:") and response.headers.get("Location", "").startswith("http:"):
            raise OSError(errno.EIO, f"{server} redirects to an address without TLS; check dfs.http.policy")
        if response.ok:
            return
        with suppress(ValueError, KeyError, TypeError):
            remote = response.json()["RemoteException"]
            message = str(remote.get("message") or "")
            if self._cluster.token:
                message = message.replace(self._cluster.token, "***")
            raise server_error(remote["exception"], message, server)
        if "Hadoop IPC port" in response.text:
            raise OSError(errno.EIO, f"{self._name_node} {_IS_RPC_PORT}")
        answer = f"{server} answers HTTP {response.status_code}"
        if response.status_code in (401, 403):
            raise OSError(errno.EPERM, f"{answer}; check the Kerberos ticket or SEQ2SPARSE_HDFS_TOKEN")
        if response.status_code in (429, 500, 502, 503, 504):
            raise PassingError(answer)
        raise OSError(errno.EIO, f"{answer}; check that it is a WebHDFS address")

    @contextmanager
    def _translating(self) -> Iterator[None]:
        """The text of a `requests` error holds the URL, and so any token: it is never shown or chained."""
        try:
            yield
        except hdfs.HdfsError as error:
            raise OSError(errno.EIO, first_line(str(error))) from None
        except UnicodeError:
            raise OSError(errno.EILSEQ, "HDFS takes only names in UTF-8") from None
        except (ValueError, KeyError, TypeError):
            raise OSError(
                errno.EIO, f"{self._name_node} does not answer as WebHDFS does; check the address"
            ) from None
        except requests.RequestException as error:
            raise self._network_error(error) from None

    def _network_error(self, error: requests.RequestException) -> OSError:
        server = self._server(error.request.url) if error.request else f"a DataNode of {self._name_node}"
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        if isinstance(error, requests.exceptions.SSLError):
            reason = getattr(cause, "verify_message", None) or getattr(cause, "reason", None)
            return OSError(
                errno.EIO,
                f"TLS with {server} failed ({reason}); check the port, "
                "or name your authority's certificate in REQUESTS_CA_BUNDLE",
            )
        if isinstance(error, requests.Timeout) or isinstance(cause, TimeoutError):
            return PassingError(f"{server} does not answer in time (SEQ2SPARSE_HDFS_TIMEOUT)")
        reason = getattr(cause, "strerror", None) or "the connection broke"
        return PassingError(f"{server} cannot be reached ({reason})")

    def _server(self, url: str | None) -> str:
        address = urlsplit(url or "").netloc
        return f"{'NameNode' if address == self._name_node.lower() else 'DataNode'} {address}"


def _client(cluster: Cluster, name_node: str, on_response: Callable[..., None]) -> Any:
    session = requests.Session()
    session.hooks["response"].append(on_response)
    url = f"{'https' if cluster.scheme == 'swebhdfs' else 'http'}://{name_node}"
    options = {"session": session, "timeout": cluster.timeout}
    if cluster.token:
        return hdfs.TokenClient(url, cluster.token, **options)
    if not cluster.uses_kerberos:
        return hdfs.InsecureClient(url, cluster.user, **options)
    try:
        from hdfs.ext.kerberos import KerberosClient
    except ImportError:
        raise OptionError(
            "Kerberos over WebHDFS needs another package: run pip install requests-kerberos"
        ) from None
    return KerberosClient(url, **options)


def _status(found: dict[str, Any]) -> Status:
    return Status(found["type"] == "DIRECTORY", found["length"], found["modificationTime"] / 1000)
