"""An input file, and opening it so that a wrong kind, damage or a change cannot pass unnoticed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from seq2sparse.errors import InputError
from seq2sparse.formats.input_formats import BINARY_KINDS, INPUT_FORMATS
from seq2sparse.formats.signatures import COMPRESSED, HEAD_BYTES, SIGNATURE_BYTES, extension_of, signature
from seq2sparse.formats.writables.classes import MAGIC
from seq2sparse.storage.changes import unchanged
from seq2sparse.storage.location import Location

# Read as text, most of these would fail with advice about charsets, and a tar would pass for a document.
_UNREADABLE = {"zip", "tar", "tgz", "xz", "7z", "xls", "xlsx", "docx", "pdf"}


class InputFile(NamedTuple):
    location: Location
    size: int
    modified: float
    key: str
    """The key of a text file, and the stem of numbered keys."""
    kind: str
    like: Location
    """The file whose first bytes decided the kind."""

    def __str__(self) -> str:
        return str(self.location)


def read_head(location: Location) -> bytes:
    """Enough of a file for `formats.signatures`."""
    with location.open() as stream:
        return stream.read(HEAD_BYTES)


@contextmanager
def open_input(file: InputFile) -> Iterator[BinaryIO]:
    """The file at its start, checked against its kind, its `.crc`, and its size and time when listed."""
    from seq2sparse.storage.checksums import open_verified  # It needs NumPy, and discovery must not.

    with unchanged([file]), open_verified(file.location) as stream:
        _check_kind(file, stream.read(SIGNATURE_BYTES))
        stream.seek(0)
        yield stream


def _check_kind(file: InputFile, head: bytes) -> None:
    found, name = signature(head), file.location.name.lower()
    if found in BINARY_KINDS:
        if found != file.kind and file.like != file.location:
            raise mixed_kinds(file.like, file.kind, file, found)
    elif file.kind in BINARY_KINDS:
        if not head:
            expected = INPUT_FORMATS[file.kind].description
            raise InputError(f"{file} has no bytes, so it is not {expected}; copy it again, or remove it")
        if file.like != file.location and not MAGIC.startswith(head):
            raise mixed_kinds(file.like, file.kind, file, "files")
    elif (extension := extension_of(name)) in _UNREADABLE:
        raise InputError(f"{file}: .{extension} files are not read; unpack it, or save it as text or CSV")
    elif len(head) < SIGNATURE_BYTES and not found and name.endswith(COMPRESSED):
        raise InputError(f"{file} is cut short at offset {len(head)}; copy it again")


def mixed_kinds(one: object, one_kind: str, other: object, other_kind: str) -> InputError:
    both_text = one_kind not in BINARY_KINDS and other_kind not in BINARY_KINDS
    return InputError(
        f"the input mixes kinds: {one} is {INPUT_FORMATS[one_kind].description} "
        f"and {other} is {INPUT_FORMATS[other_kind].description}; "
        f"choose one kind with a glob{', or read all alike with --inputFormat' if both_text else ''}"
    )
