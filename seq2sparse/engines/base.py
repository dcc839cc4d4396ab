"""What the stages need from an engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Follower(NamedTuple):
    """A task that mostly waits for storage, and is given the results of some items, in order."""

    task: Callable[[Iterable[Any]], Any]
    items: Sequence[int]


class Engine(Protocol):
    def map(
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        on_done: Callable[[], None],
        followers: Sequence[Follower] = (),
    ) -> tuple[list[Outcome], list[Any]]:
        """Calls `task` on each item, and each follower, perhaps more than once. Gives both their results.

        Tasks, items and results are small and picklable: the data itself is in files. `on_done` is called,
        from any thread, as each item or follower ends. A follower may start before its items have ended.
        Any exception of theirs is raised here.
        """
