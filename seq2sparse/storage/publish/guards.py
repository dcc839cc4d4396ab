"""Decides what publishing may remove from an output folder, and refuses to destroy anything else."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from seq2sparse.errors import OptionError
from seq2sparse.storage.filesystem import FileSystem
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.artifacts import Artifacts, checked_name
from seq2sparse.storage.publish.work_folder import WORK_PREFIX


@dataclass(frozen=True)
class Guard:
    folder: Location
    artifacts: Artifacts
    overwrite: bool
    reads: Sequence[Location]
    temp_dir: Location | None

    def outgoing(self, incoming: Collection[str] = ()) -> list[str]:
        """The names that must leave the folder before `incoming` arrive, or else an OptionError."""
        found = self.folder.stat()
        if found is None:
            return []
        if not found.is_dir:
            raise OptionError(f"the output {self.folder} is a file; give -o a folder")
        if self.overwrite:
            self._protect_vital_folders()
        entries = self.folder.list()
        temp_names = {name for name, _ in self._names_leading_to([self.temp_dir] if self.temp_dir else [])}
        doomed = [entry for entry in entries if self._must_go(entry.location.name, incoming, temp_names)]
        names = [entry.location.name for entry in doomed]
        if names:
            self._protect_reads(set(names))
        if not any(self.artifacts.is_trace(entry.location.name) for entry in entries):
            self._protect_strangers(doomed)
        return names

    def _must_go(self, name: str, incoming: Collection[str], temp_names: set[str]) -> bool:
        if name.startswith(WORK_PREFIX):
            return False
        # Hadoop would check a new NAME against the old .NAME.crc.
        subject = checked_name(name)
        if subject in incoming or self.artifacts.includes(subject):
            return True
        return self.overwrite and name not in temp_names

    def _protect_vital_folders(self) -> None:
        for role, path in self.folder.file_system.vital_folders().items():
            if self.folder.contains(Location(self.folder.file_system, path, path)):
                raise OptionError(
                    f"-ow would clear {self.folder}, which is or holds {role}; choose another -o"
                )

    def _protect_reads(self, doomed: set[str]) -> None:
        for name, read in self._names_leading_to(self.reads):
            if self.overwrite:
                raise OptionError(
                    f"-ow would clear {self.folder}, and this command reads {read}; "
                    "choose another -o, or leave out -ow"
                )
            if name in doomed:
                raise OptionError(
                    f"the result would replace {self.folder / name}, and this command reads {read}; "
                    "choose another -o"
                )

    def _protect_strangers(self, doomed: list[Entry]) -> None:
        """With no trace of this command, even a name like its own (part-r-00000) is somebody else's data."""
        for entry in doomed:
            if _holds_data(entry):
                action = "-ow would delete" if self.overwrite else "the result would replace"
                raise OptionError(
                    f"{action} {entry.location}, but {self.folder} shows no earlier run of this command; "
                    "choose another -o, or remove what is there yourself"
                )

    def _names_leading_to(self, places: Sequence[Location]) -> Iterator[tuple[str, Location]]:
        """The top-level name on the way to each place that is in the folder, or "" for the folder."""
        prefix = self.folder.resolved().path.removesuffix("/") + "/"
        is_seen_by = cache(self.folder.is_seen_by)

        @cache  # The places may be 100,000 files in a few folders.
        def follow(file_system: FileSystem, path: str) -> tuple[str, tuple[str, ...]]:
            """The real path, and the links passed on the way."""
            above, name = posixpath.split(path)
            if not name:
                return "/", ()
            real_above, links = follow(file_system, above)
            step = posixpath.join(real_above, name)
            return (
                (file_system.real_path(step), (*links, step)) if file_system.is_link(step) else (step, links)
            )

        for place in places:
            real_path, links = follow(place.file_system, place.path)
            for path in (*links, real_path):
                if f"{path}/".startswith(prefix) and is_seen_by(place.file_system):
                    yield path[len(prefix) :].partition("/")[0], place


def _holds_data(entry: Entry) -> bool:
    if entry.is_dir:
        return bool(entry.location.list())
    return entry.location.name not in ("_SUCCESS", "._SUCCESS.crc")
