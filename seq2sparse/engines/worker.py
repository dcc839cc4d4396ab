"""A worker process of the local engine: it runs the tasks that arrive on its connection."""

import os
import pickle
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from seq2sparse.engines.system_limits import limit_behind
from seq2sparse.engines.tuning import tune_process


def serve(connection_fd: int) -> None:
    with Connection(connection_fd) as connection, suppress(EOFError, ConnectionError):
        connection.send(_outcome(_prepare))
        while True:
            message = connection.recv_bytes()
            connection.send(_outcome(partial(_run, message)))


def _prepare() -> None:
    tune_process()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Loaded before the worker says that it is ready, so that no task waits for the import.
    import pyarrow.compute  # noqa: F401


def _run(message: bytes) -> object:
    task, item = pickle.loads(message)
    return task(item)


def _outcome(call: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        # Its causes do not travel with an exception.
        failure = limit_behind(error) or error
        failure.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, failure


def _end_with_parent() -> None:
    """The parent holds our standard input open and never writes, so it closes however the parent ends."""
    os.read(0, 1)
    os._exit(1)
