"""Progress on standard error: bars on a terminal, and a plain line for each stage in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from seq2sparse.engines.workspace import Progress, Silent

if TYPE_CHECKING:
    import rich.progress


# A log gets a line for a stage only if the last line is this old, so a short run has few.
_LINE_SECONDS = 2.0


class _Lines:
    def __init__(self) -> None:
        self._next_line = 0.0

    def stage(self, label: str, tasks: int | None) -> Callable[[], None]:
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _LINE_SECONDS
            self.note(label + (f" ({tasks:,} tasks)" if tasks and tasks > 1 else ""))
        return lambda: None

    def note(self, text: str) -> None:
        print(f"seq2sparse: {text}", file=sys.stderr, flush=True)


class _Bars:
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars

    def stage(self, label: str, tasks: int | None) -> Callable[[], None]:
        bar = self._bars.add_task(label, total=tasks)
        return lambda: self._bars.advance(bar)

    def note(self, text: str) -> None:
        self._bars.console.out(f"seq2sparse: {text}", highlight=False)


@contextmanager
def show_progress(quiet: bool) -> Iterator[Progress]:
    if quiet or not sys.stderr.isatty():
        yield Silent() if quiet else _Lines()
        return
    from rich import console, progress

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=5
    ) as bars:
        yield _Bars(bars)
