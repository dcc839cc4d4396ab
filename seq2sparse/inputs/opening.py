"""Opening an input file so that damage, or a change while it is read, cannot pass unnoticed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from seq2sparse.errors import InputError, Seq2SparseError
from seq2sparse.formats.checksums import verified
from seq2sparse.formats.classes import MAGIC
from seq2sparse.formats.signatures import BINARY_KINDS, SIGNATURE_BYTES, signature
from seq2sparse.inputs.discover import InputFile
from seq2sparse.inputs.kinds import DESCRIPTIONS, check_text_file, mixed_kinds


@contextmanager
def open_input(file: InputFile) -> Iterator[BinaryIO]:
    """The file at its start, checked against its kind, its `.crc`, and its size and time when listed."""
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(file.location.open())
            if file.location.is_local:
                crc = file.location.parent / f".{file.location.name}.crc"
                if crc.stat():
                    stream = stack.enter_context(verified(stream, stack.enter_context(crc.open()), str(file)))
            _check_kind(file, stream.read(SIGNATURE_BYTES))
            stream.seek(0)
            yield stream
    except Seq2SparseError:
        _check_unchanged(file)  # if it has changed, that is the cause
        raise
    _check_unchanged(file)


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


def _check_unchanged(file: InputFile) -> None:
    now = file.location.stat()
    if now is None or (now.size, now.modified) != (file.size, file.modified):
        what = "vanished" if now is None else "changed"
        raise InputError(
            f"{file} {what} during the run; run again when nothing is writing to the input"
        ) from None
