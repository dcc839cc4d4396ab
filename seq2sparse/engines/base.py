"""What the stages need from an engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Consumer(NamedTuple):
    """A task that takes the results of some other tasks, in order, and mostly waits for storage."""

    task: Callable[[Iterable[Any]], Any]
    items: Sequence[int]


class Engine(Protocol):
    def map(
        self,
        task: Callable[[Item], Outcome],
        items: Iterable[Item],
        on_done: Callable[[], None],
        consumers: Sequence[Consumer] = (),
    ) -> tuple[list[Outcome], list[Any]]:
        """Calls `task` on each item, and each consumer, perhaps more than once. Gives both their results.

        Tasks, items and results are small and picklable: the data itself is in files. `on_done` is called,
        from any thread, as each item or consumer ends. A consumer may start before its items have ended.
        Any exception of theirs is raised here.
        """
