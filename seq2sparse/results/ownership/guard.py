"""The guard of every output: it decides what publishing may remove, and refuses to destroy anything else."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO

from seq2sparse.errors import InputError, OptionError
from seq2sparse.formats.file_names import MANIFEST, SUCCESS
from seq2sparse.formats.signatures import signature
from seq2sparse.results.manifest import read_manifest
from seq2sparse.results.ownership.artifacts import COOCCUR_RUN, VECTOR_RUN, Artifacts, checked_name
from seq2sparse.results.ownership.reads import Reads
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.single_files import publish_files
from seq2sparse.storage.publish.work_folder import WORK_PREFIX


@dataclass(frozen=True)
class FolderGuard:
    """The rules by which an `Output` replaces what its folder holds."""

    folder: Location
    artifacts: Artifacts
    reads: Reads
    overwrite: bool
    temp_dir: Location | None
    is_mahouts: bool = False
    """Whether the caller has recognised a result of Mahout's that has no trace."""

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
        doomed = [entry for entry in entries if self._must_go(entry.location, incoming)]
        names = [entry.location.name for entry in doomed]
        if names:
            self._protect_reads(set(names))
        if not self.is_mahouts and not any(self.artifacts.is_trace(entry.location.name) for entry in entries):
            self._protect_strangers(doomed)
        return names

    def _must_go(self, place: Location, incoming: Collection[str]) -> bool:
        if place.name.startswith(WORK_PREFIX):
            return False
        # Hadoop would check a new NAME against the old .NAME.crc.
        subject = checked_name(place.name)
        if subject in incoming or self.artifacts.includes(subject):
            return True
        return self.overwrite and not (self.temp_dir and place.contains(self.temp_dir))

    def _protect_vital_folders(self) -> None:
        for role, path in self.folder.file_system.vital_folders().items():
            if self.folder.contains(Location(self.folder.file_system, path, path)):
                raise OptionError(
                    f"-ow would clear {self.folder}, which is or holds {role}; choose another -o"
                )

    def _protect_reads(self, doomed: set[str]) -> None:
        for name, read in self.reads.within[self.folder].items():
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
            if entry.location.list() if entry.is_dir else checked_name(entry.location.name) != SUCCESS:
                action = "-ow would delete" if self.overwrite else "the result would replace"
                raise OptionError(
                    f"{action} {entry.location}, but {self.folder} shows no earlier run of this command; "
                    "choose another -o, or remove what is there yourself"
                )


def guarded_files(targets: Sequence[Location], reads: Reads) -> AbstractContextManager[list[BinaryIO]]:
    """`publish_files`, unless one of them would replace what is read."""
    for target in targets:
        if reads.within[target] and (found := target.stat()) and not (found.is_dir or found.is_stream):
            raise OptionError(f"the output {target} is also read by this command; choose another name")
    return publish_files(targets)


def protect_other_job(folder: Location, command: str) -> None:
    """The jobs share some file names, so one would otherwise take the other's result for its own."""
    found = folder.stat()
    try:
        manifest = read_manifest(folder) if found and found.is_dir else None
    except InputError:
        return  # A damaged manifest is about to be replaced.
    if manifest and manifest.command != command:
        raise OptionError(
            f"{folder} holds a result of {manifest.command}, which {command} would destroy; choose "
            "another -o, or remove it yourself"
        )


def protect_run(folder: Location, target: Location) -> None:
    """Refuses an output that is, or lies in, one of a run's artifacts, or has the name of one."""
    manifest = read_manifest(folder)
    own = COOCCUR_RUN if manifest and manifest.command == "cooccur" else VECTOR_RUN
    for name in {target.name, *(entry.location.name for entry in folder.list())}:
        if own.includes(checked_name(name)) and (folder / name).contains(target):
            raise OptionError(
                f"the output {target} would be part of the run {folder}, which is also read by this "
                "command; choose another name"
            )


def protect_stranger(target: Location, key_class: str, value_class: str) -> None:
    """Refuses to replace what only shares its name with a command's SequenceFile of these classes."""
    found = target.stat()
    if found and _classes(found) != (key_class, value_class):
        raise OptionError(
            f"the result would replace {target}, which this command did not write; "
            "choose another -o, or remove it yourself"
        )


def protect_data(target: Location) -> None:
    """Refuses to replace a SequenceFile, or a manifest, by a dump."""
    found = target.stat()
    if not found or found.is_dir or found.is_stream or not found.size:
        return
    if target.name == MANIFEST or signature(target.read_range(0, min(found.size, 64))) == "sequencefile":
        what = "the record of a run" if target.name == MANIFEST else "a SequenceFile"
        raise OptionError(f"the dump would replace {target}, which is {what}; choose another -o")


def _classes(entry: Entry) -> tuple[str, str] | None:
    from seq2sparse.formats.sequencefile.header import read_header

    if entry.is_dir or entry.is_stream:
        return None
    with entry.location.open() as stream:
        try:
            header = read_header(stream, str(entry.location))
        except InputError:
            return None
    return header.key_class, header.value_class
