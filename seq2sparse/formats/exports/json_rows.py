"""A matrix as JSON Lines: an object for each row, with its key, its fields and its entries."""

import base64
import datetime
import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import join_strings, offsets_of, string_scalar, to_arrow
from seq2sparse.arrays.buffers import from_list
from seq2sparse.formats.exports.matrices import lines, printed
from seq2sparse.formats.exports.name_lists import on_one_line, quoted
from seq2sparse.formats.exports.rows import MatrixRows


def write_jsonl(file: BinaryIO, matrix: Iterable[MatrixRows]) -> None:
    """{"key": "a", "indices": [3, 8], "values": [0.5, 2]}"""
    for rows in matrix:
        file.write(_objects(rows, "indices", printed(rows.indices)))


def write_top_terms(file: BinaryIO, matrix: Iterable[MatrixRows], terms: pa.Array, top: int) -> None:
    """{"key": "a", "terms": ["pear", "fig"], "values": [2, 0.5]}"""
    for rows in (_heaviest(rows, top) for rows in matrix):
        file.write(_objects(rows, "terms", quoted(terms.take(to_arrow(rows.indices)).cast(pa.string()))))


def _heaviest(rows: MatrixRows, top: int) -> MatrixRows:
    """The `top` entries of each row, the heaviest first. Ties are in the order of the ids."""
    lengths = np.diff(rows.offsets).astype(np.int64)
    order = np.lexsort([-rows.values, np.repeat(np.arange(len(lengths)), lengths)])
    chosen = order[np.arange(len(order)) - np.repeat(rows.offsets[:-1], lengths) < top]
    offsets = offsets_of(np.minimum(lengths, top))
    return MatrixRows(rows.fields, offsets, rows.indices[chosen], rows.values[chosen])


def _objects(rows: MatrixRows, name: str, items: pa.StringArray) -> memoryview:
    opened = from_list([_json(fields)[:-1].encode() for fields in rows.fields.to_pylist()]).view(pa.string())
    comma, before, between, after = map(string_scalar, [",", f',"{name}":[', '],"values":[', "]}"])
    named, values = (pc.binary_join(rows.lists(texts), comma) for texts in (items, printed(rows.values)))
    return lines(join_strings([opened, before, named, between, values, after], ""))


def _json(fields: dict[str, Any]) -> str:
    try:
        text = json.dumps(
            fields, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_text
        )
    except ValueError:  # JSON has no NaN and no infinity, so they become null.
        return _json(json.loads(json.dumps(fields, default=_as_text), parse_constant=lambda _: None))
    return on_one_line(text)


def _as_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
