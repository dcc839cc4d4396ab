"""Runs the local engine's consumers in threads, so that output reaches the disk while more is computed."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, wait
from typing import Any

from seq2sparse.engines.base import Consumer

# Closing a file on HDFS often idles for 0.4 s, in which others can be written.
_THREADS = 8
_POLL_SECONDS, _STOP_SECONDS = 0.05, 1.0


class ConsumerThreads:
    def __init__(self, consumers: Sequence[Consumer], items: Sequence[Future[Any]]) -> None:
        self.futures: list[Future[Any]] = [Future() for _ in consumers]
        self.failure: Exception | None = None
        self._items, self._is_stopped = items, False
        self._waiting: queue.SimpleQueue[tuple[Consumer, Future[Any]] | None] = queue.SimpleQueue()
        for call in [*zip(consumers, self.futures, strict=True), *[None] * _THREADS]:
            self._waiting.put(call)

    def start(self) -> None:
        for _ in self.futures[:_THREADS]:
            threading.Thread(target=self._serve, daemon=True).start()

    def stop(self) -> None:
        """After a failure or a signal, no consumer may go on writing while its folder is removed."""
        self._is_stopped = True
        wait([future for future in self.futures if not future.cancel()], _STOP_SECONDS)

    def _serve(self) -> None:
        for consumer, future in iter(self._waiting.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(consumer.task(map(self._result, consumer.items)))
                except Exception as error:
                    self.failure = self.failure or error
                    future.set_exception(error)

    def _result(self, number: int) -> Any:
        while not self._is_stopped:
            if wait([self._items[number]], _POLL_SECONDS).done:
                return self._items[number].result()
        raise CancelledError
