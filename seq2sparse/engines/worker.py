"""A worker process of the local engine: it runs the tasks that arrive on its connection."""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from seq2sparse.engines.system_limits import limit_behind


def serve(connection: Connection, others: list[Connection]) -> None:
    """`others` were inherited from the fork server. Left open, they would hide the end of their owners."""
    for other in others:
        other.close()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    multiprocessing.set_start_method(None, force=True)  # A user's analyzer may want to choose it.
    with suppress(EOFError, ConnectionError):
        connection.send(outcome(threading.Thread(target=_end_with_parent, daemon=True).start))
        while True:
            message = connection.recv_bytes()
            connection.send(outcome(partial(_run, message)))


def _run(message: bytes) -> object:
    task, item = pickle.loads(message)
    return task(item)


def outcome(call: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        # Its causes do not travel with an exception.
        failure = limit_behind(error) or error
        failure.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, failure


def _end_with_parent() -> None:
    """For a fork server that is killed, and so cannot end its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
