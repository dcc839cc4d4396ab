"""Texts that are in memory, in whatever holds them, as batches of Arrow strings."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import pyarrow as pa

from seq2sparse.analysis.tokenizers.characters import from_utf8
from seq2sparse.errors import InputError
from seq2sparse.limits import MIB

Texts: TypeAlias = Iterable[Any]
"""Strings in a list, a generator, or a column of NumPy, pandas, Polars or Arrow. A missing one is empty."""

# Small batches spread better over the cores, and large ones share more terms. So they grow with the input.
BATCH_BYTES, _MOST_BATCH_BYTES = 2 * MIB, 12 * MIB
_ROWS_AT_ONCE = 1024
# What a text costs besides its characters, so that empty texts also fill a batch.
_ROW_BYTES = 16


def text_batches(texts: Texts) -> Iterator[pa.StringArray]:
    """There is always one batch, even if it is empty."""
    batch: list[bytes] = []
    size, limit = 0, BATCH_BYTES
    for number, text in enumerate(_values(texts)):
        if size >= limit:
            yield from_utf8(batch)
            batch, size, limit = [], 0, min(limit + limit // 8, _MOST_BATCH_BYTES)
        if not isinstance(text, str) and not _is_missing(text):
            raise InputError(f"text {number:,} is {text!r:.60}, of type {type(text).__name__}: give strings")
        # Half of a surrogate pair has no UTF-8. It becomes a question mark.
        batch.append(text.encode(errors="replace") if isinstance(text, str) else b"")
        size += len(batch[-1]) + _ROW_BYTES
    yield from_utf8(batch)


def _values(texts: Texts) -> Iterator[Any]:
    """Refuses what Python would iterate over in some other way than text by text."""
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise InputError(f"the texts are a whole {type(texts).__name__}: give its one column of texts")
    if isinstance(texts, str | bytes | os.PathLike) or not isinstance(texts, Iterable):
        raise InputError(f"the texts are {texts!r:.60}: give a list of texts, even of one")
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            yield from texts.slice(start, _ROWS_AT_ONCE).to_pylist()
    else:
        yield from texts


def _is_missing(value: object) -> bool:
    """None, or either of the markers that pandas uses."""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"
