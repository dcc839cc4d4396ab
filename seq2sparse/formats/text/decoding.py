"""The one place where bytes become text. A byte-order mark overrides the charset."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import webencodings

from seq2sparse.errors import InputError

# In these, what a byte means depends on the lines before it.
_STATEFUL = ("iso2022", "hz", "utf-7")


def find_encoding(charset: str) -> webencodings.Encoding | None:
    """Python's encoding of this name, or else the browsers', which read `latin1` as windows-1252."""
    name = charset.lower().removeprefix("x-")  # as Java marks the names that IANA lacks
    try:
        "".encode(name)  # unlike codecs.lookup, this refuses codecs such as base64
    except (LookupError, ValueError):
        return webencodings.lookup(charset)
    return webencodings.Encoding(codecs.lookup(name).name, codecs.lookup(name))


@dataclass(frozen=True)
class Decoding:
    """How to read text. `errors` is "strict" or "replace", and `remedy` ends the message of "strict"."""

    charset: str = "utf-8"
    errors: str = "strict"
    remedy: str = "name its encoding with --charset (such as windows-1252), or pass --decodeErrors replace"

    @property
    def is_ascii_based(self) -> bool:
        """Unlike UTF-16, UTF-32 and EBCDIC."""
        named = find_encoding(self.charset)
        assert named
        return bool(named.codec_info.decode(b"\n", "replace")[0] == "\n")

    def can_start_at_any_line(self, head: bytes) -> bool:
        """Whether a file that begins with `head` can be decoded from after any byte 0x0A."""
        named = find_encoding(self.charset)
        assert named
        name = webencodings.decode(head, named)[1].codec_info.name
        return name == named.codec_info.name and "\n".encode(name) == b"\n" and not name.startswith(_STATEFUL)

    def to_utf8(
        self, chunks: Iterable[bytes], name: str, *, offset: int = 0, lines: bool = False
    ) -> Iterator[bytes]:
        """Decodes the chunks of a file from byte `offset` on. With `lines`, CRLF and CR become LF."""
        encoding = find_encoding(self.charset)
        assert encoding
        decoder = webencodings.IncrementalDecoder(encoding, self.errors)
        if offset:  # only the start of a file can hold a byte-order mark
            decoder = encoding.codec_info.incrementaldecoder(self.errors)
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for chunk in chain(filter(None, chunks), [b""]):
            offset += len(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk)
                yield (newlines.decode(text, final=not chunk) if lines else text).encode()
            except UnicodeError as error:
                used, fault = getattr(decoder, "encoding", encoding).name, _fault(error, offset)
                raise InputError(f"{name} is not valid {used}: {fault}; {self.remedy}") from None


def _fault(error: UnicodeError, end: int) -> str:
    """What failed to decode, in input that was read up to byte `end`."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"byte 0x{error.object[error.start]:02X} at offset {end - len(error.object) + error.start}"
