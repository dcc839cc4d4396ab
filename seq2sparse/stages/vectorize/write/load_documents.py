"""Loads what the vectors of a shard are made from, or adds up the fragments of one document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, Mask
from seq2sparse.arrays.sorting import integer_order
from seq2sparse.engines.tuning import release_memory_above
from seq2sparse.stages.vectorize.look_up_terms import Lookup
from seq2sparse.stages.vectorize.shards import Shard


class CountedDocuments(NamedTuple):
    keys: pa.StringArray
    fields: pa.StructArray | None
    parts: Ints
    lengths: Ints
    in_dictionary: Mask
    offsets: Ints
    terms: Ints | None
    """Each entry's local term. A merged document has none: its entries are its terms, in order of id."""
    counts: Ints
    ids: Ints
    dfs: Ints
    """`ids` and `dfs` have an item for each local term."""


def load_documents(group: Sequence[tuple[Shard, Lookup]]) -> CountedDocuments:
    """`group` is one shard, or the fragments of one document."""
    first, *others = (member for member in group if member[0].documents)
    documents = _load(*first)
    if not others:
        return documents
    ids: Ints = np.zeros(0, np.int32)
    counts: Ints = np.zeros(0, np.uint8)
    dfs: Ints = np.zeros(0, np.uint8)
    lengths, in_dictionary = np.zeros(1, np.int64), documents.in_dictionary
    for fragment in (_load(*member) for member in (first, *others)):
        lengths, in_dictionary = lengths + fragment.lengths, in_dictionary | fragment.in_dictionary
        more_ids, more_counts, more_dfs = _entries(fragment)
        places = ids.searchsorted(more_ids)
        is_new = ids.searchsorted(more_ids, "right") == places
        counts = _wide_enough(counts, int(counts.max(initial=0)) + int(more_counts.max(initial=0)))
        counts[places[~is_new]] += more_counts[~is_new].astype(counts.dtype)
        # One array at a time, since the document may have millions of terms.
        ids = np.insert(ids, places[is_new], more_ids[is_new])
        counts = np.insert(counts, places[is_new], more_counts[is_new])
        dfs = np.insert(_wide_enough(dfs, int(more_dfs.max(initial=0))), places[is_new], more_dfs[is_new])
        release_memory_above(0)
    merged = documents._replace(offsets=np.array([0, len(ids)]), terms=None, counts=counts, ids=ids, dfs=dfs)
    return merged._replace(lengths=lengths, in_dictionary=in_dictionary)


def _wide_enough(numbers: Ints, largest: int) -> Ints:
    return numbers.astype(np.promote_types(numbers.dtype, np.min_scalar_type(largest)), copy=False)


def _load(shard: Shard, lookup: Lookup) -> CountedDocuments:
    return CountedDocuments(
        shard.arrays.strings("keys"),
        shard.fields(),
        shard.part_of_documents(),
        shard.arrays.numbers("lengths"),
        lookup.arrays.numbers("in_dictionary"),
        shard.arrays.numbers("offsets"),
        shard.arrays.numbers("terms"),
        shard.arrays.numbers("counts"),
        lookup.arrays.numbers("ids"),
        lookup.arrays.numbers("dfs"),
    )


def _entries(fragment: CountedDocuments) -> tuple[Ints, Ints, Ints]:
    """The ids, in order, with their counts and DFs. A fragment's entries are exactly its local terms."""
    known = np.flatnonzero(fragment.ids >= 0)
    order = known.take(integer_order(fragment.ids.take(known)))
    return fragment.ids[order], fragment.counts[order], fragment.dfs[order]
