"""A quick reader for sparse vectors whose indices ascend and are written whole, as we write them.

Such a vector is a stretch of entries with one-byte varints, then one with two-byte varints, and so on. Each
stretch has a fixed width, so it is read as a table, without finding its entries one after another.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Bytes, Floats, Ints, binary_array, binary_parts, offsets_of, to_arrow
from seq2sparse.arrays.buffers import cut
from seq2sparse.formats.writables.vints import read_varints, varint_sizes

_VALUE_BYTES = 8
# A varint is decoded within a 32-bit word.
_MOST_VARINT_BYTES = 4


class OrderedEntries(NamedTuple):
    offsets: Ints
    indices: Ints
    values: Floats
    ends: Ints
    """Where the entries of each vector end."""


def read_ordered(data: Bytes, starts: Ints, stops: Ints, size: int) -> OrderedEntries | None:
    """`starts` are at the vectors' counts. None unless all are in order, sound and of this `size`."""
    counts, positions = read_varints(data, starts)
    longest = int(varint_sizes(np.array([max(size - 1, 0)]))[0])
    if longest > _MOST_VARINT_BYTES or (counts > stops - positions).any():
        return None
    remaining, lengths, indices, values = counts, [], [], []
    for varint_bytes in range(1, longest + 1):
        found = remaining if varint_bytes == longest else _leading(data, positions, remaining, varint_bytes)
        ends = positions + found * (varint_bytes + _VALUE_BYTES)
        if (ends > stops).any():
            return None
        stretches = binary_parts(cut(data, positions, ends))[1]
        if (table := _read_table(stretches, varint_bytes)) is None:
            return None
        lengths.append(found)
        indices.append(table[0])
        values.append(table[1])
        positions, remaining = ends, remaining - found

    offsets, in_rows = offsets_of(counts), _by_row(indices, lengths).view(np.int32)
    rises = np.ones(len(in_rows) + 1, np.bool_)
    np.greater(in_rows[1:], in_rows[:-1], out=rises[1:-1])
    rises[offsets] = True
    if not rises.all() or in_rows.max(initial=-1) >= size:
        return None
    return OrderedEntries(offsets, in_rows, _by_row(values, lengths).view(np.float64), positions)


def _leading(data: Bytes, starts: Ints, counts: Ints, varint_bytes: int) -> Ints:
    """How many entries of each vector come before the first with a longer varint."""
    width = varint_bytes + _VALUE_BYTES
    offsets = offsets_of(np.minimum(counts, 128**varint_bytes))
    last_bytes = np.repeat(starts + varint_bytes - 1 - width * offsets[:-1], np.diff(offsets))
    last_bytes += np.arange(0, width * offsets[-1], width)
    longer = np.append(np.flatnonzero(data.take(last_bytes, mode="clip") >= 0x80), offsets[-1])
    found: Ints = np.minimum(longer[longer.searchsorted(offsets[:-1])], offsets[1:]) - offsets[:-1]
    return found


def _read_table(data: Bytes, varint_bytes: int) -> tuple[Ints, Floats] | None:
    """The indices and values of entries of one width, or None if a varint has another size."""
    table = data.reshape(-1, varint_bytes + _VALUE_BYTES)
    words = table[:, :4].view("<u4")[:, 0].copy()
    top_bits = int.from_bytes(b"\x80" * varint_bytes)
    if (words & top_bits != top_bits >> 8).any():
        return None
    indices = words & 0x7F
    for place in range(1, varint_bytes):
        indices |= words >> place & 0x7F << 7 * place
    return indices, table[:, varint_bytes:].view(">f8")[:, 0].astype(np.float64)


def _by_row(tables: list[Ints] | list[Floats], lengths: list[Ints]) -> Bytes:
    """The bytes of the tables' numbers, with the stretches of each vector brought together."""
    numbers = np.concatenate(tables)
    stretches = binary_array(offsets_of(np.concatenate(lengths)) * numbers.itemsize, numbers.view(np.uint8))
    order = np.arange(len(stretches)).reshape(len(tables), -1).T.ravel()
    joined: pa.BinaryArray = pc.take(stretches, to_arrow(order), boundscheck=False)
    return binary_parts(joined)[1]
