"""The sheets of an Excel workbook as CSV, which is then read like any other."""

import csv
import datetime
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain, dropwhile, islice
from typing import Any, BinaryIO

from seq2sparse.errors import InputError, Seq2SparseError, missing_extra
from seq2sparse.formats.tables.header import MOST_TITLE_ROWS

_CHUNK_CHARACTERS = 1 << 16


def open_sheets(stream: BinaryIO, name: str) -> dict[str, Any]:
    """By their names. A formula has the value that was saved with it."""
    if not find_spec("openpyxl"):
        raise missing_extra(f"{name}, an Excel workbook,", "xlsx")
    import openpyxl

    with _reporting_damage(name), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    return {sheet.title: sheet for sheet in book.worksheets}


def csv_chunks(sheet: Any, name: str) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text)
    with _reporting_damage(name):
        sheet.reset_dimensions()  # some programs record too small a size, and the rest would be left out
        rows = dropwhile(lambda row: not any(row), ([_cell(value) for value in row] for row in sheet.values))
        first = list(islice(rows, MOST_TITLE_ROWS))
        width = max(map(len, first), default=0)
        empty_rows = 0  # held back, since those at the end are only formatting
        for row in chain(first, rows):
            if not any(row):
                empty_rows += 1
                continue
            writer.writerows([*[[""] * width] * empty_rows, (row + [""] * width)[:width]])
            empty_rows = 0
            if text.tell() > _CHUNK_CHARACTERS:
                yield text.getvalue().encode()
                text.seek(0)
                text.truncate()
    yield text.getvalue().encode()


def _cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    # Excel escapes a carriage return in this way.
    return "" if value is None else str(value).replace("_x000D_", "\r")


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    """openpyxl has no error of its own: it lets those of zipfile, zlib and its XML parser through."""
    try:
        yield
    except (Seq2SparseError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{name} is damaged, encrypted or not an .xlsx workbook ({str(error)!r}); save it again"
        ) from None
