"""Bytes in any charset to UTF-8. A byte-order mark overrides the charset."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain

import webencodings

from seq2sparse.errors import InputError

# In these, what a byte means depends on the lines before it.
_STATEFUL = ("iso2022", "hz", "utf-7")


@cache
def find_encoding(charset: str) -> webencodings.Encoding | None:
    """The encoding that Java and Python know by this name, or else the one that browsers do.

    Browsers come last because they read `ascii` and `latin1` as windows-1252.
    """
    name = charset.lower().removeprefix("x-").removesuffix("-sig")
    try:
        "".encode(name)  # unlike codecs.lookup, this refuses codecs such as base64
    except (LookupError, ValueError):
        return webencodings.lookup(charset)
    codec = codecs.lookup(name)
    return webencodings.Encoding(codec.name, codec)


@dataclass(frozen=True)
class Decoding:
    """How to read text files. `errors` is "strict" or "replace"."""

    charset: str
    errors: str

    def can_start_at_any_line(self, head: bytes) -> bool:
        """Whether a file that begins with `head` can be decoded from after any byte 0x0A."""
        fallback = find_encoding(self.charset)
        assert fallback
        name = webencodings.decode(head, fallback)[1].codec_info.name
        return (
            name == fallback.codec_info.name and "\n".encode(name) == b"\n" and not name.startswith(_STATEFUL)
        )

    def to_utf8(
        self, chunks: Iterable[bytes], name: str, *, offset: int = 0, lines: bool = False
    ) -> Iterator[bytes]:
        """Decodes the chunks of a file from byte `offset` on. With `lines`, CRLF and CR become LF."""
        decoder = webencodings.IncrementalDecoder(find_encoding(self.charset), self.errors)
        if offset:
            decoder.decode(b"\n\n\n")  # only the start of a file can hold a byte-order mark
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for chunk in chain(filter(None, chunks), [b""]):
            offset += len(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk)
                yield (newlines.decode(text, final=not chunk) if lines else text).encode()
            except UnicodeError as error:
                raise InputError(
                    f"{name} is not valid {decoder.encoding.name}: {_fault(error, offset)}; "
                    "name its encoding with --charset (such as windows-1252), or pass --decodeErrors replace"
                ) from None


def _fault(error: UnicodeError, end: int) -> str:
    """What failed to decode, in input that was read up to byte `end`."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"byte 0x{error.object[error.start]:02X} at offset {end - len(error.object) + error.start}"
