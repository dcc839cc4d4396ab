"""The driver's handle on the fork server, and so on the worker processes."""

import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe

from seq2sparse.engines.fork_server import death_of

_START = "import sys; sys.path[:] = sys.argv[2:]; from seq2sparse.engines.fork_server import main; main({})"


class WorkerProcesses:
    _control: Connection

    def __init__(self) -> None:
        self._server: subprocess.Popen[bytes] | None = None
        self._lock, self._is_stopped = threading.Lock(), False
        self._failure: Exception | None = None

    def start(self, count: int, modules: Sequence[str]) -> list[Connection]:
        """A connection to each worker. All of them find `modules` imported.

        Never call it in the main thread, where Ctrl-C could come between the start and the note of it.
        """
        # The children inherit the mask. Ctrl-C reaches the whole group, and is for this process to handle.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with self._lock, ExitStack() as handed_over:
            if self._is_stopped:
                return []
            ours, theirs = zip(*(Pipe() for _ in range(1 + count)), strict=True)
            control, *descriptors = (handed_over.enter_context(end).fileno() for end in theirs)
            self._control = ours[0]
            self._control.send((descriptors, modules))
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-c", _START.format(control), "seq2sparse-worker", *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[control, *descriptors],
            )
            return list(ours[1:])

    def stop(self) -> None:
        """Returns once every process has ended."""
        with self._lock:
            self._is_stopped = True
        if not self._server:
            return
        self._server.terminate()
        with suppress(ConnectionError):
            self._control.send_bytes(b"")
        self._server.wait()
        with self._lock:
            self._control.close()

    def failure(self) -> Exception:
        """Why a worker's connection has closed. The server ends all workers once one has ended."""
        assert self._server
        with self._lock:
            if not self._failure:
                with suppress(EOFError, OSError):
                    self._failure = self._control.recv()
                code = self._server.wait()
                self._failure = self._failure or death_of(self._server.pid, code)
            return self._failure
