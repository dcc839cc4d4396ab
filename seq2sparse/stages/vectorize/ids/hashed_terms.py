"""`--hashBits`: replaces a shard's terms by their columns before anything is counted by document.

Terms that collide are thus one term to every later stage.
"""

import numpy as np

from seq2sparse.arrays.basics import Ints
from seq2sparse.stages.formulas.hashing import hash_columns
from seq2sparse.stages.vectorize.local_terms import SPELLED_AT_ONCE, HashedTerms, Occurrences


def hash_terms(found: Occurrences, bits: int) -> Occurrences:
    """Hashes each of the shard's distinct terms once."""
    rows = np.arange(len(found.terms))
    batches = np.split(rows, range(SPELLED_AT_ONCE, len(rows), SPELLED_AT_ONCE))
    hashed = np.concatenate([hash_columns(found.terms.spell(batch), bits) for batch in batches])
    columns, places = np.unique(hashed, return_inverse=True)
    places = places.astype(np.int32)

    def added_up(totals: Ints) -> Ints:
        return np.bincount(places[: len(totals)], totals, len(columns)).astype(np.uint32)

    return found._replace(
        terms=HashedTerms(columns),
        by_size=[(places[terms], offsets) for terms, offsets in found.by_size],
        totals=added_up(found.totals),
        word_totals=added_up(found.word_totals),
    )
