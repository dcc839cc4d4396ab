"""Tasks for the engines' tests, in a module that workers can import."""

import multiprocessing
import os
import time

from seq2sparse.errors import InputError


def meet(folder, processes, item):
    """Waits until that many processes have taken a task."""
    (folder / str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < processes and time.monotonic() < deadline:
        time.sleep(0.01)
    return item, os.getpid()


def fail_in_worker(folder, parent, signal_number, item):
    meet(folder, 2, item)
    if os.getpid() != parent:
        if signal_number:
            os.kill(os.getpid(), signal_number)
        raise InputError("bad record")


def choose_start_method(folder, parent, item):
    meet(folder, 2, item)
    if os.getpid() != parent:
        multiprocessing.set_start_method("spawn")
    return item


class Unreadable:
    def __init__(self, folder, item):
        meet(folder, 2, item)

    def __reduce__(self):
        return open, ("/no/such/file",)
