"""Tuples of small integers as spill keys that sort as the tuples do. Shorter tuples end in zeros."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, binary_array, binary_parts, to_arrow, to_numpy
from seq2sparse.spill.segments import Key

_SYMBOL = np.dtype(">u4")


@dataclass(frozen=True)
class TupleKeys:
    """For tuples of up to `size` symbols, each from 1 to 2**bits - 1."""

    size: int
    bits: int
    integer_bits: int

    @property
    def _are_integers(self) -> bool:
        """Integers sort several times faster than bytes."""
        return self.size * self.bits <= self.integer_bits

    def encode(self, columns: Sequence[Ints]) -> pa.Array:
        count = len(columns[0])
        if self._are_integers:
            keys = np.zeros(count, np.uint64)
            for place, column in enumerate(columns, 1):
                keys |= column.astype(np.uint64) << np.uint64(self._shift(place))
            return to_arrow(keys)
        symbols = np.zeros((count, self.size), _SYMBOL)
        for place, column in enumerate(columns):
            symbols[:, place] = column
        offsets = np.arange(count + 1) * self.size * _SYMBOL.itemsize
        return binary_array(offsets, symbols.view(np.uint8).ravel())

    def lengths(self, keys: pa.Array) -> Ints:
        """How many symbols each tuple has."""
        if self._are_integers:
            rests = (to_numpy(keys) & np.uint64((1 << self._shift(n)) - 1) for n in range(1, self.size))
        else:
            rests = (column for column in binary_parts(keys)[1].view(np.uint32).reshape(-1, self.size).T[1:])
        lengths = np.ones(len(keys), np.uint8)
        for rest in rests:
            lengths += rest != 0
        return lengths

    def prefixes(self, key: Key) -> list[Key]:
        """The keys of the shorter tuples with which a key begins, in order."""
        if self._are_integers:
            found = {key >> self._shift(place) << self._shift(place) for place in range(1, self.size)}
        else:
            width = _SYMBOL.itemsize
            found = {key[: width * place].ljust(width * self.size, b"\0") for place in range(1, self.size)}
        return sorted(prefix for prefix in found if prefix < key)

    def _shift(self, place: int) -> int:
        return self.bits * (self.size - place)
