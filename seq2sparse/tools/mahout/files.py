"""Finding the files that Hadoop would read, and reading their records."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seq2sparse.errors import InputError, OptionError
from seq2sparse.formats.file_names import MANIFEST, SUCCESS
from seq2sparse.formats.sequencefile.batches import Batch, header_and_batches
from seq2sparse.formats.sequencefile.reader import Header, read_header
from seq2sparse.formats.signatures import signature
from seq2sparse.inputs.opening import InputFile, open_input, read_head
from seq2sparse.storage.location import Entry, Location, walk
from seq2sparse.storage.publish.artifacts import checked_name
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.tools.mahout.settings import Settings

SPLIT_LIST = ".split-files"


class NamedFiles:
    """The files in `entries`, in order, taken for SequenceFiles. A key is a path below the named folder.

    Names that begin with _ or . are left out, unless one is named alone. So are `outputs`.
    """

    def __init__(self, entries: Sequence[Entry], outputs: Sequence[Location] = ()) -> None:
        self._outputs = outputs
        self.outputs_met: set[Location] = set()
        self.hidden: set[Location] = set()
        """What was left out for its name, apart from markers, checksums and working files."""
        self.named = [entry for entry in entries if not self._is_output(entry)]
        files: dict[Location, InputFile] = {}
        for root in self.named:
            if len(entries) == 1 or not self._is_hidden(root):
                for file in self._files_in(root):
                    files.setdefault(file.location, file)
        if not files:
            raise InputError(f"there are no files to read in {entries[0].location}; check the path")
        self.files = list(files.values())

    def _files_in(self, root: Entry) -> Iterator[InputFile]:
        for entry in walk(root.location, self._is_input) if root.is_dir else [root]:
            location = entry.location
            if entry.is_stream:
                raise InputError(f"{location} is a pipe or a device; save it as a file first")
            key = location.relative_to(root.location) if root.is_dir else location.name
            yield InputFile(location, entry.size, entry.modified, key, "sequencefile", location)

    def _is_input(self, entry: Entry) -> bool:
        return not self._is_hidden(entry) and not self._is_output(entry)

    def _is_output(self, entry: Entry) -> bool:
        holders = [output for output in self._outputs if output.contains(entry.location)]
        self.outputs_met.update(holders)
        return bool(holders)

    def _is_hidden(self, entry: Entry) -> bool:
        name = entry.location.name
        is_marker = (
            name in (SUCCESS, SPLIT_LIST) or name != checked_name(name) or name.startswith(WORK_PREFIX)
        )
        if is_hidden(name) and not is_marker:
            self.hidden.add(entry.location)
        return is_hidden(name)


def find_files(entries: Sequence[Entry]) -> list[InputFile]:
    return NamedFiles(entries).files


def find_inputs(paths: Sequence[str], settings: Settings, outputs: Sequence[Location]) -> NamedFiles:
    """Leaves out the outputs that a folder or a wildcard takes in. One that is asked for by name is read."""
    entries = settings.expand(paths)
    typed = [pattern for path in paths for pattern in settings.patterns(path)]
    return NamedFiles(entries, [output for output in outputs if not any(map(output.contains, typed))])


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


@contextmanager
def open_records(file: InputFile) -> Iterator[tuple[Header, Iterator[Batch]]]:
    with open_input(file) as stream:
        yield header_and_batches(stream, str(file))


def protect_stranger(target: Location, key_class: str, value_class: str) -> None:
    """Refuses to replace what only shares its name with a command's SequenceFile of these classes."""
    found = target.stat()
    if found and _classes(found) != (key_class, value_class):
        raise OptionError(
            f"the result would replace {target}, which this command did not write; "
            "choose another -o, or remove it yourself"
        )


def protect_data(target: Location) -> None:
    """Refuses to replace a SequenceFile, or a run's record, by a dump."""
    found = target.stat()
    if not found or found.is_dir or found.is_stream or not found.size:
        return
    if target.name == MANIFEST or signature(read_head(target)) == "sequencefile":
        what = "the record of a run" if target.name == MANIFEST else "a SequenceFile"
        raise OptionError(f"the dump would replace {target}, which is {what}; choose another -o")


def _classes(entry: Entry) -> tuple[str, str] | None:
    if entry.is_dir or entry.is_stream:
        return None
    with entry.location.open() as stream:
        try:
            header = read_header(stream, str(entry.location))
        except InputError:
            return None
    return header.key_class, header.value_class
