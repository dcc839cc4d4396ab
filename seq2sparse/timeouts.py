"""Calls that may block for long: how long to wait for them, and a thread that leaves Ctrl-C working."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from seq2sparse.errors import OptionError

T = TypeVar("T")


def in_background(call: Callable[[], T]) -> Future[T]:
    """Unlike a pool's threads, this one never holds up the end of the process."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def seconds_from(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise OptionError(f"{variable} is {text!r}; give a number of seconds above 0")
    return float(text)
