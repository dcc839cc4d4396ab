"""DF: in how many documents each term occurs.

A shard counts its own documents, and the dictionary's merge adds the shards up. The driver keeps only a
histogram, which is small: k different frequencies need k²/2 vector entries.
"""

import math
from collections import Counter
from typing import TypeAlias

import numpy as np

from seq2sparse.arrays import Ints, Mask, run_starts
from seq2sparse.spill.order import group_sums
from seq2sparse.stages.tf import TermFrequencies

# How many terms have each value.
Histogram: TypeAlias = Counter[int]


def shard_dfs(frequencies: TermFrequencies, term_count: int, fragment_of: int | None) -> Ints:
    """The shard's share of each term's DF.

    The fragments of one document must count once between them, so each gives, instead of 1, a negative
    number that names the document.
    """
    if fragment_of is not None:
        return np.full(term_count, -1 - fragment_of, np.int32)
    return np.bincount(frequencies.terms, minlength=term_count).astype(np.int32)


def merge_dfs(shares: Ints, starts: Mask) -> Ints:
    """Adds up each term's shares, which are in the order of the shards."""
    if shares.min(initial=0) < 0:
        shares = np.where(shares < 0, starts | run_starts(shares), shares)
    return group_sums(shares, np.flatnonzero(starts))


def histogram_of(values: Ints) -> Histogram:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def sigma(dfs: Histogram) -> float:
    """`sqrt(Σdf² / (terms − 1))`. Mahout's BasicStats takes the deviation from 0, not from the mean."""
    terms = dfs.total()
    return (
        math.sqrt(sum(df * df * count for df, count in dfs.items()) / (terms - 1)) if terms > 1 else math.inf
    )
