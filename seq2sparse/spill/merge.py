"""The driver's side of a spill: choosing key ranges from the runs' indexes. It never reads a row."""

import bisect
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter

from seq2sparse.arrays import batches
from seq2sparse.spill.runs import Key, KeyRange, Run, write_run
from seq2sparse.storage.location import Piece
from seq2sparse.workspace import Job, Workspace


class _Chain:
    """Runs whose keys follow one another, so that together they are one long run."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = [run for run in runs if run.first_keys]

    def overlap(self, low: Key | None, high: Key | None) -> Iterator[tuple[Run, int, int]]:
        """The blocks that may hold keys from `low` up to `high`, as (run, start, stop)."""
        first = 0 if low is None else bisect.bisect_left(self.runs, low, key=lambda run: run.last_keys[-1])
        for number in range(first, len(self.runs)):
            start, stop = self.runs[number].overlap(low, high)
            if start >= stop:
                return
            yield self.runs[number], start, stop


class Spill:
    """All the runs of one kind. There must be at least one, which may be empty."""

    def __init__(self, job: Job, runs: Iterable[Run]) -> None:
        runs = list(runs)
        self._job, self._schema = job, runs[0].schema
        self._chains = [_Chain([run]) for run in runs if run.first_keys]
        self._files = [run.location for run in runs]
        while len(self._chains) > job.space.budget.fan_in:
            self._merge_some()

    def ranges(
        self, *, expansion: float = 1, split_keys: bool = False, beside: "Spill | None" = None
    ) -> list[KeyRange]:
        """Ranges that cover all keys in order, each of a size that one task can hold.

        `expansion` makes them so many times smaller. With `split_keys`, a key whose rows are too many
        comes in fragments. `beside` is a spill with the same keys, of which the tasks will read as much.
        """
        blocks = _block_sizes(self._chains + (beside._chains if beside else []))
        size = self._job.space.budget.share(sum(map(itemgetter(1), blocks)), expansion)
        return self._cut(self._chains, blocks, size, split_keys)

    def select(self, low: Key | None, high: Key | None) -> KeyRange:
        """The rows with `low` <= key < `high`."""
        return self._select(self._chains, low, high)

    def with_key(self, key: Key) -> KeyRange:
        return self.select(key, _successor(key))

    def remove(self) -> None:
        for file in self._files:
            file.remove()

    def _select(self, chains: list[_Chain], low: Key | None, high: Key | None) -> KeyRange:
        pieces = [run.piece(*blocks) for chain in chains for run, *blocks in chain.overlap(low, high)]
        return KeyRange(self._schema, low, high, pieces)

    def _cut(
        self, chains: list[_Chain], blocks: list[tuple[Key, int]], size: int, split_keys: bool
    ) -> list[KeyRange]:
        bounds, heavy = _boundaries(blocks, size)
        ranges = []
        for low, high in itertools.pairwise([None, *bounds, None]):
            whole = self._select(chains, low, high)
            if split_keys and low in heavy:
                shares = _fragments(chains, low, size)
                ranges += [replace(whole, pieces=share, fragment=n) for n, share in enumerate(shares)]
            elif whole.pieces:
                ranges.append(whole)
        return ranges or [self._select(chains, None, None)]

    def _merge_some(self) -> None:
        """Merges neighbouring chains, as few as it takes.

        Each task reads from every chain, so with too many of them the reads would grow with the square of
        the data.
        """
        budget = self._job.space.budget
        groups: list[list[_Chain]] = []
        rest = self._chains
        while len(rest) > 1 and (excess := len(groups) + len(rest) - budget.fan_in) > 0:
            count = min(excess + 1, budget.fan_in)
            groups.append(rest[:count])
            rest = rest[count:]
        plans = [self._cut(group, _block_sizes(group), budget.task_bytes, True) for group in groups]
        runs = self._job.map("merging runs", partial(_rewrite, self._job.space), [*itertools.chain(*plans)])
        merged = {run.location for group in groups for chain in group for run in chain.runs}
        for file in merged:
            file.remove()
        self._files = [file for file in self._files if file not in merged] + [run.location for run in runs]
        in_order = iter(runs)
        self._chains = [_Chain(itertools.islice(in_order, len(plan))) for plan in plans] + rest


def _rewrite(space: Workspace, rows: KeyRange) -> Run:
    return write_run(space, rows.read())


def _block_sizes(chains: list[_Chain]) -> list[tuple[Key, int]]:
    """The first key and the size of every block, in key order: a sample of the keys, weighted by bytes."""
    blocks: list[tuple[Key, int]] = []
    for run in (run for chain in chains for run in chain.runs):
        blocks += zip(run.first_keys, (run.offsets[1:] - run.offsets[:-1]).tolist(), strict=True)
    return sorted(blocks, key=itemgetter(0))


def _boundaries(blocks: list[tuple[Key, int]], size: int) -> tuple[list[Key], set[Key]]:
    """Keys at which to cut about every `size` bytes, and the heavy keys, which get a range to themselves."""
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
    for run, first, last in (found for chain in chains for found in chain.overlap(key, _successor(key))):
        for start, stop in batches(run.offsets[first : last + 1], size):
            piece = run.piece(first + start, first + stop)
            if share and sum(other.length for other in share) + piece.length > size:
                yield share
                share = []
            share.append(piece)
    yield share


def _successor(key: Key) -> Key:
    return key + b"\0" if isinstance(key, bytes) else key + 1
