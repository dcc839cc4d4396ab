"""Hadoop's Writables and Mahout's StringTuple, a batch at a time. A raw batch is a pa.BinaryArray.

Text         vint length, UTF-8        BytesWritable  int32 length, bytes
StringTuple  int32 count, Text...      numbers        big-endian, or a vint
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Bytes, Floats, Ints, binary_array, binary_parts, offsets_of, to_arrow
from seq2sparse.arrays.buffers import bytes_of, cut, from_list, from_numbers, join, lengths_of, unaligned
from seq2sparse.errors import InputError
from seq2sparse.formats.cursor import Buffer, Cursor, FormatError, check_limit
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.chains import find_items
from seq2sparse.formats.writables.java_text import to_text
from seq2sparse.formats.writables.vints import encode_vints, read_vints
from seq2sparse.limits import MAX_RECORD_BYTES

__all__ = [
    "StringTupleEncoder",
    "decode",
    "encode_doubles",
    "encode_ints",
    "encode_longs",
    "encode_texts",
    "max_size",
    "to_text",
]

MAX_JAVA_INT = (1 << 31) - 1


def encode_texts(strings: pa.Array) -> pa.BinaryArray:
    return join(encode_vints(lengths_of(strings)), strings.view(pa.binary()))


def encode_ints(numbers: Ints) -> pa.BinaryArray:
    return from_numbers(numbers, ">i4")


def encode_longs(numbers: Ints) -> pa.BinaryArray:
    return from_numbers(numbers, ">i8")


def encode_doubles(numbers: Floats | Ints) -> pa.BinaryArray:
    return from_numbers(numbers, ">f8")


class StringTupleEncoder:
    """Encodes documents whose tokens are positions in one vocabulary."""

    def __init__(self, vocabulary: pa.StringArray) -> None:
        # An extra entry of four zero bytes is put before each document, and then overwritten with its count.
        self._room_for_count = len(vocabulary)
        self._texts = pa.concat_arrays([encode_texts(vocabulary), from_list([bytes(4)])])

    def encode(self, ids: Ints, offsets: Ints, tokens_at_once: int = 1 << 18) -> pa.BinaryArray:
        """A StringTuple for each document `ids[offsets[i]:offsets[i + 1]]`."""
        encoded = bytearray()
        starts = np.empty(len(offsets), np.int64)
        for first in range(0, len(ids) + 1, tokens_at_once):
            beginning = slice(*offsets[:-1].searchsorted([first, first + tokens_at_once]))
            places = offsets[beginning] - first
            some_ids = ids[first : first + tokens_at_once].astype(np.int32, copy=False)
            rows = to_arrow(np.insert(some_ids, places, self._room_for_count))
            texts = pc.take(self._texts, rows, boundscheck=False)
            starts[beginning] = binary_parts(texts)[0][places + np.arange(len(places))]
            starts[beginning] += len(encoded)
            encoded += bytes_of(texts)
            if len(encoded) > MAX_JAVA_INT:
                raise InputError("the tokens of a document take more than a SequenceFile's 2 GiB: split it")
        starts[-1] = len(encoded)
        data = np.frombuffer(encoded, np.uint8)
        unaligned(data, ">i4")[starts[:-1]] = np.diff(offsets)
        return binary_array(starts, data)


def decode(class_name: str, raw: pa.BinaryArray, where: str) -> pa.Array:
    """The values of raw Writables. Text stays binary until `to_text`. Messages begin with `where`."""
    if class_name not in _DECODERS:
        readable = ", ".join(name.rpartition(".")[2] for name in _DECODERS)
        raise InputError(
            f"{where}: cannot read the class {class_name}; write the file with one of {readable}"
        )
    try:
        return _DECODERS[class_name](*binary_parts(raw))
    except FormatError as error:
        raise error.at(f"{where}: a record from there on is not a valid {class_name}") from None


def max_size(class_name: str, front: Buffer) -> int:
    """The most bytes that a Writable can have, judged by its first few."""
    cursor = Cursor(iter([front]))
    if class_name in (classes.TEXT, classes.BYTES):
        length = cursor.take_vint() if class_name == classes.TEXT else cursor.take_int()
        check_limit("a record", cursor.position + length, MAX_RECORD_BYTES)
        return cursor.position + length
    is_number = class_name in _DECODERS and class_name != classes.STRING_TUPLE
    return len(front) if is_number else MAX_RECORD_BYTES


def _check_ends(ends: Ints, offsets: Ints) -> None:
    if not np.array_equal(ends, offsets[1:]):
        raise FormatError("its length is wrong")


def _leading_vints(offsets: Ints, data: Bytes) -> tuple[Ints, Ints]:
    if not np.diff(offsets).all():
        raise FormatError("it is empty")
    return read_vints(data, offsets[:-1])


def _leading_ints(offsets: Ints, data: Bytes) -> tuple[Ints, Ints]:
    if (np.diff(offsets) < 4).any():
        raise FormatError("it is too short")
    return unaligned(data, ">i4")[offsets[:-1]].astype(np.int64), offsets[:-1] + np.int64(4)


def _decode_sized(
    read_lengths: Callable[[Ints, Bytes], tuple[Ints, Ints]], offsets: Ints, data: Bytes
) -> pa.Array:
    lengths, starts = read_lengths(offsets, data)
    if (lengths < 0).any():
        raise FormatError("its length is negative")
    _check_ends(starts + lengths, offsets)
    return cut(data, starts, offsets[1:])


def _decode_fixed(stored: str, wanted: str, offsets: Ints, data: Bytes) -> pa.Array:
    _check_ends(offsets[:-1] + np.dtype(stored).itemsize, offsets)
    # Widening a signalling NaN would print a warning.
    with np.errstate(invalid="ignore"):
        return to_arrow(data.view(stored).astype(wanted))


def _decode_booleans(offsets: Ints, data: Bytes) -> pa.Array:
    return _decode_fixed("u1", "u1", offsets, data).cast(pa.bool_())


def _decode_vints(offsets: Ints, data: Bytes) -> pa.Array:
    values, ends = _leading_vints(offsets, data)
    _check_ends(ends, offsets)
    return to_arrow(values)


def _decode_nulls(offsets: Ints, data: Bytes) -> pa.Array:
    _check_ends(offsets[:-1], offsets)
    return pa.nulls(len(offsets) - 1)


def _decode_string_tuples(offsets: Ints, data: Bytes) -> pa.Array:
    def text_ends(positions: Ints) -> Ints:
        lengths, starts = read_vints(data, positions)
        # As unsigned numbers, negative lengths also lead past the end.
        return starts + np.minimum(lengths.view(np.uint64), len(data)).view(np.int64)

    counts, first_texts = _leading_ints(offsets, data)
    texts, ends = find_items(first_texts, offsets[1:], counts, text_ends)
    _check_ends(ends, offsets)
    lengths, starts = read_vints(data, texts)
    tokens = cut(data, starts, starts + lengths)
    return pa.ListArray.from_arrays(to_arrow(offsets_of(counts).astype(np.int32)), tokens)


_DECODERS: dict[str, Callable[[Ints, Bytes], pa.Array]] = {
    classes.TEXT: partial(_decode_sized, _leading_vints),
    classes.BYTES: partial(_decode_sized, _leading_ints),
    classes.INT: partial(_decode_fixed, ">i4", "i8"),
    classes.LONG: partial(_decode_fixed, ">i8", "i8"),
    classes.VINT: _decode_vints,
    classes.VLONG: _decode_vints,
    classes.FLOAT: partial(_decode_fixed, ">f4", "f8"),
    classes.DOUBLE: partial(_decode_fixed, ">f8", "f8"),
    classes.BOOLEAN: _decode_booleans,
    classes.NULL: _decode_nulls,
    classes.STRING_TUPLE: _decode_string_tuples,
}
