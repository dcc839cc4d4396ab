"""Rows of a sparse matrix with their keys and fields: as CSR arrays, or as an Arrow table."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Floats, Ints, Mask, row_batches, to_arrow, to_numpy
from seq2sparse.arrays.buffers import rows_where
from seq2sparse.formats.tables.fields import LABEL

KEYS_ONLY = pa.schema([pa.field("key", pa.string(), nullable=False)])
KEYS_AND_LABELS = KEYS_ONLY.append(pa.field(LABEL, pa.string()))


class MatrixRows(NamedTuple):
    fields: pa.RecordBatch
    """The column `key`, and then those that were carried from the input."""
    offsets: Ints
    """From 0."""
    indices: Ints
    values: Floats

    @property
    def keys(self) -> pa.StringArray:
        return self.fields["key"]

    @classmethod
    def from_table(cls, table: pa.RecordBatch) -> Self:
        offsets = to_numpy(table["indices"].offsets)
        indices, values = (to_numpy(table[name].flatten()) for name in ("indices", "values"))
        return cls(table.drop_columns(["indices", "values"]), offsets - offsets[0], indices, values)

    @classmethod
    def batches_of(cls, table: pa.RecordBatch, entries: int) -> Iterator[Self]:
        for start, stop in row_batches(to_numpy(table["indices"].offsets), entries):
            yield cls.from_table(table[start:stop])

    def table(self) -> pa.RecordBatch:
        lists = [self.lists(to_arrow(numbers)) for numbers in (self.indices, self.values)]
        schema = table_schema(self.fields.schema, self.values.dtype.name)
        return pa.record_batch([*self.fields.columns, *lists], schema=schema)

    def lists(self, items: pa.Array) -> pa.ListArray:
        """One item for each entry, as a list for each row."""
        return pa.ListArray.from_arrays(to_arrow(self.offsets.astype(np.int32)), items)

    def without_empty(self, kept: Mask) -> "MatrixRows":
        """Only the `kept` rows. The others must have no entries."""
        offsets = np.append(self.offsets[:-1][kept], self.offsets[-1])
        return self._replace(fields=rows_where(self.fields, kept), offsets=offsets)

    def as_dtype(self, dtype: str) -> "MatrixRows":
        return self._replace(values=self.values.astype(dtype, copy=False))


def table_schema(fields: pa.Schema, dtype: str) -> pa.Schema:
    lists = {"indices": pa.int32(), "values": pa.from_numpy_dtype(np.dtype(dtype))}
    return pa.schema([*fields, *(pa.field(name, pa.list_(item), False) for name, item in lists.items())])


def folder_labels(keys: pa.StringArray) -> pa.StringArray:
    """Each key's first folder. That of "/a/1" and of "a/1" is "a". That of "/1" and of "1" is ""."""
    return pc.extract_regex(keys, "^/*(?:(?P<folder>[^/]+)/)?").field("folder")


def labelled_keys(keys: pa.StringArray) -> pa.RecordBatch:
    """The fields of documents from SequenceFiles, whose label is in the key, as for Mahout's `trainnb`."""
    return pa.record_batch([keys, folder_labels(keys)], schema=KEYS_AND_LABELS)


class RowQueue:
    """Hands out the rows of some tables in other portions than they come in."""

    def __init__(self, tables: Iterable[pa.RecordBatch]) -> None:
        self._tables: Iterator[pa.RecordBatch] = filter(len, tables)
        self._rest: pa.RecordBatch | None = None

    def take(self, count: int) -> pa.RecordBatch | None:
        """The next `count` rows; fewer at the end, and then None."""
        taken = []
        while count and (table := self._rest or next(self._tables, None)):
            taken.append(table[: min(count, len(table))])
            self._rest, count = table[len(taken[-1]) :], count - len(taken[-1])
        return pa.concat_batches(taken) if len(taken) > 1 else next(iter(taken), None)
