"""Opening an input file so that damage, or a change while it is read, cannot pass unnoticed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from seq2sparse.errors import InputError
from seq2sparse.formats.checksums import verified
from seq2sparse.formats.classes import MAGIC
from seq2sparse.formats.signatures import BINARY_KINDS, SIGNATURE_BYTES, signature
from seq2sparse.inputs.changes import unchanged
from seq2sparse.inputs.discover import InputFile
from seq2sparse.inputs.kinds import DESCRIPTIONS, check_text_file, mixed_kinds
from seq2sparse.storage.location import Location


@contextmanager
def open_input(file: InputFile) -> Iterator[BinaryIO]:
    """The file at its start, checked against its kind, its `.crc`, and its size and time when listed."""
    with unchanged([file]), open_verified(file.location) as stream:
        _check_kind(file, stream.read(SIGNATURE_BYTES))
        stream.seek(0)
        yield stream


@contextmanager
def open_verified(file: Location) -> Iterator[BinaryIO]:
    """As Hadoop opens a file: checked against the `.crc` that may lie beside it on a local disk."""
    crc = file.parent / f".{file.name}.crc"
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if file.is_local and crc.stat():
            stream = stack.enter_context(verified(stream, stack.enter_context(crc.open()), str(file)))
        yield stream


def _check_kind(file: InputFile, head: bytes) -> None:
    found = signature(head)
    if found in BINARY_KINDS:
        if found != file.kind and file.like != file.location:
            raise mixed_kinds(file.like, file.kind, file, found)
    elif file.kind not in BINARY_KINDS:
        check_text_file(file.location, head)
    elif not head:
        raise InputError(
            f"{file} has no bytes, so it is not {DESCRIPTIONS[file.kind]}; copy it again, or remove it"
        )
    elif file.like != file.location and not MAGIC.startswith(head):
        raise mixed_kinds(file.like, file.kind, file, "files")
