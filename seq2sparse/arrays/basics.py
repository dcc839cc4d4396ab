"""Moving between NumPy and Arrow without copies, and the few array idioms that every layer uses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """A view of a numeric array. `pa.array` would import pandas, where installed, for half a second."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_mask(chosen: Mask) -> pa.BooleanArray:
    bits = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(chosen), [None, bits])


def to_numpy(values: pa.Array) -> NDArray[Any]:
    """A view of a numeric array without nulls."""
    return np.from_dlpack(values)


def binary_parts(strings: pa.Array) -> tuple[Ints, Bytes]:
    """The offsets, counted from 0, and the bytes of a string or binary array."""
    _, offsets_buffer, data_buffer = strings.buffers()
    if not len(strings):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    offsets = np.frombuffer(offsets_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return (offsets - offsets[0] if offsets[0] else offsets), data


def binary_array(offsets: Ints, data: Bytes | bytes) -> pa.BinaryArray:
    """The inverse of `binary_parts`. `.view(pa.string())` turns it into text, unchecked."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def repeated_string(text: str, count: int) -> pa.StringArray:
    raw = text.encode(errors="backslashreplace")
    return binary_array(np.arange(count + 1) * len(raw), raw * count).view(pa.string())


def string_scalar(text: str) -> pa.StringScalar:
    """As `pa.scalar`, which would import pandas."""
    return repeated_string(text, 1)[0]


def join_strings(columns: Sequence[pa.Array | pa.Scalar], separator: str) -> pa.Array:
    """Joins columns of strings, or of binary, row by row."""
    return pc.binary_join_element_wise(*columns, repeated_string(separator, 1).view(columns[0].type)[0])


def offsets_of(lengths: Ints) -> NDArray[np.int64]:
    """Where each of a row of pieces starts, and where the last ends: [2, 3] gives [0, 2, 5]."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def group_starts(values: NDArray[Any]) -> Mask:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def group_bounds(values: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """The start and stop of each run of equal values: [5, 5, 7] gives (0, 2) and (2, 3)."""
    return pairwise([*np.flatnonzero(group_starts(values)).tolist(), len(values)])


def string_group_starts(strings: pa.Array) -> Mask:
    starts = np.ones(len(strings), np.bool_)
    if len(strings) > 1:
        starts[1:] = to_numpy(pc.not_equal(strings[1:], strings[:-1]).cast(pa.uint8()))
    return starts


def batches(offsets: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows that span at most `size` of `offsets` each. A larger row stands alone."""
    start, rows = 0, len(offsets) - 1
    while start < rows:
        limit = offsets.dtype.type(min(int(offsets[start]) + size, int(offsets[-1])))
        stop = max(start + 1, int(offsets.searchsorted(limit, "right")) - 1)
        yield start, stop
        start = stop


def row_batches(offsets: Ints, entries: int) -> Iterator[tuple[int, int]]:
    """`batches` in which a row itself counts as a few entries, so that empty rows also fill a batch."""
    return batches(offsets + 4 * np.arange(len(offsets)), entries)
