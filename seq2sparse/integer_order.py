"""Sorting integers from 0 up. Each kind of input goes to the sort of NumPy's that is fastest on it."""

import numpy as np

from seq2sparse.arrays import Ints

# Up to this many sorted runs, merging them is faster than sorting afresh.
_FEW_RUNS = 128


def integer_order(keys: Ints) -> Ints:
    """`np.argsort(keys, kind="stable")`, several times faster."""
    key_bits = _bits(keys)
    if key_bits <= 16:
        # NumPy has a radix sort for this width only.
        return keys.astype(np.uint16).argsort(kind="stable")
    if np.count_nonzero(keys[1:] < keys[:-1]) < _FEW_RUNS:
        return keys.argsort(kind="stable")
    if (excess := key_bits + len(keys).bit_length() - 64) <= 0:
        return _sort_with_rows(keys)[1]
    # In the order of their top bits, the keys are so nearly sorted that merging has little left to do.
    order = _sort_with_rows(keys >> excess)[1]
    return order.take(keys.take(order).argsort(kind="stable"))


def sort_integers(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted keys, and their `integer_order`. Where it can, it spares fetching them in that order."""
    if _bits(keys) + len(keys).bit_length() <= 64 and np.count_nonzero(keys[1:] < keys[:-1]) >= _FEW_RUNS:
        return _sort_with_rows(keys)
    order = integer_order(keys)
    return keys.take(order), order


def _bits(keys: Ints) -> int:
    return int(keys.max(initial=0)).bit_length()


def _sort_with_rows(keys: Ints) -> tuple[Ints, Ints]:
    """NumPy sorts values with SIMD, but not places, so the row number rides along in the low bits."""
    row_bits = len(keys).bit_length()
    packed = keys.astype(np.uint64)
    packed <<= row_bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = packed & (1 << row_bits) - 1
    packed >>= row_bits
    return packed.view(np.int64), order.view(np.int64)
