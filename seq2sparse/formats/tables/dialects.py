"""The grammar of CSV and TSV rows, and where a file of them can be cut."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from seq2sparse.arrays.basics import Ints

# The cells of a row, and where it ends.
Row = tuple[list[bytes], int]

_QUOTE, _CR, _LF = b'"\r\n'
# A quoted cell up to its closing quote, for each value of --quoting.
_OPEN_CELL = {
    "double": rb'"[^"]*+(?>""[^"]*+)*+',
    "backslash": rb'"[^"\\]*+(?>(?>""|\\[\s\S])[^"\\]*+)*+',
    "none": rb"(?!)",
}
_ESCAPE = re.compile(rb'"(")|\\(["\\])')


class Dialect:
    """Rows with one delimiter and one way of quoting."""

    def __init__(self, delimiter: bytes, quoting: str) -> None:
        self.delimiter, self.quoting = delimiter, quoting
        self._next = re.escape(delimiter)
        self._bare = (b"" if quoting == "none" else b'(?!")') + rb"[^%s\n]*+" % self._next
        cell = rb'(?>%s"|%s)' % (_OPEN_CELL[quoting], self._bare)
        self._cell = re.compile(rb"(%s)(%s|\n)" % (cell, self._next))
        self.row = re.compile(rb"(?>%s%s)*+%s\n" % (cell, self._next, cell))
        self.unfinished = re.compile(rb"(?>%s%s)*+%s\Z" % (cell, self._next, _OPEN_CELL[quoting]))
        self.blank_rows = re.compile(rb"(?>\n++|[%s \t]++\n)++" % self._next)

    def plain_rows(self, width: int) -> re.Pattern[bytes]:
        """Matches consecutive rows of `width` cells that Arrow reads rightly, and that are not blank."""
        inside = rb'[^"%s%s]*+' % (rb"\t" * (self.delimiter == b"\t"), rb"\\" * (self.quoting == "backslash"))
        quoted = rb'"%s(?>""%s)*+"|' % (inside, inside)
        cell = rb"(?>%s%s)" % (quoted * (self.quoting != "none"), self._bare)
        not_blank = rb'(?![%s \t"]*+\n)' % self._next
        return re.compile(rb"(?>%s%s(?>%s%s){%d}\n)*+" % (not_blank, cell, self._next, cell, width - 1))

    def parse_row(self, data: bytearray, position: int) -> Row | None:
        """The cells of the row at `position` and where it ends, or None if its quotes are wrong."""
        cells = []
        while match := self._cell.match(data, position):
            cells.append(self._unquote(match[1]))
            position = match.end()
            if match[2] == b"\n":
                return cells, position
        return None

    def _unquote(self, cell: bytes) -> bytes:
        if self.quoting == "none" or not cell.startswith(b'"'):
            return cell
        inside = cell[1:-1]
        return _ESCAPE.sub(rb"\1\2", inside) if self.quoting == "backslash" else inside.replace(b'""', b'"')

    def write_row(self, cells: list[bytes]) -> bytes:
        if self.quoting != "none":
            cells = [b'"%s"' % cell.replace(b'"', b'""') for cell in cells]
        return (self.delimiter.join(cells) or b" ") + b"\n"  # Arrow would skip an empty line


dialect = cache(Dialect)


def row_starts(chunks: Iterable[bytes], dialect: Dialect, spacing: int) -> Iterator[int]:
    """Places about `spacing` bytes apart at which rows start, in undecoded text that begins with a row.

    A line end is between rows if an even number of quotes precede it. That holds while every quote opens or
    closes a cell or is doubled, so no place is given after the first that does not.
    """
    beside_quote = np.zeros(256, np.bool_)
    beside_quote[[_QUOTE, _CR, _LF, *dialect.delimiter]] = True
    offset, wanted, is_open, last = 0, spacing, 0, b"\n"
    for chunk in chunks:
        # With the byte before it, so that each pair of adjacent bytes is in one chunk.
        data = np.frombuffer(last + chunk, np.uint8)
        quotes: Ints = np.flatnonzero(data == _QUOTE) if dialect.quoting != "none" else np.zeros(0, np.int64)
        opening, closing = quotes[is_open::2], quotes[1 - is_open :: 2]
        outside = np.concatenate([opening[opening > 0] - 1, closing[closing < len(chunk)] + 1])
        if not beside_quote[data[outside]].all():
            return
        if dialect.quoting == "backslash" and b'\\"' in last + chunk:
            return
        if wanted < offset + len(chunk):
            ends = np.flatnonzero(data[1:] == _LF) + 1
            starts = offset + ends[(quotes.searchsorted(ends) + is_open) % 2 == 0]
            while (found := starts.searchsorted(wanted)) < len(starts):
                yield int(starts[found])
                wanted = int(starts[found]) + spacing
        is_open = (is_open + int(quotes.searchsorted(len(chunk)))) % 2
        offset, last = offset + len(chunk), chunk[-1:]
