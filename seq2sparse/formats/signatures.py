"""What a file's first bytes say about it."""

import re

from seq2sparse.formats.writables.classes import MAGIC, STRING_TUPLE

# How much of a file `signature` needs, and how much `holds_tokens` does.
SIGNATURE_BYTES = 10
HEAD_BYTES = 256

# Each is long enough that no text begins so: "SEQUEL", "PAR1 is" and "BZh" are all text.
_SIGNATURES = {
    "sequencefile": re.compile(MAGIC + rb"[\x01-\x08]"),
    "parquet": re.compile(rb"PAR1\x15"),
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
BINARY_KINDS = ("sequencefile", "parquet")
COMPRESSIONS = ("gzip", "bz2", "zstd")


def signature(head: bytes) -> str | None:
    """One of BINARY_KINDS or COMPRESSIONS, or None for any other file."""
    return next((name for name, pattern in _SIGNATURES.items() if pattern.match(head)), None)


def holds_tokens(head: bytes) -> bool:
    """Whether a SequenceFile's values are StringTuples. Unlike `read_header`, this needs no NumPy."""
    key_class = head[len(MAGIC) + 1 :]
    return bool(key_class) and key_class[key_class[0] + 2 :].startswith(STRING_TUPLE.encode())
