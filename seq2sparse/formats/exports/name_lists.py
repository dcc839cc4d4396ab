"""Lists of keys, terms or labels: one JSON string a line, since a name may hold any character."""

import json
import re

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import binary_parts, group_starts, join_strings, string_scalar, to_arrow
from seq2sparse.arrays.buffers import bytes_of, replace_rows
from seq2sparse.errors import InputError

# JSON allows these in a string, but some readers end a line at them.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def encode_names(names: pa.StringArray) -> memoryview:
    return bytes_of(join_strings([quoted(names), string_scalar("\n")], ""))


def quoted(names: pa.StringArray) -> pa.StringArray:
    """As JSON strings. Few names need an escape, and only those pass through Python."""
    texts = join_strings([string_scalar('"'), names, string_scalar('"')], "")
    offsets, data = binary_parts(names)
    # The last two are the first bytes of the other line breaks.
    special = (data < 0x20) | (data == ord('"')) | (data == ord("\\")) | (data == 0xC2) | (data == 0xE2)
    rows = offsets.searchsorted(np.flatnonzero(special), "right") - 1
    rows = rows[group_starts(rows)]  # `np.unique` would import numpy.ma in every worker.
    escaped = {
        row: on_one_line(json.dumps(name, ensure_ascii=False)).encode()
        for row, name in zip(rows.tolist(), names.take(to_arrow(rows)).to_pylist(), strict=True)
    }
    return replace_rows(texts.view(pa.binary()), escaped).view(pa.string())


def on_one_line(encoded: str) -> str:
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def decode_names(data: bytes, name: str) -> list[str]:
    """The names in the file that messages call `name`. Blank lines hold none."""
    names = []
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            found = json.loads(line)
            found.encode()
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f'{name}, line {number}: {line[:60]!r} is not a JSON string in UTF-8; write it as "name"'
            ) from None
        names.append(found)
    return names
