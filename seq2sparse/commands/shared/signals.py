"""Ctrl-C, SIGTERM and SIGHUP unwind the program, which ends the workers and removes the scratch files."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from seq2sparse.commands.shared.streams import discard_output

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_REPEAT_SECONDS = 0.1


class _Stopped(KeyboardInterrupt):
    """If a plain KeyboardInterrupt has passed through exec(), Python ends by SIGINT, whatever we ask."""


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """After a signal the block ends in SystemExit(128 + its number), whatever a library made of that."""
    exit_code = 0
    # Under nohup, one is ignored already.
    numbers = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _frame: object) -> None:
        nonlocal exit_code
        exit_code = 128 + number
        _ignore(*numbers)  # No second signal may cut the tidying short.
        discard_output()
        # An exception is lost if it is raised in a destructor, or in C code that clears errors.
        sys.unraisablehook = lambda _: None
        signal.signal(signal.SIGALRM, insist)
        signal.setitimer(signal.ITIMER_REAL, _REPEAT_SECONDS, _REPEAT_SECONDS)
        raise _Stopped

    def insist(_number: int, _frame: object) -> None:
        if sys.exception() is None:
            raise _Stopped

    try:
        for number in numbers:
            signal.signal(number, stop)
        yield
    finally:
        _ignore(signal.SIGALRM, *numbers)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if exit_code:
            sys.exit(exit_code)


def _ignore(*numbers: int) -> None:
    """With a handler, since Python complains of a signal that arrived just before SIG_IGN was set."""
    for number in numbers:
        signal.signal(number, lambda *_: None)
