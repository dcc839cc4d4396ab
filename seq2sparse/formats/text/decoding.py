"""The one place where bytes become text. A byte-order mark overrides any charset but UTF-32."""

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
    """How to read text. Bytes that do not decode stop the run with `remedy`, unless `errors` is "replace"."""

    charset: str = "utf-8"
    errors: str | None = None
    remedy: str = (
        "name its encoding with --charset (such as windows-1252), or pass --decodeErrors replace; "
        "for a whole script, set SEQ2SPARSE_CHARSET or SEQ2SPARSE_DECODE_ERRORS"
    )

    @property
    def is_ascii_based(self) -> bool:
        """Unlike UTF-16, UTF-32 and EBCDIC."""
        return bool(self.encoding.codec_info.decode(b"\n", "replace")[0] == "\n")

    @property
    def encoding(self) -> webencodings.Encoding:
        encoding = find_encoding(self.charset)
        assert encoding
        return encoding

    @property
    def is_utf8(self) -> bool:
        return self.encoding.name in ("utf-8", "utf-8-sig")

    def can_start_at_any_line(self, head: bytes) -> bool:
        """Whether a file that begins with `head` can be decoded from after any byte 0x0A."""
        named = self.encoding
        name = webencodings.decode(head, named)[1].codec_info.name
        return name == named.codec_info.name and "\n".encode(name) == b"\n" and not name.startswith(_STATEFUL)

    def to_utf8(
        self, chunks: Iterable[bytes], name: str, *, offset: int = 0, lines: bool = False
    ) -> Iterator[bytes]:
        """Decodes the chunks of a file from byte `offset` on. With `lines`, CRLF and CR become LF."""
        encoding, errors = self.encoding, self.errors or "strict"
        # This decoder obeys a byte-order mark, which only a file's start has. It mistakes that of UTF-32.
        decoder = webencodings.IncrementalDecoder(encoding, errors)
        if offset or encoding.name.startswith("utf-32"):
            decoder = encoding.codec_info.incrementaldecoder(errors)
        unread_mark = "\ufeff" if encoding.name.startswith("utf-32-") else ""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for chunk in chain(filter(None, chunks), [b""]):
            offset += len(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk).removeprefix(unread_mark)
                unread_mark = ""
                # Searching for a CR is much faster than translating. One may be left from the last chunk.
                if lines and ("\r" in text or newlines.getstate()[1]):
                    text = newlines.decode(text, final=not chunk)
                yield text.encode()
            except UnicodeError as error:
                used, fault = getattr(decoder, "encoding", encoding).name, _fault(error, offset)
                raise InputError(f"{name} is not valid {used}: {fault}; {self.remedy}") from None


def _fault(error: UnicodeError, end: int) -> str:
    """What failed to decode, in input that was read up to byte `end`."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"byte 0x{error.object[error.start]:02X} at offset {end - len(error.object) + error.start}"
