"""Texts, tokens and keys from the values of a binary format."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import offsets_of, to_arrow, to_numpy
from seq2sparse.arrays.buffers import from_list
from seq2sparse.formats.tables.rows import join_texts
from seq2sparse.formats.text.decoding import Decoding
from seq2sparse.formats.writables.coding import StringTupleEncoder
from seq2sparse.formats.writables.java_text import to_text


def decode_texts(raw: pa.BinaryArray, decoding: Decoding, where: str) -> tuple[pa.StringArray, int]:
    """The texts, and how many had bytes replaced. Unless an option says otherwise, they read as in Hadoop."""
    if decoding.is_utf8:
        texts, malformed = to_text(raw)
        if not malformed or decoding.errors != "strict":
            return texts, malformed
    decoded = [b"".join(decoding.to_utf8([value], f"a text in {where}")) for value in raw.to_pylist()]
    malformed = sum("\ufffd".encode() in text for text in decoded) if decoding.errors == "replace" else 0
    return from_list(decoded).view(pa.string()), malformed


def key_texts(raw: pa.BinaryArray) -> pa.StringArray:
    """A byte that is not UTF-8 becomes an escape, since with U+FFFD different keys would merge."""
    keys, malformed = to_text(raw)
    if malformed:
        escaped = [key.decode(errors="backslashreplace").encode() for key in raw.to_pylist()]
        return from_list(escaped).view(pa.string())
    return keys


def string_tuples(columns: Sequence[pa.Array]) -> pa.BinaryArray:
    """Each row's lists of tokens as one raw StringTuple. A null list or token adds nothing."""
    lists = [column.cast(pa.list_(pa.string())) for column in columns]
    tokens = pa.concat_arrays([pc.list_flatten(column) for column in lists])
    zero = to_arrow(np.zeros(1, np.int32))[0]
    lengths = [to_numpy(pc.list_value_length(column).fill_null(zero)) for column in lists]
    present = np.flatnonzero(to_numpy(tokens.is_valid().cast(pa.uint8())))
    rows = np.concatenate([np.repeat(np.arange(len(counts)), counts) for counts in lengths])[present]
    offsets = offsets_of(np.bincount(rows, minlength=len(columns[0])))
    return StringTupleEncoder(join_texts([tokens])).encode(present[rows.argsort(kind="stable")], offsets)
