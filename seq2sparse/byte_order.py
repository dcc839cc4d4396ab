"""Sorting strings by their bytes, which is the order of Hadoop's Text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays import Ints, binary_parts, run_starts, to_arrow, to_numpy
from seq2sparse.buffers import unaligned
from seq2sparse.integer_order import integer_order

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
    starts = run_starts(words)
    is_alone = starts & np.roll(starts, -1)
    tied = np.flatnonzero(~is_alone & (words.astype(np.uint8) == _WORD))
    rows = order.take(tied)
    order[tied] = rows.take(to_numpy(pc.sort_indices(strings.take(to_arrow(rows)))).view(np.int64))
    return order
