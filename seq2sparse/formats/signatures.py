"""What a file's name and first bytes say about it."""

import re

from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.formats.text.compression import COMPRESSED
from seq2sparse.formats.writables.classes import MAGIC, STRING_TUPLE

# Enough of a file to know its kind, and whether it is text.
HEAD_BYTES = 4096

_SIGNATURES = {row.name: re.compile(row.signature) for row in INPUT_FORMATS.values() if row.signature}
_KINDS = {extension: row.name for row in INPUT_FORMATS.values() for extension in row.extensions}


def without_compression(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(COMPRESSED) else name


def kind_by_name(name: str) -> str | None:
    """Such as "csv" for `a.CSV.gz`."""
    _, dot, extension = without_compression(name).rpartition(".")
    return _KINDS.get(extension.lower()) if dot else None


def signature(head: bytes) -> str | None:
    """One of BINARY_KINDS, or None for any other file."""
    return next((name for name, pattern in _SIGNATURES.items() if pattern.match(head)), None)


def holds_tokens(head: bytes) -> bool:
    """Whether a SequenceFile's values are StringTuples. Unlike `read_header`, this needs no NumPy."""
    key_class = head[len(MAGIC) + 1 :]
    return bool(key_class) and key_class[key_class[0] + 2 :].startswith(STRING_TUPLE.encode())
