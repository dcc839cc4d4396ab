"""Runs the local engine's followers in threads, so that output reaches the disk while more is computed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import Any, Self

from seq2sparse.background import in_background
from seq2sparse.engines.base import Follower

# Closing a file on HDFS often idles for 0.4 s, in which others can be written.
_THREADS = 8
_STOP_SECONDS = 1.0


class Following:
    def __init__(
        self, followers: Sequence[Follower], items: Sequence[Future[Any]], on_done: Callable[[], None]
    ) -> None:
        self._items, self._on_done = items, on_done
        self._waiting = deque(enumerate(followers))
        self._results: list[Any] = [None] * len(followers)
        self._stop: Future[None] = Future()
        self.threads: list[Future[None]] = []

    def __enter__(self) -> Self:
        self.threads += [in_background(self._serve) for _ in range(min(len(self._waiting), _THREADS))]
        return self

    def __exit__(self, *_: object) -> None:
        """After a failure, no follower may go on writing while its folder is removed."""
        self._stop.set_result(None)
        wait(self.threads, _STOP_SECONDS)

    @property
    def has_failed(self) -> bool:
        return any(thread.done() and thread.exception() for thread in self.threads)

    def results(self) -> list[Any]:
        """Once all the followers have ended, or one has failed."""
        for thread in self.threads:
            if thread.done():
                thread.result()
        return self._results

    def _serve(self) -> None:
        while not self._stop.done():
            try:
                number, follower = self._waiting.popleft()
            except IndexError:
                return
            self._results[number] = follower.task(self._as_they_come(follower.items))
            self._on_done()

    def _as_they_come(self, numbers: Sequence[int]) -> Iterator[Any]:
        for number in numbers:
            wait([self._items[number], self._stop], return_when=FIRST_COMPLETED)
            if self._stop.done():
                raise CancelledError
            yield self._items[number].result()
