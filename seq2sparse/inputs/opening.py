"""Opening an input file so that damage, or a change while it is read, cannot pass unnoticed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from seq2sparse.errors import InputError
from seq2sparse.formats.signatures import BINARY_KINDS, SIGNATURE_BYTES, signature
from seq2sparse.formats.writables.classes import MAGIC
from seq2sparse.inputs.discover import InputFile
from seq2sparse.inputs.kinds import DESCRIPTIONS, check_text_file, mixed_kinds
from seq2sparse.storage.changes import unchanged
from seq2sparse.storage.checksums import open_verified


@contextmanager
def open_input(file: InputFile) -> Iterator[BinaryIO]:
    """The file at its start, checked against its kind, its `.crc`, and its size and time when listed."""
    with unchanged([file]), open_verified(file.location) as stream:
        _check_kind(file, stream.read(SIGNATURE_BYTES))
        stream.seek(0)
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
