"""Tokens as byte ranges of a window of text.

A window is a piece of UTF-8 with white space added at both ends, so that no token touches an end.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.analysis.tokenizers.characters import starts_character
from seq2sparse.arrays.basics import Bytes, Ints, Mask
from seq2sparse.arrays.buffers import cut

Positions: TypeAlias = NDArray[np.intp]

# Lucene's tokenizers hold this many UTF-16 code units, and give a longer word in pieces.
MAX_TOKEN_UNITS = 255


class Spans(NamedTuple):
    """Where each token starts, and how many bytes it has, in text order."""

    starts: Positions
    lengths: Positions

    @classmethod
    def between(cls, starts: Positions, ends: Positions) -> "Spans":
        return cls(starts, ends - starts)

    @property
    def ends(self) -> Positions:
        return self.starts + self.lengths

    def select(self, which: slice | Mask | Ints) -> "Spans":
        return Spans(self.starts[which], self.lengths[which])

    def cut(self, window: Bytes) -> pa.BinaryArray:
        return cut(window, self.starts, self.ends)

    def cover(self, positions: Ints) -> Mask:
        """Whether each position lies in a span."""
        return self.starts.searchsorted(positions, "right") > self.ends.searchsorted(positions, "right")

    def merge(self, others: "Spans") -> "Spans":
        places = self.starts.searchsorted(others.starts)
        return Spans(
            np.insert(self.starts, places, others.starts), np.insert(self.lengths, places, others.lengths)
        )


def true_spans(mask: Mask) -> Spans:
    """The stretches of True in a mask that begins and ends with False."""
    changes, flags = np.empty_like(mask), mask.view(np.uint8)
    changes[:1] = False
    # Twice as fast as comparing the booleans.
    np.bitwise_xor(flags[1:], flags[:-1], out=changes[1:].view(np.uint8))
    edges = np.flatnonzero(changes)
    return Spans.between(edges[::2], edges[1::2])


class Utf16View:
    """A window counted in UTF-16 code units, for the few tokens that are found one at a time."""

    def __init__(self, window: bytes) -> None:
        data = np.frombuffer(window, np.uint8)
        starts_unit = starts_character(data)
        # The second of a character's four bytes stands for its low surrogate.
        starts_unit[1:] |= data[:-1] >= 0xF0
        self.positions = np.flatnonzero(starts_unit)
        self._is_low_surrogate = (~starts_character(data.take(self.positions))).tobytes()

    def splits_character(self, unit: int) -> bool:
        return unit < len(self._is_low_surrogate) and bool(self._is_low_surrogate[unit])

    def ranges(self, spans: Spans) -> Iterable[tuple[int, int]]:
        """The spans, in units."""
        starts, ends = (self.positions.searchsorted(edges).tolist() for edges in (spans.starts, spans.ends))
        return zip(starts, ends, strict=True)

    def replace(self, spans: Spans, replaced: Mask, ranges: Iterable[tuple[int, int]]) -> Spans:
        """The spans with `ranges`, which are in units, in place of the `replaced` ones."""
        starts, ends = self.positions[np.fromiter(ranges, np.dtype((np.intp, 2)))].T
        return spans.select(~replaced).merge(Spans.between(starts, ends))
