"""Telling that a file is not text, so that nobody is advised to decode it with another charset."""

import codecs
import re

from seq2sparse.errors import InputError
from seq2sparse.formats.archives import OFFICE_SIGNATURE, TAR_SIGNATURE, ZIP_SIGNATURE

_EXTRACT = "save its text as a text file"
_REMOVE = "move it out of the input, or choose the other files with a glob"
_CONVERT = "convert it to Parquet or JSON Lines"
_UNPACK = "unpack it first"
_NAME_IT = "unpack it, or give it to -i under a name that ends in .zip or .tar"
# The first bytes, what they show the file to be, and what to do about it.
_KINDS = [
    (re.compile(signature, re.DOTALL), description, remedy)
    for signature, description, remedy in (
        (rb"%PDF-\d\.\d", "a PDF", f"{_EXTRACT}, as pdftotext does"),
        (OFFICE_SIGNATURE.pattern, "an office document", _EXTRACT),
        (rb"\xd0\xcf\x11\xe0\xa1\xb1", "a .doc or .xls office document", "save it as text or CSV"),
        (rb"\x89PNG\r\n", "a PNG image", _REMOVE),
        (rb"\xff\xd8\xff[\xc0-\xfe]", "a JPEG image", _REMOVE),
        (rb"GIF8[79]a.{0,8}[\0\x80-\xff]", "a GIF image", _REMOVE),
        (rb"II\*\0|MM\0\*", "a TIFF image", _REMOVE),
        (rb"RIFF....(WEBP|WAVE|AVI )|ID3[\2-\4]\0|\0\0\0.ftyp|OggS\0", "an image, sound or video", _REMOVE),
        (rb"\x7fELF", "a program", _REMOVE),
        (rb"Obj\x01", "an Avro file", _CONVERT),
        (rb"RCF\x01", "an RCFile", _CONVERT),
        (rb"SQLite format 3\0", "an SQLite database", _CONVERT),
        (rb"\x93NUMPY", "a NumPy array", _CONVERT),
        (rb"\x89HDF\r\n", "an HDF5 file", _CONVERT),
        (rb"\x80[\4\5]\x95", "a Python pickle", _CONVERT),
        (ZIP_SIGNATURE.pattern, "a ZIP archive", _NAME_IT),
        (TAR_SIGNATURE.pattern, "a tar archive", _NAME_IT),
        (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
        (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
        (rb"\x1f\x9d|\x5d\0\0.\0", "compressed as .Z or .lzma", _UNPACK),
        (rb"\x89LZO\0", "compressed with LZO", _UNPACK),
        (rb"\xff\x06\0\0sNaPpY", "compressed in Snappy's own framing", _UNPACK),
    )
]
# The control characters that no text uses. Hive, terminals and ISO 2022 use the others.
_CONTROLS = bytes([0, 4, 5, 6, *range(0x10, 0x1A)])
# They are one in 18 of random bytes, while a stray one in a text is no reason to refuse it.
_MOST_CONTROLS, _MOST_CONTROLS_IN_UTF8 = 0.02, 0.1
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def check_is_text(head: bytes, name: str, ascii_based: bool, remedy: str | None = None) -> None:
    """`ascii_based` is false for a charset, such as UTF-16 or EBCDIC, in which any byte may be text."""
    for signature, description, own_remedy in _KINDS:
        if signature.match(head):
            raise InputError(f"{name} is {description}, which is not read; {remedy or own_remedy}")
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if not controls or not ascii_based or head.startswith(_MARKS):
        return
    is_utf8 = _decoded(head, "UTF-8") is not None
    if charset := _wide_charset(head) if controls > 1 or not is_utf8 else None:
        raise InputError(
            f"{name} has NUL bytes, as {charset} has without a byte-order mark; pass --charset {charset}"
        )
    if controls > max(1, len(head) * (_MOST_CONTROLS_IN_UTF8 if is_utf8 else _MOST_CONTROLS)):
        raise InputError(f"{name} is binary, not text; {remedy or _REMOVE}")


def _wide_charset(head: bytes) -> str | None:
    """The form of UTF-16 or UTF-32 in which these bytes are words, if any. It is only named, never used."""
    for charset in ("UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE"):
        text = _decoded(head, charset)
        if not text or not set(text).isdisjoint(_CONTROLS.decode()):
            continue
        # Other bytes often decode too, but to rare characters that swallow the spaces and line ends.
        breaks = text.count(" ") + text.count("\n")
        swallowed = head.count(b" ") - text.count(" ")
        if max(text) < "\u0800" or (breaks > len(text) / 500 and swallowed < len(head) / 20):
            return charset
    return None


def _decoded(head: bytes, charset: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(charset)().decode(head)
    except UnicodeError:
        return None
