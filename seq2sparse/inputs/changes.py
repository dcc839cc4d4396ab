"""Noticing that a file changed, or vanished, while it was being read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from seq2sparse.errors import InputError, Seq2SparseError
from seq2sparse.storage.location import Entry
from seq2sparse.storage.streams import is_outage

if TYPE_CHECKING:
    from seq2sparse.inputs.discover import InputFile


@contextmanager
def unchanged(files: Iterable["Entry | InputFile"]) -> Iterator[None]:
    """Raises unless each file has the size and time that it was listed with when the block ends."""
    try:
        yield
    except Seq2SparseError as error:
        # If one has changed, that is the cause.
        _check(file for file in files if file.location.is_local or not is_outage(error))
        raise
    _check(files)


def _check(files: Iterable["Entry | InputFile"]) -> None:
    for file in files:
        now = file.location.stat()
        if now is None or (now.size, now.modified) != (file.size, file.modified):
            what = "vanished" if now is None else "changed"
            raise InputError(
                f"{file.location} {what} during the run; run again when nothing is writing to the input"
            ) from None
