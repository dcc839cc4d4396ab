"""DF: in how many documents each term occurs.

A shard counts its own documents, and the dictionary's merge adds the shards up. The driver keeps only a
histogram, which is small: k different frequencies need k²/2 vector entries.
"""

import math
from collections import Counter
from typing import TypeAlias

import numpy as np

from seq2sparse.arrays.basics import Ints
from seq2sparse.spill.order import Groups
from seq2sparse.stages.vectorize.tf import TermFrequencies

# How many terms have each value.
Histogram: TypeAlias = Counter[int]


def shard_dfs(frequencies: TermFrequencies, totals: Ints, fragment_of: int | None) -> Ints:
    """The shard's share of each term's DF: its total, less its repeats within documents, which are few.

    The fragments of one document must count once between them, so each gives, instead of 1, a negative
    number that names the document.
    """
    if fragment_of is not None:
        return np.full(len(totals), -1 - fragment_of, np.int32)
    repeated, dfs = np.flatnonzero(frequencies.counts > 1), totals.astype(np.int32)
    repeats = frequencies.counts.take(repeated).astype(np.int32) - 1
    np.subtract.at(dfs, frequencies.terms.take(repeated), repeats)
    return dfs


def merge_dfs(shares: Ints, terms: Groups) -> Ints:
    """Adds up each term's shares. Those that name one document count as 1 between them."""
    if len(named := np.flatnonzero(shares < 0)):
        _, firsts = np.unique(terms.of_row.take(named) << 32 | -shares.take(named), return_index=True)
        shares = np.maximum(shares, 0)
        shares[named.take(firsts)] = 1
    return terms.sums(shares)


def histogram_of(values: Ints) -> Histogram:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def sigma(dfs: Histogram) -> float:
    """`sqrt(Σdf² / (terms − 1))`. Mahout's BasicStats takes the deviation from 0, not from the mean."""
    terms = dfs.total()
    return (
        math.sqrt(sum(df * df * count for df, count in dfs.items()) / (terms - 1)) if terms > 1 else math.inf
    )
