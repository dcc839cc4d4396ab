"""Histograms, which let the driver set limits on terms without ever holding the terms."""

from collections import Counter
from typing import NamedTuple, TypeAlias

import numpy as np

from seq2sparse.arrays.basics import Ints

# How many terms have each value.
Histogram: TypeAlias = Counter[int]


class Cutoff(NamedTuple):
    """Terms with a higher count are kept, and the first `ties`, in byte order, of those with this one."""

    least: int = 0
    ties: int = 0


def histogram_of(values: Ints) -> Histogram:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def cutoff_for(counts: Histogram, room: int) -> Cutoff:
    """`--maxTerms`: where the most frequent terms have filled the room."""
    for count in sorted(counts, reverse=True):
        if counts[count] >= room:
            return Cutoff(count, room)
        room -= counts[count]
    return Cutoff()
