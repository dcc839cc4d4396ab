"""A shard: consecutive documents, counted on term ids of their own. It is the unit of all later stages."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints
from seq2sparse.spill.array_files import ArrayFile
from seq2sparse.storage.location import Piece


class Shard(NamedTuple):
    address: int
    """The key under which its candidates and their replies are spilled."""
    arrays: ArrayFile
    documents: int
    tokens: int
    ngrams: int
    script_bytes: Counter[str]
    records: int = 0
    tokens_file: Piece | None = None
    has_control_characters: bool = False
    """Whether any word has a byte below a space."""
    number: int = 0
    """Its place among the shards, which are in the order of the output."""
    fragment_of: int | None = None
    """Where one key's records fill several shards, called its fragments: the number of the first."""
    first_row: int = 0
    """How many documents the shards before it hold."""
    parts: range = range(0)
    part_sizes: tuple[int, ...] = ()
    """How many of its documents go to each of its `parts`."""

    def fields(self) -> pa.StructArray | None:
        """The label and the kept fields of each document, if the input carries any."""
        return self.arrays.table("fields")["fields"] if "fields" in self.arrays.contents else None

    def part_of_documents(self) -> Ints:
        return np.repeat(self.parts, self.part_sizes)

    def in_parts(self, part_of_documents: Ints) -> Self:
        if not self.documents:
            return self
        first, last = int(part_of_documents[0]), int(part_of_documents[-1])
        sizes = np.bincount(part_of_documents - first)
        return self._replace(parts=range(first, last + 1), part_sizes=tuple(sizes.tolist()))

    def in_equal_parts(self, parts: int, rows: int) -> Self:
        """Of all the `rows`, row r goes to part `r * parts // rows`."""
        if not self.documents:
            return self
        start, stop = self.first_row, self.first_row + self.documents
        own = range(start * parts // rows, (stop - 1) * parts // rows + 1)
        bounds = [start, *(-(-part * rows // parts) for part in own[1:]), stop]
        return self._replace(parts=own, part_sizes=tuple(np.diff(bounds).tolist()))


def by_document(shards: Sequence[Shard]) -> list[list[Shard]]:
    """The shards in groups that hold whole documents: one shard each, or all the fragments of one key."""
    groups: dict[int, list[Shard]] = {}
    for shard in shards:
        groups.setdefault(shard.number if shard.fragment_of is None else shard.fragment_of, []).append(shard)
    return list(groups.values())


def count_documents(shards: Sequence[Shard], counts: Sequence[int]) -> int:
    """Adds up a number of documents for each shard, taking a key's fragments as one document."""
    return sum(max(counts[shard.number] for shard in group) for group in by_document(shards))
