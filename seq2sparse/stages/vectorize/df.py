"""DF: in how many documents each term occurs.

A shard counts its own documents, and the dictionary's merge adds the shards up. The driver keeps only a
histogram, which is small: k different frequencies need k²/2 vector entries.
"""

import math

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, to_numpy
from seq2sparse.spill.order import Groups
from seq2sparse.stages.shared.histograms import Histogram
from seq2sparse.stages.vectorize.tf import TermFrequencies


def shard_dfs(frequencies: TermFrequencies, totals: Ints) -> Ints:
    """Each term's DF within one shard: its total, less its repeats within documents, which are few."""
    repeated, dfs = np.flatnonzero(frequencies.counts > 1), totals.astype(np.int32)
    repeats = frequencies.counts.take(repeated).astype(np.int32) - 1
    np.subtract.at(dfs, frequencies.terms.take(repeated), repeats)
    return dfs


def merge_dfs(candidates: pa.RecordBatch, terms: Groups, first_fragments: Ints | None) -> Ints:
    """Adds up the shards' DFs. The fragments of a document, which have one first fragment, count once."""
    dfs = to_numpy(candidates["df"])
    if first_fragments is not None:
        rows = np.flatnonzero(dfs)
        pairs = terms.of_row.take(rows) << 32 | first_fragments.take(to_numpy(candidates["shard"]).take(rows))
        counted = np.zeros(len(dfs), np.bool_)
        counted[rows.take(np.unique(pairs, return_index=True)[1])] = True
        dfs = dfs * counted
    return terms.sums(dfs)


def sigma(dfs: Histogram) -> float:
    """`sqrt(Σdf² / (terms − 1))`. Mahout's BasicStats takes the deviation from 0, not from the mean."""
    terms, squares = dfs.total(), sum(df * df * count for df, count in dfs.items())
    return math.sqrt(squares / (terms - 1)) if terms > 1 else math.inf
