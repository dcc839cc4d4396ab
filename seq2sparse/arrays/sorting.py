"""Stable sorts of integers from 0 up, and of strings by their bytes, which is the order of Hadoop's Text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Ints, binary_parts, group_starts, to_arrow, to_numpy
from seq2sparse.arrays.buffers import unaligned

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


_WORD = 8
# By a string's length: the bits of a word that hold its bytes. The last byte is left for the length.
_MASKS = np.array([2**64 - 256 ** (_WORD - length) for length in range(_WORD)], np.uint64)


def byte_order(strings: pa.Array) -> Ints:
    """The stable order of the strings.

    Integers compare twice as fast, so it sorts by the first seven bytes and the length, and leaves to Arrow
    only the longer strings that then tie.
    """
    offsets, data = binary_parts(strings)
    lengths = np.minimum(np.diff(offsets), _WORD)
    padded = np.concatenate([data, np.zeros(_WORD, np.uint8)])
    words = unaligned(padded, ">u8")[offsets[:-1]].astype(np.uint64)
    words &= _MASKS.take(lengths, mode="clip")
    words |= lengths.astype(np.uint64)
    order = integer_order(words)

    words = words.take(order)
    starts = group_starts(words)
    is_alone = starts & np.roll(starts, -1)
    tied = np.flatnonzero(~is_alone & (words.astype(np.uint8) == _WORD))
    rows = order.take(tied)
    order[tied] = rows.take(to_numpy(pc.sort_indices(strings.take(to_arrow(rows)))).view(np.int64))
    return order
