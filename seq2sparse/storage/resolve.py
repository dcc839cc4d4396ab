"""From the paths that users type to locations."""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from types import MappingProxyType

from seq2sparse.errors import InputError, OptionError
from seq2sparse.storage import globs
from seq2sparse.storage.local import LocalFileSystem
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.streams import reporting

_DEFAULT_FS_PROPERTIES = ("fs.defaultFS", "fs.default.name")
_HDFS_SCHEMES = ("hdfs", "webhdfs", "swebhdfs")
# Hadoop prints file:/path with one slash. Any other "name:/" needs two, or it is a folder called "name:".
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*(?=://)|file|hdfs|s?webhdfs):(?=/)(//(?P<authority>[^/]*))?(?P<path>.*)",
    re.IGNORECASE | re.DOTALL,
)


def honours(name: str) -> bool:
    """Whether a -D property has an effect on storage."""
    return name in _DEFAULT_FS_PROPERTIES


class Resolver:
    """Plain paths are local, unless `default_fs` or the property fs.defaultFS names a cluster.

    As in Hadoop, the path of a URL is taken as typed: %, ? and # are ordinary characters.
    """

    def __init__(
        self, default_fs: str | None = None, properties: Mapping[str, str] = MappingProxyType({})
    ) -> None:
        self._properties = dict(properties)
        self._default_fs = default_fs or next(filter(None, map(properties.get, _DEFAULT_FS_PROPERTIES)), None)

    def locate(self, text: str) -> Location:
        if not text or "\0" in text:
            raise OptionError(f"{text!r} is not a path; is a variable in the command unset?")
        url = _URL.fullmatch(text)
        if url is None:
            return _local(text)
        scheme, authority, path = url["scheme"].lower(), url["authority"] or "", url["path"] or "/"
        if scheme == "file":
            if authority not in ("", "localhost"):
                raise OptionError(
                    f"a file: URL has no host; write file:///path, with three slashes, for {path!r}"
                )
            return _local(path)
        raise OptionError(
            f"{scheme}:// is not supported; use a local path, file://, hdfs://, webhdfs:// or swebhdfs://"
        )

    def expand(self, text: str) -> list[Entry]:
        """The files and folders that a path, a glob or a comma list of them stands for, each once."""
        parts = [part for part in globs.split_commas(text) if part]
        # A list of URLs cannot be one name, and a server would refuse it for its colons.
        if not any(map(_URL.match, parts[1:])) and (literal := self._literal(text)):
            return [literal]
        found = [entry for part in parts or [text] for entry in self._matches(part)]
        return list({entry.location: entry for entry in found}.values())

    def _literal(self, text: str) -> Entry | None:
        location = self.locate(text)
        too_long = len(os.fsencode(text)) >= 1024 or any(len(os.fsencode(n)) > 255 for n in text.split("/"))
        return None if too_long and "," in text else location.stat()

    def _matches(self, pattern: str) -> list[Entry]:
        if literal := self._literal(pattern):
            return [literal]
        found = [entry for text in globs.expand_braces(pattern) for entry in globs.matches(self.locate(text))]
        if not found:
            raise InputError(f"{self.locate(pattern)}: no such file or folder; check the path")
        return found


def _local(text: str) -> Location:
    typed = PurePosixPath(text)
    with reporting("find", text):
        parts = (typed if typed.is_absolute() else os.getcwd() / typed).parts
    # "link/.." is the folder above the link's target, so only the file system can shorten it.
    climbed = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=1)
    path = posixpath.join(os.path.realpath(posixpath.join(*parts[:climbed])), *parts[climbed:])
    return Location(LocalFileSystem(), path, str(typed))
