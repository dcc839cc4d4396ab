"""How strongly words belong together: the measures of `cooccur`, and the score of an n-gram."""

import math
from collections.abc import Mapping

import numpy as np

from seq2sparse.arrays.basics import Floats, Ints


def relative_frequency(counts: Ints, left_totals: Ints) -> Floats:
    """`f(b | a) = N(a, b) / Σ N(a, ·)`. If a has 4 neighbours and b is one of them, it is 0.25."""
    return counts / left_totals


def pmi(counts: Ints, left_totals: Ints, right_totals: Floats, total: float, shift: float = 1) -> Floats:
    """`log2(N(a, b)·T / (Σ N(a, ·) · Σ N(·, b) · shift))`. N = 1, T = 18 and totals 2 and 3 give 1.585."""
    return np.log2(counts * float(total) / (left_totals.astype(np.float64) * right_totals * shift))


def smoothed_total(totals: Mapping[int, int], power: float) -> float:
    """The T of `pmi` for right totals that are raised to `power`. `totals` says how many words have each."""
    return math.fsum(words * total**power for total, words in totals.items())


def log_likelihood_ratio(f: Ints, h: Ints, t: Ints, total: int) -> Floats:
    """`2·(H(h, T−h) + H(t, T−t) − H(f, h−f, t−f, T−h−t+f))`, where `H(k…) = (Σk)·ln(Σk) − Σ k·ln k`.

    Of T n-grams, h have this head, t this tail and f both. With f = h = t = 2 and T = 4 it is 5.545.
    """

    def entropy(*counts: Ints) -> Floats:
        result = np.full(len(f), total * np.log(max(total, 1)))
        for k in counts:
            result -= k * np.log(np.maximum(k, 1))
        return result

    matrix = entropy(f, h - f, t - f, total - h - t + f)
    return np.maximum(2.0 * (entropy(h, total - h) + entropy(t, total - t) - matrix), 0.0)
