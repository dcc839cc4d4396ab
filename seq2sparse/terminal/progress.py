"""Progress on standard error: bars on a terminal, and a plain line for each stage in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from seq2sparse.workspace import Progress, Silent

if TYPE_CHECKING:
    import rich.progress


class _Lines:
    def stage(self, label: str, tasks: int) -> Callable[[], None]:
        # A stage of one task is over too soon to be worth a line.
        if tasks > 1:
            self.note(f"{label} ({tasks:,} tasks)")
        return lambda: None

    def note(self, text: str) -> None:
        print(f"seq2sparse: {text}", file=sys.stderr, flush=True)


class _Bars:
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars

    def stage(self, label: str, tasks: int) -> Callable[[], None]:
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
