"""Noticing that a file changed, or vanished, while it was being read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from seq2sparse.errors import InputError, Seq2SparseError
from seq2sparse.storage.location import Location
from seq2sparse.storage.streams import is_outage


class Listed(Protocol):
    """A file as a listing found it."""

    @property
    def location(self) -> Location: ...
    @property
    def size(self) -> int: ...
    @property
    def modified(self) -> float: ...


@contextmanager
def unchanged(files: Iterable[Listed]) -> Iterator[None]:
    """Raises unless each file has the size and time that it was listed with when the block ends."""
    try:
        yield
    except Seq2SparseError as error:
        # If one has changed, that is the cause.
        _check(file for file in files if file.location.is_local or not is_outage(error))
        raise
    _check(files)


def _check(files: Iterable[Listed]) -> None:
    for file in files:
        now = file.location.stat()
        if now is None or (now.size, now.modified) != (file.size, file.modified):
            what = "vanished" if now is None else "changed"
            raise InputError(
                f"{file.location} {what} during the run; run again when nothing is writing to the input"
            ) from None
