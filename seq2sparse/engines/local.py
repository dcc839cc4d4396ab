"""Runs tasks on this machine: in the calling process, and in one more process for each further worker."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from multiprocessing.connection import Connection
from typing import Any, Self

from seq2sparse.engines.base import Consumer, Item, Outcome
from seq2sparse.engines.consumers import ConsumerThreads
from seq2sparse.engines.processes import WorkerProcesses
from seq2sparse.engines.system_limits import limit_behind

_Call = tuple[Callable[[Any], Any], Any, Future[Any]]


class LocalEngine:
    def __init__(self, workers: int, modules: Sequence[str] = ()) -> None:
        """`modules` are those that the tasks need. They are imported once for all workers."""
        self._workers, self._modules, self._processes = workers, modules, WorkerProcesses()
        self._waiting: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        try:
            if self._workers > 1:
                threading.Thread(target=self._start_workers, daemon=True).start()
        except BaseException as error:
            self.__exit__(None, error)
            raise
        return self

    def __exit__(self, _kind: object, error: BaseException | None, *_: object) -> None:
        self._processes.stop()
        for _worker in range(self._workers - 1):
            self._waiting.put(None)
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

    def _start_workers(self) -> None:
        try:
            for connection in self._processes.start(self._workers - 1, self._modules):
                threading.Thread(target=self._feed, args=[connection], daemon=True).start()
        except Exception as error:
            self._failure = self._failure or error

    def _feed(self, worker: Connection) -> None:
        """Hands one worker its tasks, until the engine closes or something fails."""
        future = None
        with worker:
            try:
                _, failure = worker.recv()
                while not failure and (call := self._waiting.get()):
                    task, item, future = call
                    worker.send((task, item))
                    result, failure = worker.recv()
                    if not failure:
                        future.set_result(result)
                        future = None
            except (EOFError, OSError):
                worker.close()  # If the worker lives after all, this ends it.
                failure = self._processes.failure()
            except Exception as error:
                failure = error
            # Before the connection closes, since that ends the other workers too.
            self._failure = self._failure or failure
        if future:
            future.set_exception(failure)
