"""Sorting and grouping by key. A key is an unsigned integer, or bytes in byte order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays import Ints, Mask, run_starts, string_run_starts, to_arrow, to_numpy
from seq2sparse.byte_order import byte_order


def sort_order(keys: pa.Array) -> Ints:
    """The stable order of the keys."""
    if pa.types.is_integer(keys.type):
        return integer_order(to_numpy(keys))
    return byte_order(keys)


def integer_order(keys: Ints) -> Ints:
    """`np.argsort(keys, kind="stable")` for keys from 0 up, several times faster where they are small."""
    key_bits, row_bits = int(keys.max(initial=0)).bit_length(), len(keys).bit_length()
    if key_bits <= 16:
        # NumPy has a radix sort for this width only.
        return keys.astype(np.uint16).argsort(kind="stable")
    if key_bits + row_bits > 64:
        return keys.argsort(kind="stable")
    # NumPy sorts values with SIMD, so the row number rides along in the low bits.
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(row_bits)
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= np.uint64((1 << row_bits) - 1)
    return packed.view(np.int64)


def sort_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
    """The rows in stable order of their `key` column."""
    keys = rows["key"]
    if len(keys) < 2 or not pc.less(keys[1:], keys[:-1]).true_count:
        return rows
    return rows.take(to_arrow(sort_order(keys)))


def key_starts(keys: pa.Array) -> Mask:
    """True where one of the sorted keys differs from the one before it."""
    return run_starts(to_numpy(keys)) if pa.types.is_integer(keys.type) else string_run_starts(keys)


def group_sums(values: Ints, firsts: Ints) -> Ints:
    """The sum of each group of values, given the row at which each begins."""
    return np.add.reduceat(values, firsts, dtype=np.int64)
