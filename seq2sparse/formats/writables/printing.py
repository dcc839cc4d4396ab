"""Writables as their toString() prints them in Java, a batch at a time."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import (
    Floats,
    Ints,
    binary_parts,
    join_strings,
    repeated_string,
    string_scalar,
    to_arrow,
    to_numpy,
)
from seq2sparse.arrays.buffers import from_list
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import decode, to_text
from seq2sparse.formats.writables.java_numbers import print_floats
from seq2sparse.formats.writables.vectors import Vectors, decode_vectors

_HEX = from_list([b"%02x" % byte for byte in range(256)]).view(pa.string())


def concatenate(*pieces: pa.Array | str) -> pa.StringArray:
    """Row by row, where a str is the same in every row. A null in any piece makes the row null."""
    return join_strings([string_scalar(piece) if isinstance(piece, str) else piece for piece in pieces], "")


def print_integers(numbers: Ints) -> pa.StringArray:
    return to_arrow(numbers).cast(pa.string())


def print_writables(class_name: str, raw: pa.BinaryArray, where: str) -> pa.StringArray:
    """Messages begin with `where`."""
    if class_name == classes.VECTOR:
        return _vectors(decode_vectors(raw, where))
    values = decode(class_name, raw, where)
    return _PRINTERS[class_name](values) if class_name in _PRINTERS else values.cast(pa.string())


def print_entries(offsets: Ints, labels: pa.StringArray, values: Floats) -> pa.StringArray:
    """`{label:value,label:value}` for each CSR row."""
    return concatenate("{", _join_rows(offsets, join_strings([labels, print_floats(values)], ":"), ","), "}")


def without_zeros(vectors: Vectors) -> tuple[Ints, Ints, Floats]:
    """The offsets, indices and values that Mahout prints, which leave out even a zero that was stored."""
    kept = np.flatnonzero(vectors.values)
    return kept.searchsorted(vectors.offsets), vectors.indices[kept], vectors.values[kept]


def _vectors(vectors: Vectors) -> pa.StringArray:
    offsets, indices, values = without_zeros(vectors)
    entries = print_entries(offsets, print_integers(indices), values)
    if vectors.names is None:
        return entries
    return pc.coalesce(concatenate(vectors.names, ":", entries), entries)


def _join_rows(offsets: Ints, items: pa.StringArray, separator: str) -> pa.StringArray:
    rows = pa.ListArray.from_arrays(to_arrow(offsets.astype(np.int32)), items)
    return pc.binary_join(rows, string_scalar(separator))


def _bytes(values: pa.BinaryArray) -> pa.StringArray:
    offsets, data = binary_parts(values)
    return _join_rows(offsets, _HEX.take(to_arrow(data)), " ")


def _tuples(values: pa.ListArray) -> pa.StringArray:
    return concatenate("[", _join_rows(to_numpy(values.offsets), to_text(values.values)[0], ", "), "]")


# Arrow prints the others, integers and booleans, as Java does.
_PRINTERS: dict[str, Callable[[pa.Array], pa.StringArray]] = {
    classes.TEXT: lambda values: to_text(values)[0],
    classes.BYTES: _bytes,
    classes.FLOAT: lambda values: print_floats(to_numpy(values).astype(np.float32)),
    classes.DOUBLE: lambda values: print_floats(to_numpy(values)),
    classes.NULL: lambda values: repeated_string("(null)", len(values)),
    classes.STRING_TUPLE: _tuples,
}
