"""The part of a manifest that says what its run wrote and read.

It is read from a manifest of any version, and as far as it goes from a damaged one.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from seq2sparse.errors import Seq2SparseError, StorageError
from seq2sparse.formats.file_names import MANIFEST, part_name
from seq2sparse.results.manifest import MAX_MANIFEST_BYTES
from seq2sparse.storage.location import Location
from seq2sparse.storage.resolve import Resolver, recalled
from seq2sparse.storage.walking import children

MOST_LINKS = 1000
_SIGNATURE = re.compile(rb'"written_by"\s*:\s*"seq2sparse ')


@dataclass(frozen=True)
class Provenance:
    folder: Location
    command: str | None = None
    files: frozenset[str] = frozenset()
    """As `listed_as` spells them."""
    inputs: list[str] = field(default_factory=list)
    """As they were typed."""
    working_folder: str | None = None
    """Where relative inputs start, from `folder`. Format version 1 lacks it."""
    also_read: list[str] = field(default_factory=list)
    """What the inputs took in of `folder` itself, and where their links led, from `folder`."""
    lists_every_link: bool = False
    """Version 1 lists none, and later ones up to `MOST_LINKS`. The others are looked for in the inputs."""

    def sources(self, near: Location) -> Iterator[Location]:
        """What the run read on the storage of `near`. No server is asked that only a manifest names."""
        bases = self._working_folders() if any(map(_is_relative, self.inputs)) else [_local("/")]
        for text in self.inputs:
            for place in filter(None, (_place(text, base, near) for base in bases)):
                yield place
                if not self.lists_every_link and place.is_local:
                    yield from _links_under(place)
        yield from filter(None, (_place(text, self.folder, near) for text in self.also_read))

    def _working_folders(self) -> list[Location]:
        here = _local(".")
        start = _place(self.working_folder, self.folder, here) if self.working_folder else None
        if start and any((place := _place(text, start, here)) and place.stat() for text in self.inputs):
            return [start]
        # The run is of version 1, or it has been moved, so try the folders that people start one from.
        folder = PurePosixPath(self.folder.path if self.folder.is_local else here.path)
        # From any folder, "." would be found.
        are_names = all(PurePosixPath(text).name not in ("", "..") for text in self.inputs)
        return [here, *map(_local, (folder, *folder.parents[: None if are_names else 1]))]


def _links_under(folder: Location) -> Iterator[Location]:
    """The links that a walk of the folder meets, to files and to folders."""
    waiting, seen = [folder], {folder.resolved()}
    while waiting:
        with suppress(StorageError):  # It is a file, or it has gone.
            for entry in children(waiting.pop()):
                place = entry.location
                if place.name.startswith("."):
                    continue
                if place.file_system.is_link(place.path):
                    yield place
                if entry.is_dir and place.resolved() not in seen:
                    seen.add(place.resolved())
                    waiting.append(place)


def _local(path: object) -> Location:
    return Resolver().locate(str(path))


def _is_relative(text: str) -> bool:
    return not text.startswith("/") and "://" not in text and text != "-"


def _place(text: str, base: Location, near: Location) -> Location | None:
    with suppress(Seq2SparseError, ValueError):
        return recalled(text, base, near)
    return None


def listed_as(path: str) -> str:
    """The parts of the tokens share one entry, since their number depends on the workers."""
    return re.sub(r"part-m-[0-9]{5,}", "part-m-N", path)


def describe(
    folder: Location, files: Iterable[str], inputs: Iterable[str], also_read: Iterable[Location]
) -> dict[str, Any]:
    """The manifest's entries. Paths start at `folder`, so they hold when a whole project is moved."""

    def from_folder(place: Location) -> str:
        if place.file_system != folder.file_system:
            return f"file://{place.path}" if place.is_local else place.label
        return posixpath.relpath(place.resolved().path, folder.resolved().path)

    return {
        "working_folder": from_folder(_local(".")) if any(map(_is_relative, inputs)) else None,
        "also_read": sorted(set(map(from_folder, also_read))),
        "files": sorted(set(map(listed_as, files))),
    }


def read_provenance(folder: Location) -> Provenance | None:
    """None unless the folder has a manifest that seq2sparse wrote."""
    found = (folder / MANIFEST).stat()
    if not found or found.is_dir or found.is_stream or found.size > MAX_MANIFEST_BYTES:
        return None
    data = found.location.read_bytes()
    if not _SIGNATURE.search(data):
        return None
    try:
        stored = json.loads(data)
        command, start = stored["command"], stored.get("working_folder")
        files = _texts(stored["files"]) if "files" in stored else _files_of_version_1(stored)
        inputs = [text for text in _texts(stored["inputs"]) if text != "-"]
        also_read = _texts(stored.get("also_read", []))
        is_whole = "also_read" in stored and len(also_read) < MOST_LINKS
        return Provenance(
            folder, str(command), frozenset(files), inputs, start and str(start), also_read, is_whole
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        return Provenance(folder)


def _texts(stored: Iterable[Any]) -> list[str]:
    return [text for text in stored if isinstance(text, str)]


def _files_of_version_1(stored: dict[str, Any]) -> list[str]:
    """Only its tables of pairs cannot be known by their first bytes."""
    options = stored["options"]
    if stored["command"] != "cooccur":
        return []
    return [f"{part_name(n)}.{options['format']}" for n in range(min(options["num_reducers"], 100_000))]
