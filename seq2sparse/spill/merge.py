"""The driver's side of a spill: choosing key ranges from the segments' indexes. It never reads a row."""

import bisect
import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from seq2sparse.arrays.basics import batches
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.spill.segments import Key, KeyRange, PieceList, Segment, write_segment
from seq2sparse.storage.location import Piece


class _Chain:
    """Segments whose keys follow one another, so that together they are one long segment."""

    __slots__ = ("segments",)

    def __init__(self, segments: Iterable[Segment]) -> None:
        self.segments = [segment for segment in segments if segment.first_keys]

    def blocks(self) -> Iterator[tuple[Key, int]]:
        for segment in self.segments:
            yield from zip(segment.first_keys, np.diff(segment.offsets).tolist(), strict=True)

    def overlap(self, low: Key | None, high: Key | None) -> Iterator[tuple[Segment, int, int]]:
        """The blocks that may hold keys from `low` up to `high`, as (segment, start, stop)."""
        first = 0 if low is None else bisect.bisect_left(self.segments, low, key=lambda s: s.last_keys[-1])
        for number in range(first, len(self.segments)):
            start, stop = self.segments[number].overlap(low, high)
            if start >= stop:
                return
            yield self.segments[number], start, stop


class Spill:
    """All the segments of one kind. There must be at least one, which may be empty."""

    def __init__(self, driver: Driver, segments: Iterable[Segment], *, by_key: bool = False) -> None:
        """With `by_key` a task will read each key, so a piece is tiny, and merging pays much sooner."""
        segments, fan_in = list(segments), driver.space.budget.fan_in
        self._driver, self._schema = driver, segments[0].schema
        self._chains = [_Chain([segment]) for segment in segments if segment.first_keys]
        self._files = [segment.location for segment in segments]
        most = max(2, fan_in // 4) if by_key else fan_in
        while len(self._chains) > most:
            self._merge_some(1 if by_key else most)

    def ranges(
        self,
        *,
        expansion: float = 1,
        split_keys: bool = False,
        beside: "Spill | None" = None,
        keep_empty: bool = False,
    ) -> list[KeyRange]:
        """Ranges that cover all keys in order, each of a size that one task can hold.

        `expansion` makes them so many times smaller. With `split_keys`, a key whose rows are too many
        comes in fragments. `beside` is a spill with the same keys, of which the tasks will read as much.
        `keep_empty` also gives the ranges in which only that one has rows.
        """
        chains = self._chains + (beside._chains if beside else [])
        total = sum(int(segment.offsets[-1]) for chain in chains for segment in chain.segments)
        blocks, size = _block_sizes(chains), self._driver.space.budget.share(total, expansion)
        return self._cut(self._chains, blocks, size, split_keys, keep_empty)

    def select(self, low: Key | None, high: Key | None) -> KeyRange:
        """The rows with `low` <= key < `high`."""
        return self._select(self._chains, low, high)

    def with_key(self, key: Key) -> KeyRange:
        return self.select(key, _successor(key))

    def remove(self) -> None:
        for file in self._files:
            file.remove()

    def _select(self, chains: list[_Chain], low: Key | None, high: Key | None) -> KeyRange:
        pieces = [segment.piece(*blocks) for chain in chains for segment, *blocks in chain.overlap(low, high)]
        return KeyRange(self._schema, low, high, PieceList(pieces))

    def _cut(
        self,
        chains: list[_Chain],
        blocks: Iterable[tuple[Key, int]],
        size: int,
        split_keys: bool,
        keep_empty: bool = False,
    ) -> list[KeyRange]:
        bounds, heavy = _boundaries(blocks, size)
        ranges = []
        for low, high in itertools.pairwise([None, *bounds, None]):
            whole = self._select(chains, low, high)
            if split_keys and low in heavy:
                shares = _fragments(chains, low, size)
                ranges += [
                    replace(whole, pieces=PieceList(share), fragment=n) for n, share in enumerate(shares)
                ]
            elif whole.pieces or keep_empty:
                ranges.append(whole)
        return ranges or [self._select(chains, None, None)]

    def _merge_some(self, goal: int) -> None:
        """Merges adjacent chains, as few as it takes to leave `goal` of them.

        Each task reads from every chain, so with too many of them the reads would grow with the square of
        the data.
        """
        budget = self._driver.space.budget
        groups: list[list[_Chain]] = []
        rest = self._chains
        while len(rest) > 1 and (excess := len(groups) + len(rest) - goal) > 0:
            count = min(excess + 1, budget.fan_in)
            groups.append(rest[:count])
            rest = rest[count:]
        plans = [self._cut(group, _block_sizes(group), budget.task_bytes, True) for group in groups]
        rewrite = partial(_rewrite, self._driver.space)
        segments = self._driver.map("merging segments", rewrite, [*itertools.chain(*plans)])
        merged = {segment.location for group in groups for chain in group for segment in chain.segments}
        for file in merged:
            file.remove()
        self._files = [file for file in self._files if file not in merged]
        self._files += [segment.location for segment in segments]
        in_order = iter(segments)
        self._chains = [_Chain(itertools.islice(in_order, len(plan))) for plan in plans] + rest


def _rewrite(space: Workspace, rows: KeyRange) -> Segment:
    return write_segment(space, rows.read())


def _block_sizes(chains: list[_Chain]) -> Iterable[tuple[Key, int]]:
    """The first key and the size of every block, in key order: a sample of the keys, weighted by bytes."""
    return heapq.merge(*(chain.blocks() for chain in chains), key=itemgetter(0))


def _boundaries(blocks: Iterable[tuple[Key, int]], size: int) -> tuple[list[Key], set[Key]]:
    """Keys at which to cut about every `size` bytes, and the keys that need a range to themselves."""
    bounds, heavy, filled = set(), set(), 0
    for key, group in itertools.groupby(blocks, itemgetter(0)):
        sizes = [block_size for _, block_size in group]
        weight = sum(sizes)
        if len(sizes) > 1 and weight > size // 2:
            heavy.add(key)
            bounds |= {key, _successor(key)}
            filled = 0
        elif filled >= size or weight > size:
            bounds.add(key)
            filled = filled % size + weight if weight <= size else size
        else:
            filled += weight
    return sorted(bounds), heavy


def _fragments(chains: list[_Chain], key: Key, size: int) -> Iterator[list[Piece]]:
    """The blocks of one key, in the order in which they were spilled, in shares of at most `size`."""
    share: list[Piece] = []
    for segment, first, last in (found for chain in chains for found in chain.overlap(key, _successor(key))):
        for start, stop in batches(segment.offsets[first : last + 1], size):
            piece = segment.piece(first + start, first + stop)
            if share and sum(other.length for other in share) + piece.length > size:
                yield share
                share = []
            share.append(piece)
    yield share


def _successor(key: Key) -> Key:
    return key + b"\0" if isinstance(key, bytes) else key + 1
