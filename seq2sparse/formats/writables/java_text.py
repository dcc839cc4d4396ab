"""Text as Java reads and writes it. Only the rare values where Java differs from UTF-8 leave the arrays."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import binary_parts
from seq2sparse.arrays.buffers import replace_rows
from seq2sparse.formats.cursor import FormatError

ROWS_CHECKED_TOGETHER = 64
# Java replaces an encoded surrogate as one malformed sequence, and Python each of its bytes.
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def to_text(payloads: pa.BinaryArray) -> tuple[pa.StringArray, int]:
    """The text that Hadoop reads, with U+FFFD for each malformed sequence, and how many values had one."""
    repairs = {} if _is_utf8(payloads) else _repairs(payloads)
    return replace_rows(payloads, repairs).view(pa.string()), len(repairs)


def to_modified_utf8(strings: pa.StringArray) -> pa.BinaryArray:
    """As DataOutput.writeUTF: NUL takes two bytes, and each half of a surrogate pair three."""
    return _convert_rows(strings.view(pa.binary()), b"\x00\xf0\xf1\xf2\xf3\xf4", _modify)


def from_modified_utf8(raw: pa.BinaryArray) -> pa.StringArray:
    """The inverse of `to_modified_utf8`. Half a surrogate pair reads as U+FFFD."""
    converted = _convert_rows(raw, b"\xc0\xed", _unmodify)
    if not _is_utf8(converted):
        raise FormatError("a name is not in Java's modified UTF-8")
    return converted.view(pa.string())


def _is_utf8(payloads: pa.BinaryArray) -> bool:
    try:
        payloads.view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _repairs(payloads: pa.BinaryArray) -> dict[int, bytes]:
    repairs = {}
    for first in range(0, len(payloads), ROWS_CHECKED_TOGETHER):
        suspects = payloads[first : first + ROWS_CHECKED_TOGETHER]
        if _is_utf8(suspects):
            continue
        for row, payload in enumerate(suspects.to_pylist(), first):
            try:
                payload.decode()
            except UnicodeDecodeError:
                repairs[row] = _SURROGATE.sub(b"\xff", payload).decode(errors="replace").encode()
    return repairs


def _convert_rows(
    rows: pa.BinaryArray, telltales: bytes, convert: Callable[[bytes], bytes]
) -> pa.BinaryArray:
    """Converts the rows that hold one of the bytes `telltales`."""
    offsets, data = binary_parts(rows)
    is_telltale = np.zeros(256, np.bool_)
    is_telltale[list(telltales)] = True
    affected = offsets.searchsorted(np.flatnonzero(is_telltale.take(data)), "right") - 1
    return replace_rows(rows, {row: convert(rows[row].as_py()) for row in set(affected.tolist())})


def _modify(utf8: bytes) -> bytes:
    def surrogate_pair(match: re.Match[str]) -> str:
        high, low = divmod(ord(match[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    halves = _BEYOND_16_BITS.sub(surrogate_pair, utf8.decode())
    return halves.encode(errors="surrogatepass").replace(b"\x00", b"\xc0\x80")


def _unmodify(modified: bytes) -> bytes:
    try:
        halves = modified.replace(b"\xc0\x80", b"\x00").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        raise FormatError("a name is not in Java's modified UTF-8") from None
    return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").encode()
