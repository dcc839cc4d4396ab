"""Streams a file to a DataNode over HTTP."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from seq2sparse.storage.filesystem import Sink
from seq2sparse.storage.hdfs.transport import PassingError

_POLL_SECONDS = 0.05


class Upload(Sink):
    """`requests` pulls a body from an iterator, so a thread sends what the caller pushes."""

    def __init__(self, send: Callable[[Iterable[bytes]], None]) -> None:
        self._chunks: queue.Queue[bytes | None] = queue.Queue(maxsize=1)
        self._abandoned = False
        self._failure: Exception | None = None
        self._begun = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[send], daemon=True)
        self._thread.start()
        # No byte is given away before the DataNode is connected, so a failure up to here can be retried.
        self._begun.wait()
        self._raise_failure()

    def _run(self, send: Callable[[Iterable[bytes]], None]) -> None:
        try:
            send(self._body())
        except Exception as error:
            self._failure = error
        self._begun.set()

    def _body(self) -> Iterator[bytes]:
        self._begun.set()
        while (chunk := self._chunks.get()) is not None and not self._abandoned:
            yield chunk

    def _offer(self, chunk: bytes | None) -> None:
        while self._thread.is_alive():
            with suppress(queue.Full):
                return self._chunks.put(chunk, timeout=_POLL_SECONDS)
        self._raise_failure()
        raise PassingError("the DataNode ended the write early")

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def write(self, data: memoryview) -> None:
        self._offer(bytes(data))

    def finish(self) -> None:
        self._offer(None)
        self._thread.join()
        self._raise_failure()

    def abandon(self) -> None:
        self._abandoned = True
        with suppress(queue.Full):
            self._chunks.put_nowait(None)
