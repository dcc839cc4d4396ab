"""Measures: the value that `cooccur` gives to a pair of words."""

import numpy as np

from seq2sparse.arrays import Floats, Ints


def relative_frequency(counts: Ints, left_totals: Ints) -> Floats:
    """`f(b | a) = N(a, b) / Σ N(a, ·)`. If a has 4 neighbours and b is one of them, it is 0.25."""
    return counts / left_totals


def pmi(counts: Ints, left_totals: Ints, right_totals: Ints, total: int) -> Floats:
    """`log2(N(a, b)·T / (Σ N(a, ·) · Σ N(·, b)))`. With N = 1, T = 18 and totals 2 and 3, it is 1.585."""
    return np.log2(counts * float(total) / (left_totals.astype(np.float64) * right_totals))
