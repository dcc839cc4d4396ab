"""CSV and TSV with a header row, quoted as in RFC 4180. Blank rows are not rows.

Arrow's parser is fast, but it forgives an unclosed quote by swallowing the rows after it, and knows no
line numbers. So a pattern first passes over the rows that are plainly well formed, each other row is
dropped as blank, rewritten or refused, and Arrow sees only what is left.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from seq2sparse.errors import InputError
from seq2sparse.formats.tables.rows import Fields, Rows, join_texts, spellings
from seq2sparse.formats.text.lines import too_long
from seq2sparse.limits import MAX_RECORD_BYTES

DELIMITERS = {"csv": (b",", b";", b"\t", b"|"), "tsv": (b"\t", b",", b";")}
# The first block should be at least this long: the header is looked for in it.
HEADER_BYTES = 1 << 16
_MOST_TITLE_ROWS = 20
_OPEN_QUOTE = rb'"[^"]*+(?>""[^"]*+)*+'


class _Dialect:
    """The grammar of rows with one delimiter."""

    def __init__(self, delimiter: bytes) -> None:
        self.delimiter = delimiter
        self._next = re.escape(delimiter)
        self._bare = rb'(?!")[^%s\n]*+' % self._next
        cell = rb'(?>%s"|%s)' % (_OPEN_QUOTE, self._bare)
        self._cell = re.compile(rb"(%s)(%s|\n)" % (cell, self._next))
        self.unfinished = re.compile(rb"(?>%s%s)*+%s\Z" % (cell, self._next, _OPEN_QUOTE))

    def plain_rows(self, width: int) -> re.Pattern[bytes]:
        """Matches consecutive rows of `width` cells, none of them blank or open to doubt."""
        quoted = rb'"[^"\t]*+(?>""[^"\t]*+)*+"' if self.delimiter == b"\t" else _OPEN_QUOTE + b'"'
        cell = rb"(?>%s|%s)" % (quoted, self._bare)
        not_blank = rb'(?![%s \t"]*+\n)' % self._next
        return re.compile(rb"(?>%s%s(?>%s%s){%d}\n)*+" % (not_blank, cell, self._next, cell, width - 1))

    def parse_row(self, data: bytearray, position: int) -> tuple[list[bytes], int] | None:
        """The cells of the row at `position` and where it ends, or None if its quotes are wrong."""
        cells = []
        while match := self._cell.match(data, position):
            cell, position = match[1], match.end()
            cells.append(cell[1:-1].replace(b'""', b'"') if cell.startswith(b'"') else cell)
            if match[2] == b"\n":
                return cells, position
        return None


class _Header(NamedTuple):
    dialect: _Dialect
    names: list[str]
    end: int


def read_delimited(blocks: Iterable[bytearray], kind: str, fields: Fields, name: str) -> Iterator[Rows]:
    """The rows of a whole file, given as blocks of whole lines. `kind` is "csv" or "tsv"."""
    blocks = iter(blocks)
    first = next(blocks, bytearray())
    while first.isspace() and (more := next(blocks, None)):
        first += more
    if not first or first.isspace():
        return
    header = _find_header(first, kind, fields)
    text_columns = [str(header.names.index(field)) for field in fields.find_texts(header.names, name)]
    key = fields.find_key(header.names, name)
    key_columns = [] if key is None else [str(header.names.index(key))]
    checker = _RowChecker(header, name, line=first.count(b"\n", 0, header.end) + 1)
    del first[: header.end]
    for rows in checker.well_formed(chain([first], blocks)):
        table = _parse(rows, header, sorted({*text_columns, *key_columns}))
        texts = join_texts([table[column].chunk(0) for column in text_columns])
        yield Rows(texts, table[key_columns[0]].chunk(0) if key_columns else None)


def _find_header(block: bytearray, kind: str, fields: Fields) -> _Header:
    """The row and delimiter that give the most text fields; else the widest, to list in the error."""

    def merit(header: _Header) -> tuple[int, int]:
        return sum(bool(spellings(field, header.names)) for field in fields.texts), _filled(header.names)

    candidates = [header for mark in DELIMITERS[kind] for header in _possible_headers(block, _Dialect(mark))]
    first_line = _Header(_Dialect(DELIMITERS[kind][0]), [block[: block.index(b"\n")].decode()], 0)
    with_fields = [header for header in candidates if merit(header)[0]]
    if with_fields:
        return max(with_fields, key=lambda header: (-header.end, merit(header)))
    return max(candidates, key=lambda header: (min(merit(header)[1], 2), -header.end), default=first_line)


def _possible_headers(block: bytearray, dialect: _Dialect) -> Iterator[_Header]:
    """The first rows that are wider than all above them, as a header is wider than a title."""
    position = len(block) - len(block.lstrip(b"\n"))
    widest = 0
    for _ in range(_MOST_TITLE_ROWS):
        if position > HEADER_BYTES and widest:
            return
        row = dialect.parse_row(block[: position + HEADER_BYTES], position)
        if row is None:
            return
        names, position = [cell.decode() for cell in row[0]], row[1]
        if _filled(names) > widest:
            widest = _filled(names)
            yield _Header(dialect, names, position)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


class _RowChecker:
    """Turns the text below a header into rows that Arrow cannot misread."""

    def __init__(self, header: _Header, name: str, line: int) -> None:
        self._dialect = header.dialect
        self._width = len(header.names)
        self._plain_rows = header.dialect.plain_rows(self._width)
        self._name = name
        self._line = line  # of the first byte that is still to be checked

    def well_formed(self, blocks: Iterable[bytearray]) -> Iterator[bytes]:
        pending, unfinished = bytearray(), 0
        for block in chain(blocks, [None]):
            if block is not None:
                pending += block
                block.clear()
                # Waiting until it has doubled keeps the time for one long quoted cell linear.
                if len(pending) < min(2 * unfinished, MAX_RECORD_BYTES):
                    continue
            rows = self._take_rows(pending, final=block is None)
            unfinished = len(pending)
            if unfinished > MAX_RECORD_BYTES:
                raise too_long(f"{self._name}, line {self._line} starts a quoted cell")
            if len(rows) > 1:
                yield rows

    def _take_rows(self, data: bytearray, final: bool) -> bytes:
        """Removes the finished rows from `data`."""
        # After an empty line, which it skips, Arrow takes no text for a byte-order mark.
        pieces: list[bytes | memoryview] = [b"\n"]
        position = 0
        while True:
            plain = self._plain_rows.match(data, position)
            assert plain
            pieces.append(memoryview(data)[position : plain.end()])
            position = plain.end()
            if position == len(data) or (not final and self._dialect.unfinished.match(data, position)):
                break
            row, position = self._rewrite(data, position)
            pieces.append(row)
        rows = b"".join(pieces)
        pieces.clear()
        self._line += data.count(b"\n", 0, position)
        del data[:position]
        return rows

    def _rewrite(self, data: bytearray, start: int) -> tuple[bytes, int]:
        """A row that is not plain with every cell quoted, or nothing if it is blank; and where it ends."""
        try:
            cells, end = self._cells(data, start)
            if not any(cell.strip() for cell in cells) and not (self._width == 1 and b'"' in data[start:end]):
                return b"", end  # but in a table of one column, "" is how an empty text is written
            if len(cells) < self._width or any(cells[self._width :]):
                raise InputError(
                    f"the header has {self._width} fields and this row {len(cells)}; "
                    f"a text that holds {self._dialect.delimiter.decode()!r} or a line break needs quotes"
                )
        except InputError as error:
            line = self._line + data.count(b"\n", 0, start)
            raise InputError(f"{self._name}, line {line}: {error}") from None
        quoted = [b'"%s"' % cell.replace(b'"', b'""') for cell in cells[: self._width]]
        return self._dialect.delimiter.join(quoted) + b"\n", end

    def _cells(self, data: bytearray, start: int) -> tuple[list[bytes], int]:
        row = self._dialect.parse_row(data, start)
        if self._dialect.delimiter != b"\t":
            if row is None:
                raise InputError(
                    'a quote is not closed, or text follows it; write a quote inside quotes as ""'
                )
            return row
        # Spreadsheets quote TSV, while Hadoop and awk write a quote as any other character.
        if row is None:
            end = data.index(b"\n", start)
            return bytes(data[start:end]).split(b"\t"), end + 1
        lines = data[start : row[1]].splitlines()
        if self._width > 1 and len(lines) > 1 and all(line.count(b"\t") == self._width - 1 for line in lines):
            raise InputError(
                f"this may be one quoted text or {len(lines)} rows with quotes in them; "
                "save the file as CSV or JSON Lines"
            )
        return row


def _parse(rows: bytes, header: _Header, columns: list[str]) -> pa.Table:
    """The given columns of well-formed rows. Columns are named by their numbers."""
    return pyarrow.csv.read_csv(
        pa.BufferReader(rows),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(rows), column_names=[str(n) for n in range(len(header.names))]
        ),
        pyarrow.csv.ParseOptions(delimiter=header.dialect.delimiter.decode(), newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
        ),
    )
