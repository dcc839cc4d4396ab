"""Runs tasks on this machine: in the calling process, and in one more process for each further worker.

The workers are fresh interpreters. A fork would copy Arrow's threads and open HDFS connections, and
multiprocessing's spawn would run the caller's script again unless it had a `__main__` guard.
"""

import contextlib
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

from seq2sparse.engines.base import Consumer, Item, Outcome
from seq2sparse.engines.consumers import ConsumerThreads
from seq2sparse.errors import WorkerError

_START = "import sys; sys.path[:] = sys.argv[2:]; from seq2sparse.engines.worker import serve; serve({})"

_Call = tuple[Callable[[Any], Any], Any, Future[Any]]


class LocalEngine:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._processes: list[subprocess.Popen[bytes]] = []
        self._waiting: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        # Children inherit the mask. Ctrl-C reaches the whole group, and is for this process to handle.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for _ in range(self._workers - 1):
                self._start_worker()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            self._waiting.put(None)
        for process in self._processes:
            process.communicate()

    def map(
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        on_done: Callable[[], None],
        consumers: Sequence[Consumer] = (),
    ) -> tuple[list[Outcome], list[Any]]:
        futures: list[Future[Any]] = [Future() for _ in items]
        threads = ConsumerThreads(consumers, futures)
        for future in futures + threads.futures:
            future.add_done_callback(lambda _: on_done())
        for item, future in zip(items, futures, strict=True):
            self._waiting.put((task, item, future))
        try:
            threads.start()
            while not (self._failure or threads.failure) and (call := self._take()):
                _, item, future = call
                future.set_result(task(item))
            if not (self._failure or threads.failure):
                wait(futures + threads.futures, return_when=FIRST_EXCEPTION)
            if failure := self._failure or threads.failure:
                raise failure
        finally:
            threads.stop()
        return [future.result() for future in futures], [future.result() for future in threads.futures]

    def _take(self) -> _Call | None:
        with contextlib.suppress(queue.Empty):
            return self._waiting.get_nowait()
        return None

    def _start_worker(self) -> None:
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START.format(theirs.fileno()), "seq2sparse-worker", *sys.path],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )
        self._processes.append(process)
        threading.Thread(target=self._feed, args=(process, ours), daemon=True).start()

    def _feed(self, process: subprocess.Popen[bytes], connection: Connection) -> None:
        """Hands tasks to one worker until the engine closes or something fails."""
        future = None
        try:
            with connection:
                connection.recv()
                while call := self._waiting.get():
                    task, item, future = call
                    connection.send((task, item))
                    result, failure = connection.recv()
                    if failure:
                        break
                    future.set_result(result)
                else:
                    return
        except (EOFError, OSError):
            failure = _death_of(process)
        except Exception as error:
            failure = error
        self._failure = self._failure or failure
        if future:
            future.set_exception(failure)


def _death_of(process: subprocess.Popen[bytes]) -> WorkerError:
    code = process.wait()
    how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
    return WorkerError(
        f"worker process {process.pid} {how}: if the machine ran out of memory, lower --memory or --workers"
    )
