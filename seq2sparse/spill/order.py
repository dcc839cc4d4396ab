"""Sorting and grouping by key. A key is an unsigned integer, or bytes in byte order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Ints, Mask, group_starts, string_group_starts, to_arrow, to_numpy
from seq2sparse.arrays.sorting import byte_order, integer_order


@dataclass(frozen=True)
class Groups:
    """Rows grouped by key, without moving them. The groups are numbered in the order of the keys."""

    of_row: Ints
    first_rows: Ints

    def __len__(self) -> int:
        return len(self.first_rows)

    def sums(self, values: Ints) -> Ints:
        sums = np.zeros(len(self), np.int64)
        np.add.at(sums, self.of_row, values.astype(np.int64, copy=False))
        return sums


def group_rows(keys: pa.Array) -> Groups:
    """Cheaper than sorting a table, where most columns are only added up or passed on."""
    order = sort_order(keys)
    starts = key_starts(pc.take(keys, to_arrow(order), boundscheck=False))
    firsts, of_row = np.flatnonzero(starts), np.empty(len(keys), np.intp)
    starts[:1] = False
    of_row[order] = np.cumsum(starts)
    return Groups(of_row, order.take(firsts))


def sort_order(keys: pa.Array) -> Ints:
    """The stable order of the keys."""
    if pa.types.is_integer(keys.type):
        return integer_order(to_numpy(keys))
    return byte_order(keys)


def sort_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
    """The rows in stable order of their `key` column."""
    keys = rows["key"]
    return rows if _are_sorted(keys) else pc.take(rows, to_arrow(sort_order(keys)), boundscheck=False)


def key_starts(keys: pa.Array) -> Mask:
    """True where one of the sorted keys differs from the one before it."""
    return group_starts(to_numpy(keys)) if pa.types.is_integer(keys.type) else string_group_starts(keys)


def group_sums(values: Ints, firsts: Ints) -> Ints:
    """The sum of each group of values, given the row at which each begins."""
    return np.add.reduceat(values, firsts, dtype=np.int64)


def _are_sorted(keys: pa.Array) -> bool:
    if pa.types.is_integer(keys.type):
        numbers = to_numpy(keys)
        return not (numbers[1:] < numbers[:-1]).any()
    return len(keys) < 2 or not pc.less(keys[1:], keys[:-1]).true_count
