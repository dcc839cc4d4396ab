"""Tidying up, which must not hold back the message about a dead server."""

from collections.abc import Callable
from concurrent.futures import Future, wait

from seq2sparse.storage.filesystem import FileSystem
from seq2sparse.storage.location import Location
from seq2sparse.timeouts import in_background

REMOTE_SECONDS = 3.0
_overdue: dict[FileSystem, Future[object]] = {}


def in_time(place: Location, action: Callable[[], object]) -> bool:
    """Starts an action at `place`, and says whether it succeeded within the wait.

    While a server owes the answer to one action, no other is waited for, so the waits do not add up.
    """
    if place.is_local:
        action()
        return True
    earlier, outcome = _overdue.get(place.file_system), in_background(action)
    if (earlier is None or earlier.done()) and wait([outcome], REMOTE_SECONDS).not_done:
        _overdue[place.file_system] = outcome
    return outcome.done() and outcome.exception() is None


def tidy(place: Location, action: Callable[[], object]) -> None:
    """Does it again if Ctrl-C comes in the middle, so that even then nothing is left."""
    try:
        in_time(place, action)
    except KeyboardInterrupt:
        in_time(place, action)
        raise
