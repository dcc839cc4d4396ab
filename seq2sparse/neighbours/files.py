"""Finding the files that Hadoop would read, and reading their records."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seq2sparse.errors import InputError, OptionError
from seq2sparse.formats.sequencefile import Header, read_header
from seq2sparse.inputs.discover import InputFile
from seq2sparse.inputs.opening import open_input
from seq2sparse.inputs.records import Batch, header_and_batches
from seq2sparse.storage.location import Entry, Location, walk


def find_files(entries: Sequence[Entry], outputs: Sequence[Location] = ()) -> list[InputFile]:
    """The files in order, taken for SequenceFiles. A file's key is its path below the folder that was named.

    Names that begin with _ or . are left out, unless one is named alone. So are `outputs` inside a folder.
    """
    written = {output.resolved() for output in outputs}

    def is_input(entry: Entry) -> bool:
        return not is_hidden(entry) and not (written and entry.location.resolved() in written)

    files: dict[Location, InputFile] = {}
    for root in entries:
        if len(entries) > 1 and is_hidden(root):
            continue
        for entry in walk(root.location, is_input) if root.is_dir else [root]:
            location = entry.location
            if entry.is_stream:
                raise InputError(f"{location} is a pipe or a device; save it as a file first")
            key = location.relative_to(root.location) if root.is_dir else location.name
            files.setdefault(
                location, InputFile(location, entry.size, entry.modified, key, "sequencefile", location)
            )
    if not files:
        raise InputError(f"there are no files to read in {entries[0].location}; check the path")
    return list(files.values())


def is_hidden(entry: Entry) -> bool:
    return entry.location.name.startswith(("_", "."))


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


def _classes(entry: Entry) -> tuple[str, str] | None:
    if entry.is_dir or entry.is_stream:
        return None
    with entry.location.open() as stream:
        try:
            header = read_header(stream, str(entry.location))
        except InputError:
            return None
    return header.key_class, header.value_class
