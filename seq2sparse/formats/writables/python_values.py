"""Writables as plain Python values, and back."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import binary_array, to_numpy
from seq2sparse.arrays.buffers import from_list, from_numbers, join, lengths_of
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import StringTupleEncoder, decode, encode_texts, to_text
from seq2sparse.formats.writables.vector_writer import VectorEncoder
from seq2sparse.formats.writables.vectors import decode_vectors
from seq2sparse.limits import MAX_TERMS

# What encoding raises for a value that does not suit its class. Arrow's errors derive from these.
UNSUITABLE = (TypeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Vector:
    """A VectorWritable. A dense one's zeros are left out."""

    size: int
    entries: dict[int, float]
    name: str | None = None


def to_python(class_name: str, raw: pa.BinaryArray, where: str) -> list[Any]:
    if class_name == classes.VECTOR:
        return _to_vectors(raw, where)
    values = decode(class_name, raw, where)
    if class_name == classes.TEXT:
        values = to_text(values)[0]
    elif class_name == classes.STRING_TUPLE:
        values = pa.ListArray.from_arrays(values.offsets, to_text(values.values)[0])
    found: list[Any] = values.to_pylist()
    return found


def _to_vectors(raw: pa.BinaryArray, where: str) -> list[Vector]:
    vectors = decode_vectors(raw, where)
    indices, values = vectors.indices.tolist(), vectors.values.tolist()
    names = [None] * len(raw) if vectors.names is None else vectors.names.to_pylist()
    rows = zip(vectors.sizes.tolist(), pairwise(vectors.offsets.tolist()), names, strict=True)
    return [
        Vector(size, dict(zip(indices[start:stop], values[start:stop], strict=True)), name)
        for size, (start, stop), name in rows
    ]


def class_of(value: object) -> str | None:
    """The Writable that holds such a value, if there is one."""
    return next((name for kind, name in _CLASSES if isinstance(value, kind)), None)


def _array(values: Sequence[Any], kinds: Any, arrow_type: pa.DataType) -> pa.Array:
    """Arrow alone would take None for anything, bytes for text and 1.5 for an integer."""
    for kind in set(map(type, values)):
        if not issubclass(kind, kinds):
            raise TypeError(f"its type is {kind.__name__}")
    return pa.array(values, arrow_type)


def _texts(values: Sequence[Any]) -> pa.BinaryArray:
    return encode_texts(_array(values, str, pa.string()))


def _bytes(values: Sequence[Any]) -> pa.BinaryArray:
    raw = _array(values, bytes | bytearray, pa.binary())
    return join(from_numbers(lengths_of(raw), ">i4"), raw)


def _numbers(kinds: Any, dtype: str, values: Sequence[Any]) -> pa.BinaryArray:
    native = pa.from_numpy_dtype(np.dtype(dtype).newbyteorder("="))
    numbers = to_numpy(_array(values, kinds, native))
    if any(abs(values[place]) != np.inf for place in np.flatnonzero(np.isinf(numbers)).tolist()):
        raise OverflowError("it is too large")
    return from_numbers(numbers, dtype)


def _booleans(values: Sequence[Any]) -> pa.BinaryArray:
    return from_numbers(to_numpy(_array(values, bool | np.bool_, pa.bool_()).cast(pa.uint8())), "u1")


def _nulls(values: Sequence[Any]) -> pa.BinaryArray:
    return binary_array(np.zeros(len(_array(values, type(None), pa.null())) + 1, np.int32), b"")


def _string_tuples(values: Sequence[Any]) -> pa.BinaryArray:
    lists = _array(values, list | tuple, pa.list_(pa.string()))
    if lists.values.null_count:
        raise TypeError("it holds None")
    return StringTupleEncoder(lists.values).encode(np.arange(len(lists.values)), to_numpy(lists.offsets))


def _vector(vector: Any) -> bytes:
    if not isinstance(vector, Vector):
        raise TypeError(f"its type is {type(vector).__name__}")
    entries = dict(vector.entries)
    indices = to_numpy(_array(list(entries), _INTEGER, pa.int64()))
    values = to_numpy(_array(list(entries.values()), _NUMBER, pa.float64()))
    if not (
        indices.min(initial=0) >= 0 and indices.max(initial=-1) < operator.index(vector.size) <= MAX_TERMS
    ):
        raise ValueError("an index or its size is out of range")
    order = indices.argsort()
    names = None if vector.name is None else _array([vector.name], str, pa.string())
    layout = VectorEncoder(vector.size, sequential=False).prepare(
        np.array([0, len(order)]), indices[order], names
    )
    raw: bytes = layout.fill(values[order])[0].as_py()
    return raw


_INTEGER = int | np.integer
_NUMBER = int | float | np.integer | np.floating
_CLASSES: list[tuple[Any, str]] = [
    (str, classes.TEXT),
    (bytes | bytearray, classes.BYTES),
    (bool | np.bool_, classes.BOOLEAN),
    (_INTEGER, classes.LONG),
    (_NUMBER, classes.DOUBLE),
    (type(None), classes.NULL),
    (list | tuple, classes.STRING_TUPLE),
    (Vector, classes.VECTOR),
]
ENCODERS: dict[str, Callable[[Sequence[Any]], pa.BinaryArray]] = {
    classes.TEXT: _texts,
    classes.BYTES: _bytes,
    classes.INT: partial(_numbers, _INTEGER, ">i4"),
    classes.LONG: partial(_numbers, _INTEGER, ">i8"),
    classes.FLOAT: partial(_numbers, _NUMBER, ">f4"),
    classes.DOUBLE: partial(_numbers, _NUMBER, ">f8"),
    classes.BOOLEAN: _booleans,
    classes.NULL: _nulls,
    classes.STRING_TUPLE: _string_tuples,
    classes.VECTOR: lambda vectors: from_list(list(map(_vector, vectors))),
}
