"""The storages that a URL can name. A new one is a `FileSystem` and a row here."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import NamedTuple

from seq2sparse.errors import missing_extra
from seq2sparse.storage.filesystem import FileSystem
from seq2sparse.storage.hdfs.cluster import describe_cluster
from seq2sparse.storage.hdfs.remote import RemoteFileSystem


class Storage(NamedTuple):
    connect: Callable[[str, str, Mapping[str, str]], FileSystem]
    """From the scheme, the authority and Hadoop's properties. It asks no server yet."""
    server: str
    """What the authority names."""
    authority: str
    """How it is written."""
    credentials: str
    """The variables that hold what must not be in a URL."""


def _hdfs(scheme: str, authority: str, properties: Mapping[str, str]) -> FileSystem:
    if scheme == "hdfs" and not find_spec("hdfs_native"):
        raise missing_extra("hdfs://", "hdfs")
    return RemoteFileSystem(describe_cluster(scheme, authority, properties))


_HDFS = Storage(_hdfs, "NameNode", "host:port", "HADOOP_USER_NAME or SEQ2SPARSE_HDFS_TOKEN")
STORAGES = {"hdfs": _HDFS, "webhdfs": _HDFS, "swebhdfs": _HDFS}
