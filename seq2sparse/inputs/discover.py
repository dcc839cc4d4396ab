"""From the paths that the user gave to a corpus: its files, in order, and how to read each.

Only one file of each kind is opened here, so that 100,000 of them are no slower than their listing.
The task that reads a file checks the rest. Nothing here imports NumPy or Arrow.
"""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Literal

from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import TOKENS
from seq2sparse.formats.input_formats import BINARY_KINDS, PLAIN_KINDS
from seq2sparse.formats.signatures import holds_tokens, kind_by_name, signature
from seq2sparse.inputs.listing import SPOOL, Found, Listing, is_spooled
from seq2sparse.inputs.opening import InputFile, mixed_kinds, read_head
from seq2sparse.options.reading import InputOptions
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.streams import reporting

_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


@dataclass(frozen=True)
class Corpus:
    files: Sequence[InputFile]
    options: InputOptions
    skipped: int
    tokenized: bool
    """Whether the values are StringTuples, as in an earlier run's tokenized-documents."""

    @property
    def kind(self) -> str:
        """One of INPUT_FORMATS; or several, such as "csv, jsonl", if the inputs differ."""
        return ", ".join(dict.fromkeys(file.kind for file in self.files))

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def discover(
    entries: Sequence[Entry],
    options: InputOptions,
    *,
    admits: Callable[[Entry], bool] = lambda _: True,
    plain_text: Literal["files", "lines"] = "files",
) -> Corpus:
    """`plain_text` says what a document of a text file is.

    `admits` is asked about each file and folder, and turns away the results of earlier runs.
    """
    listing = Listing(entries, admits)
    usual = [(entry, [file for file in found if not file.underscored]) for entry, found in listing.by_input]
    classified = _classify(usual, options, plain_text)
    # Hadoop's jobs leave _logs and _temporary beside their parts, but among texts _intro.txt is one more.
    if usual != listing.by_input and (not classified or _has_text(classified)):
        everything = _classify(listing.by_input, options, plain_text)
        classified = everything if _has_text(everything) else classified
    listed = [file.entry.location for _, found in listing.by_input for file in found]
    files = [classified[location] for location in listed if location in classified]
    skipped = listing.skipped + len(listed) - len(files)
    if not files:
        raise _nothing_to_read(entries, skipped)
    names_fields = options.key_field or options.text_fields != InputOptions().text_fields
    if names_fields and all(file.kind in PLAIN_KINDS for file in files):
        raise InputError(
            f"--textField and --keyField are for tables, but {files[0]} is read as plain text; "
            "give --inputFormat"
        )
    return Corpus(files, options, skipped, _is_tokenized(files))


def spool(stream: BinaryIO, scratch: Location, name: str) -> Entry:
    """Copies standard input or a pipe to where every worker can read it. Keys and messages call it `name`."""
    folder = scratch / SPOOL
    folder.mkdirs()
    copy = folder / str(len(folder.list())) / name.rpartition("/")[2]
    with copy.create() as target, reporting("read", name):
        shutil.copyfileobj(stream, target)
    entry = Location(copy.file_system, copy.path, name).stat()
    assert entry
    return entry


def _classify(
    by_input: list[tuple[Entry, list[Found]]], options: InputOptions, plain_text: str
) -> dict[Location, InputFile]:
    """Each folder has one kind. Files that were named one by one are judged together."""
    groups: dict[Location | None, list[Found]] = {}
    for entry, found in by_input:
        apart = entry.is_dir or is_spooled(entry.location)
        groups.setdefault(entry.location if apart else None, []).extend(found)
    classified: dict[Location, InputFile] = {}
    for root, found in groups.items():
        files = _with_kinds(found, options, _stream_kind(root) if root and is_spooled(root) else plain_text)
        examples = {file.kind: file for file in reversed(files)}
        # Tables may be named side by side, but a README that a glob caught is not a document.
        if len(examples) > 1 and (root or plain_text in examples):
            one = examples.pop(plain_text, None) or examples.popitem()[1]
            other = examples.popitem()[1]
            raise mixed_kinds(other, other.kind, one, one.kind)
        classified |= {file.location: file for file in files}
    return classified


def _stream_kind(copy: Location) -> str:
    """A stream has no extension to go by, and JSON read as lines would silently give terms like "id"."""
    return "jsonl" if _JSON_OBJECT.match(read_head(copy)) else "lines"


def _has_text(classified: dict[Location, InputFile]) -> bool:
    return any(file.kind in PLAIN_KINDS for file in classified.values())


def _with_kinds(found: list[Found], options: InputOptions, plain_text: str) -> list[InputFile]:
    named = [kind_by_name(file.entry.location.name) for file in found]
    examples: dict[str | None, Entry] = {}
    for name_kind, file in zip(named, found, strict=True):
        if name_kind not in examples or (file.entry.size and not examples[name_kind].size):
            examples[name_kind] = file.entry
    kinds = {
        name_kind: _kind(example.location, options.input_format, name_kind or plain_text)
        for name_kind, example in examples.items()
    }
    return [
        InputFile(
            entry.location, entry.size, entry.modified, key, kinds[name_kind], examples[name_kind].location
        )
        for name_kind, (entry, key, _) in zip(named, found, strict=True)
    ]


def _kind(location: Location, chosen: str | None, by_name: str) -> str:
    found = signature(read_head(location))
    return found if found in BINARY_KINDS and chosen not in BINARY_KINDS else chosen or by_name


def _is_tokenized(files: Sequence[InputFile]) -> bool:
    first = next((file for file in files if file.kind == "sequencefile"), None)
    if first is None:
        return False
    tokenized = holds_tokens(read_head(first.like))
    if tokenized and (other := next((file for file in files if file.kind != first.kind), None)):
        raise InputError(f"{first} holds tokens and {other} text; vectorize them in separate runs")
    return tokenized


def _nothing_to_read(entries: Sequence[Entry], skipped: int) -> InputError:
    where = ", ".join(str(entry.location) for entry in entries[:3]) or "the input"
    if not skipped:
        return InputError(f"there are no files in {where}; check -i")
    return InputError(
        f"there are no files to read in {where}, only {skipped:,} that are hidden or a run's results; "
        f"check -i (to reuse a run's tokens, name its {TOKENS})"
    )
