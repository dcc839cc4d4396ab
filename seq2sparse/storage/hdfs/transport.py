"""What WebHDFS and Hadoop's RPC each provide: single attempts, with a timeout, that `remote.py` retries."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Generator

from seq2sparse.storage.filesystem import Sink, Status

# The Java exceptions of a NameNode that is not active, or not yet.
_PASSING = ("StandbyException", "RetriableException", "SafeModeException", "ObserverRetryOnActiveException")
_ERRNO = {
    "FileNotFoundException": errno.ENOENT,
    "ParentNotDirectoryException": errno.ENOTDIR,
    "AccessControlException": errno.EACCES,
    "DSQuotaExceededException": errno.EDQUOT,
    "NSQuotaExceededException": errno.EDQUOT,
}


class PassingError(OSError):
    """A failure that another attempt, or another NameNode, may not have."""


def server_error(java_class: str, message: str, server: str) -> OSError:
    """A Java exception from `server`, without its stack."""
    name, reason = java_class.rpartition(".")[2], first_line(message)
    if name in _PASSING:
        return PassingError(f"{server} answers {name}: {reason}")
    return OSError(_ERRNO.get(name, errno.EIO), reason or name)


def first_line(message: str) -> str:
    return message.strip().partition("\n")[0].strip()[:400]


class Transport(ABC):
    """One process's connection to a NameNode. A missing path is a FileNotFoundError."""

    @abstractmethod
    def status(self, path: str) -> Status: ...

    @abstractmethod
    def list(self, path: str) -> list[tuple[str, Status]]: ...

    @abstractmethod
    def read(self, path: str, offset: int, length: int) -> Generator[bytes, None, None]:
        """Chunks of a range, none of them empty. There are none at or past the end of the file."""

    @abstractmethod
    def put(self, path: str, data: bytes, mode: int, durable: bool) -> None:
        """Writes a whole file."""

    @abstractmethod
    def create(self, path: str, mode: int, durable: bool) -> Sink:
        """Starts a file that is too large to hold in memory."""

    @abstractmethod
    def mkdirs(self, path: str, mode: int) -> None: ...

    @abstractmethod
    def rename(self, source: str, target: str) -> None:
        """As `FileSystem.rename`."""

    @abstractmethod
    def delete(self, path: str, recursive: bool) -> None: ...
