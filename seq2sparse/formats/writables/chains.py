"""Following chains: items of varying size that lie end to end, so that each is read to find the next."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

import numpy as np

from seq2sparse.arrays.basics import Ints, offsets_of
from seq2sparse.formats.cursor import FormatError

# Given where some items start, gives where they end.
Step: TypeAlias = Callable[[Ints], Ints]

# Below this many chains, a round of NumPy calls costs more than following each chain alone.
MIN_CHAINS_IN_STEP = 64
WINDOW_BYTES = 1 << 15


def find_items(starts: Ints, stops: Ints, counts: Ints, step: Step) -> tuple[Ints, Ints]:
    """Where every item starts and where each chain ends, for chains of `count` items in [start, stop)."""
    if ((counts < 0) | (counts > stops - starts)).any():
        raise FormatError("a count is negative or more than its bytes can hold")
    offsets = offsets_of(counts)
    items = np.empty(offsets[-1], np.int64)

    # All chains advance together. With the longest last, those still unfinished are a slice.
    order = np.argsort(counts)
    sorted_counts, slots, positions = counts[order], offsets[order], starts[order].astype(np.int64)
    found = 0
    while len(order) - (finished := int(sorted_counts.searchsorted(found, "right"))) >= MIN_CHAINS_IN_STEP:
        items[slots[finished:] + found] = positions[finished:]
        positions[finished:] = step(positions[finished:])
        found += 1

    ends = np.empty_like(positions)
    ends[order] = positions
    for chain in order[finished:]:
        remaining = items[offsets[chain] + found : offsets[chain + 1]]
        ends[chain] = _follow_alone(int(ends[chain]), int(stops[chain]), step, remaining)
    if (ends > stops).any():
        raise FormatError("the items run past the end of their record")
    return items, ends


def _follow_alone(position: int, stop: int, step: Step, items: Ints) -> int:
    """Fills `items` from one chain, by stepping from every byte of a window. Returns where the last ends."""
    while len(items):
        if position >= stop:
            raise FormatError("the items run past the end of their record")
        window = np.arange(position, min(position + WINDOW_BYTES, stop))
        path = _path_from_zero(step(window) - position, len(items)) + position
        found = len(path) - 1
        items[:found] = path[:-1]
        items, position = items[found:], int(path[-1])
    return position


def _path_from_zero(links: Ints, max_steps: int) -> Ints:
    """0, links[0], links[links[0]] and so on, up to and with the first that lies outside `links`."""
    path = [0]
    # The list feeds the iterator that extends it, so the whole loop runs in C.
    with suppress(IndexError):
        path.extend(islice(map(links.data.__getitem__, path), max_steps))
    return np.fromiter(path, np.int64, len(path))
