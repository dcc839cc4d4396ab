"""What the stages need from an engine."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Engine(Protocol):
    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], on_done: Callable[[], None]
    ) -> list[Result]:
        """Calls `task` on each item, perhaps more than once, and returns the results in order.

        Tasks, items and results are small and picklable: the data itself is in files. `on_done` is
        called, from any thread, as each item finishes. A task's exception is raised here.
        """
