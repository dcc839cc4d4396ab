"""The objects in JSON text: one a line, or laid out freely, in an array or one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from seq2sparse.errors import InputError
from seq2sparse.formats.text.lines import LineName, too_long
from seq2sparse.limits import MAX_RECORD_BYTES


class Number(str):
    """A number as it was typed, so that the key 1.50 stays that."""


# An object, how many lines come before it, and its length.
Located = tuple[dict[str, Any], int, int]

# NaN, which pandas writes for a missing text, is null.
_AS_TYPED = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_LINE = re.compile(rb"[^\n]*\n")
# Files that were joined with cat keep their byte-order marks.
_SPACE = re.compile(r"[\s\ufeff]*")
_HINT = "a row must be one JSON object"
# An error this near the end of the text so far may only mean that a word or an escape is cut.
_LONGEST_WORD = 16


def is_one_a_line(head: bytes) -> bool:
    """Whether JSON that begins with `head`, in UTF-8, is neither an array nor objects of several lines."""
    first, line_end, _ = head.lstrip().partition(b"\n")
    return not first.startswith(b"[") and not (line_end and first.rstrip().endswith((b"{", b",", b"[", b":")))


def objects_by_line(block: bytearray, first_line: int, line_name: LineName) -> Iterator[Located]:
    for line, match in enumerate(_LINE.finditer(block), first_line):
        text = match[0].decode().lstrip("\ufeff")
        if text.isspace():
            continue
        try:
            row = _AS_TYPED.decode(text)
        except (json.JSONDecodeError, RecursionError) as error:
            raise _refusal(error, line_name(line)) from None
        if not isinstance(row, dict):
            raise InputError(f"{line_name(line)}: found {text.strip()[:30]!r}; {_HINT}")
        yield row, line, len(text)


def streamed_objects(
    chunks: Iterable[bytes], line_name: LineName, most_bytes: int = MAX_RECORD_BYTES
) -> Iterator[Located]:
    """Holds one object at a time, however long the array. Each chunk is whole characters of UTF-8."""
    window = _Window(iter(chunks), line_name, most_bytes)
    while first := window.next_character():
        if first != "[":
            yield window.take_object()
            continue
        window.position += 1
        while window.next_character() != "]":
            yield window.take_object()
            if window.next_character() not in (",", "]"):
                raise window.unexpected("a comma or the end of the array")
            window.position += window.next_character() == ","
        window.position += 1


class _Window:
    """A position in text that arrives in chunks."""

    def __init__(self, chunks: Iterator[bytes], line_name: LineName, most_bytes: int) -> None:
        self.position = 0
        self._text, self._line = "", 0
        self._chunks, self._line_name, self._most_bytes = chunks, line_name, most_bytes

    def next_character(self) -> str:
        """Passes over white space. Gives nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self.position)
            assert space
            self._move_to(space.end())
            if self.position < len(self._text) or not self._extend():
                return self._text[self.position : self.position + 1]

    def take_object(self) -> Located:
        if self.next_character() != "{":
            raise self.unexpected("an object")
        while True:
            try:
                row, end = _AS_TYPED.raw_decode(self._text, self.position)
                break
            except RecursionError as error:
                raise _refusal(error, self._line_name(self._line)) from None
            except json.JSONDecodeError as error:
                line = self._line + self._text.count("\n", self.position, error.pos)
                is_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_WORD
                if not (is_cut and self._extend()):
                    raise _refusal(error, self._line_name(line)) from None
        located = row, self._line, end - self.position
        self._move_to(end)
        return located

    def unexpected(self, wanted: str) -> InputError:
        rest = self._text[self.position : self.position + 30]
        found = f"found {rest!r}" if rest else "the file ends"
        return InputError(f"{self._line_name(self._line)}: {found} where {wanted} should be; {_HINT}")

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self.position, position)
        self.position = position

    def _extend(self) -> bool:
        """At least doubles what lies ahead, which keeps the time for one long object linear."""
        ahead, added, size = self._text[self.position :], [], 0
        if len(ahead) > self._most_bytes:
            raise too_long(f"{self._line_name(self._line)} starts an object")
        while size <= len(ahead) and (chunk := next(self._chunks, None)) is not None:
            added.append(chunk.decode())
            size += len(chunk)
        self._text, self.position = "".join(chain([ahead], added)), 0
        return size > 0


def _refusal(error: json.JSONDecodeError | RecursionError, where: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{where}: the row is nested too deeply; keep only the fields that you need")
    near = error.doc[error.pos : error.pos + 30].strip()
    return InputError(
        f"{where}: not JSON ({error.msg.removesuffix(' at')} at {near or 'its end'!r}); {_HINT}"
    )
