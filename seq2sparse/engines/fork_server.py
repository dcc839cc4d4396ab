"""The process that loads the libraries once, and then forks the local engine's workers.

It is a fresh interpreter. A fork of the driver would copy Arrow's threads and open HDFS connections, and
multiprocessing's own fork server would run the caller's script again unless it had a `__main__` guard.
"""

import gc
import multiprocessing
import os
import signal
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait

from seq2sparse.engines.system_limits import memory_limit
from seq2sparse.engines.tuning import tune_process
from seq2sparse.engines.worker import outcome, serve
from seq2sparse.errors import WorkerError

_FORKING = multiprocessing.get_context("fork")


def main(control_fd: int) -> None:
    """Runs until the driver sends a second message, or ends. If it fails first, it sends the reason."""
    with Connection(control_fd) as control, suppress(EOFError, ConnectionError):
        _, failure = outcome(lambda: _run_workers(control, *control.recv()))
        if failure:
            control.send(failure)
    os._exit(0)  # The driver waits for this, and unloading the libraries takes time.


def _run_workers(control: Connection, descriptors: list[int], modules: list[str]) -> None:
    tune_process()
    for module in modules:
        import_module(module)
    gc.freeze()  # A search for garbage would write to the pages that the workers share.
    # Until now the driver's SIGTERM ends this process at once. From now on it has workers to wait for.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it were ignored, no exit code could be read.
    connections: list[Connection] = list(map(Connection, descriptors))
    workers = {}
    try:
        while connections:
            with connections.pop() as own:
                worker = _FORKING.Process(target=serve, args=(own, [control, *connections]))
                worker.start()
            workers[worker.sentinel] = worker
        ended = wait([control, *workers])
    finally:
        # One that is ending already keeps its own exit code.
        for worker in workers.values():
            worker.kill()
        for worker in workers.values():
            worker.join()
    for worker in workers.values():
        if worker.sentinel in ended:
            raise death_of(worker.pid, worker.exitcode)


def death_of(pid: int | None, code: int | None) -> WorkerError:
    assert code is not None
    names = {number.value: number.name for number in signal.Signals}
    how = f"was killed by {names.get(-code, f'signal {-code}')}" if code < 0 else f"exited with status {code}"
    advice = (
        f"the system limits each process to {limit}; raise that limit, or lower --memory"
        if (limit := memory_limit())
        else "if the machine ran out of memory, lower --memory or --workers"
    )
    return WorkerError(f"worker process {pid} {how}: {advice}")
