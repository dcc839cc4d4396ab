"""What a file's name and first bytes say about it."""

import re
from posixpath import splitext

from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.formats.writables.classes import MAGIC, STRING_TUPLE

# How much of a file `signature` needs, and how much `holds_tokens` does.
SIGNATURE_BYTES = 10
HEAD_BYTES = 256

COMPRESSIONS = {
    "gzip": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
COMPRESSED = (".gz", ".gzip", ".bz2", ".zst", ".zstd")
_SIGNATURES = {row.name: row.signature for row in INPUT_FORMATS.values() if row.signature} | COMPRESSIONS
_KINDS = {extension: row.name for row in INPUT_FORMATS.values() for extension in row.extensions}


def extension_of(name: str) -> str:
    """Such as "csv" for `a.CSV.gz`."""
    stem, extension = splitext(name.lower())
    return (splitext(stem)[1] if extension in COMPRESSED else extension)[1:]


def kind_by_name(name: str) -> str | None:
    return _KINDS.get(extension_of(name))


def signature(head: bytes) -> str | None:
    """One of BINARY_KINDS or COMPRESSIONS, or None for any other file."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head)), None)


def holds_tokens(head: bytes) -> bool:
    """Whether a SequenceFile's values are StringTuples. Unlike `read_header`, this needs no NumPy."""
    key_class = head[len(MAGIC) + 1 :]
    return bool(key_class) and key_class[key_class[0] + 2 :].startswith(STRING_TUPLE.encode())
