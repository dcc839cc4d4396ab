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
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

from seq2sparse.engines.base import Consumer, Item, Outcome
from seq2sparse.engines.consumers import ConsumerThreads
from seq2sparse.engines.system_limits import limit_behind, memory_limit
from seq2sparse.errors import WorkerError

_START = "import sys; sys.path[:] = sys.argv[2:]; from seq2sparse.engines.worker import serve; serve({})"

_Call = tuple[Callable[[Any], Any], Any, Future[Any]]


class LocalEngine:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._processes: list[subprocess.Popen[bytes]] = []
        self._waiting: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._failure: BaseException | None = None
        self._starting, self._is_closed = threading.Lock(), False

    def __enter__(self) -> Self:
        try:
            for _ in range(self._workers - 1):
                threading.Thread(target=self._feed, daemon=True).start()
        except BaseException as error:
            self.__exit__(None, error)
            raise
        return self

    def __exit__(self, _kind: object, error: BaseException | None, *_: object) -> None:
        with self._starting:
            self._is_closed = True
        for process in self._processes:
            process.kill()
            self._waiting.put(None)
        for process in self._processes:
            process.communicate()
        if isinstance(error, Exception) and (limit := limit_behind(error)) and limit is not error:
            raise limit from error

    def map(
        self,
        task: Callable[[Item], Outcome],
        items: Iterable[Item],
        on_done: Callable[[], None],
        consumers: Sequence[Consumer] = (),
    ) -> tuple[list[Outcome], list[Any]]:
        futures: list[Future[Any]] = []
        for item in items:
            futures.append(Future())
            futures[-1].add_done_callback(lambda _: on_done())
            self._waiting.put((task, item, futures[-1]))
            if self._failure:
                raise self._failure
        threads = ConsumerThreads(consumers, futures)
        for future in threads.futures:
            future.add_done_callback(lambda _: on_done())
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

    def _start_worker(self, connection: Connection) -> subprocess.Popen[bytes] | None:
        """Never in the main thread, where Ctrl-C could come between the start and the note of it."""
        # The child inherits the mask. Ctrl-C reaches the whole group, and is for this process to handle.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with self._starting, connection:
            if self._is_closed:
                return None
            code = _START.format(connection.fileno())
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", code, "seq2sparse-worker", *sys.path],
                stdin=subprocess.PIPE,
                pass_fds=[connection.fileno()],
            )
            self._processes.append(process)
            return process

    def _feed(self) -> None:
        """Starts one worker, and hands it tasks until the engine closes or something fails."""
        process = future = None
        try:
            ours, theirs = Pipe()
            with ours:
                if not (process := self._start_worker(theirs)):
                    return
                _, failure = ours.recv()
                while not failure and (call := self._waiting.get()):
                    task, item, future = call
                    ours.send((task, item))
                    result, failure = ours.recv()
                    if not failure:
                        future.set_result(result)
                        future = None
        except (EOFError, OSError) as error:
            failure = _death_of(process) if process else error
        except Exception as error:
            failure = error
        self._failure = self._failure or failure
        if future:
            future.set_exception(failure)


def _death_of(process: subprocess.Popen[bytes]) -> WorkerError:
    code = process.wait()
    names = {number.value: number.name for number in signal.Signals}
    how = f"was killed by {names.get(-code, f'signal {-code}')}" if code < 0 else f"exited with status {code}"
    advice = (
        f"the system limits each process to {limit}; raise that limit, or lower --memory"
        if (limit := memory_limit())
        else "if the machine ran out of memory, lower --memory or --workers"
    )
    return WorkerError(f"worker process {process.pid} {how}: {advice}")
