"""Normalize: divides each vector by its p-norm (`-n`, `-lnorm`)."""

import math

import numpy as np

from seq2sparse.arrays.basics import Floats, Ints

_WORD = 2.0**32


def normalize(values: Floats, offsets: Ints, power: float, log: bool) -> Floats:
    """`x / ‖x‖ₚ`, or with `log`, `ln(1 + x) / (‖x‖ₚ · ln p)`. With p = 2, (3, 4) gives (0.6, 0.8)."""
    lengths = np.diff(offsets)
    firsts, lengths = offsets[:-1][lengths > 0], lengths[lengths > 0]
    norms = _norms(values, firsts, lengths, power)
    if log:
        values, norms = np.log1p(values), norms * math.log(power)
    return values / np.repeat(norms, lengths)


def _norms(values: Floats, firsts: Ints, lengths: Ints, power: float) -> Floats:
    """`(Σ xᵖ)^(1/p)` of positive values. For p = 0 it is their number, and for p = ∞ the largest."""
    if power == 0:
        return lengths.astype(np.float64)
    largest: Floats = np.maximum.reduceat(values, firsts)
    largest[largest == 0] = 1  # `--idf plain` can make a vector of zeros, which stays so.
    if power == math.inf:
        return largest
    # Scaled by the largest, so that a high power does not overflow.
    fractions = np.repeat(largest, lengths)
    np.divide(values, fractions, out=fractions)
    fractions **= power
    sums = _sums(fractions, firsts)
    with np.errstate(over="ignore"):
        norms: Floats = largest * np.maximum(sums, 1) ** (1 / power)
    return norms


def _sums(fractions: Floats, firsts: Ints) -> Floats:
    """Each row's sum of values from 0 to 1, which are overwritten.

    A sum of floats depends on their order, and so on the ids. This one is in fixed point, with two words.
    """
    fractions *= _WORD
    words = fractions.astype(np.int64)
    high = np.add.reduceat(words, firsts)
    fractions -= words
    np.multiply(fractions, _WORD, out=words, casting="unsafe")
    sums: Floats = (high + np.add.reduceat(words, firsts) / _WORD) / _WORD
    return sums
