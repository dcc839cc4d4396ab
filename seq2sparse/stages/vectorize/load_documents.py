"""Loads what the vectors of a shard are made from, or adds up the fragments of one document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, Mask
from seq2sparse.arrays.sorting import integer_order
from seq2sparse.stages.vectorize.look_up_terms import Lookup
from seq2sparse.stages.vectorize.shards import Shard
from seq2sparse.stages.vectorize.tf import TermFrequencies


class Documents(NamedTuple):
    keys: pa.StringArray
    fields: pa.StructArray | None
    parts: Ints
    lengths: Ints
    in_dictionary: Mask
    frequencies: TermFrequencies
    ids: Ints
    dfs: Ints
    """`ids` and `dfs` have an item for each term of `frequencies`."""


def load_documents(group: Sequence[tuple[Shard, Lookup]]) -> Documents:
    """`group` is one shard, or the fragments of one document."""
    first, *others = (member for member in group if member[0].documents)
    documents = _load(*first)
    if not others:
        return documents
    ids, counts, dfs = _entries(documents)
    lengths, in_dictionary = documents.lengths, documents.in_dictionary
    for fragment in (_load(*member) for member in others):
        lengths, in_dictionary = lengths + fragment.lengths, in_dictionary | fragment.in_dictionary
        more_ids, more_counts, more_dfs = _entries(fragment)
        places = ids.searchsorted(more_ids)
        is_new = ids.searchsorted(more_ids, "right") == places
        counts[places[~is_new]] += more_counts[~is_new]
        # One array at a time, since the document may have millions of terms.
        ids = np.insert(ids, places[is_new], more_ids[is_new])
        counts = np.insert(counts, places[is_new], more_counts[is_new])
        dfs = np.insert(dfs, places[is_new], more_dfs[is_new])
    frequencies = TermFrequencies(np.array([0, len(ids)]), np.arange(len(ids), dtype=np.int32), counts)
    return Documents(
        documents.keys, documents.fields, documents.parts, lengths, in_dictionary, frequencies, ids, dfs
    )


def _load(shard: Shard, lookup: Lookup) -> Documents:
    return Documents(
        shard.arrays.strings("keys"),
        shard.fields(),
        shard.part_of_documents(),
        shard.arrays.numbers("lengths"),
        lookup.arrays.numbers("in_dictionary"),
        TermFrequencies(*map(shard.arrays.numbers, ("offsets", "terms", "counts"))),
        lookup.arrays.numbers("ids"),
        lookup.arrays.numbers("dfs"),
    )


def _entries(fragment: Documents) -> tuple[Ints, Ints, Ints]:
    """The ids, in order, with their counts and DFs. A fragment's entries are exactly its local terms."""
    known = np.flatnonzero(fragment.ids >= 0)
    order = known.take(integer_order(fragment.ids.take(known)))
    return fragment.ids[order], fragment.frequencies.counts[order].astype(np.int64), fragment.dfs[order]
