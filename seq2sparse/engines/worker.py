"""A worker process of the local engine: it runs the tasks that arrive on its connection."""

import os
import threading
import traceback
from multiprocessing.connection import Connection

from seq2sparse.engines.tuning import tune_process


def serve(connection_fd: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()
    # Loaded before the worker says that it is ready, so that no task waits for the import.
    import pyarrow.compute  # noqa: F401

    connection = Connection(connection_fd)
    try:
        connection.send("ready")
        while True:
            task, item = connection.recv()
            try:
                result, failure = task(item), None
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                result, failure = None, error
            connection.send((result, failure))
    except (EOFError, ConnectionError):
        return


def _end_with_parent() -> None:
    """The parent holds our standard input open and never writes, so it closes however the parent ends."""
    os.read(0, 1)
    os._exit(1)
