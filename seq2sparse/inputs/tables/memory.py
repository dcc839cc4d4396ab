"""The memory that reading takes whatever the size of a batch."""

from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from seq2sparse.formats.tables.columns import WantedColumns, reporting_damage
from seq2sparse.formats.tables.parquet import open_parquet
from seq2sparse.formats.tables.parquet_memory import footer_memory, page_memory
from seq2sparse.formats.tables.rows import Fields
from seq2sparse.inputs.opening import InputFile, open_input
from seq2sparse.inputs.readers import Request
from seq2sparse.options.reading import InputOptions

_PARQUET_FILES_EXAMINED = 4


class Need(NamedTuple):
    """Bytes in each worker, what takes them, and how to write a file that needs less."""

    size: int = 0
    cause: str = ""
    remedy: str = ""


def reading_need(files: Iterable[InputFile], options: InputOptions, most_bytes: int) -> Need:
    """That of the largest Parquet files. A footer that needs over `most_bytes` is not opened."""
    parquet = nlargest(_PARQUET_FILES_EXAMINED, (f for f in files if f.kind == "parquet"), lambda f: f.size)
    fields = Request(options, tokenized=False, own_keys=False, batch_bytes=0).fields
    return max((_parquet_need(file, fields, most_bytes) for file in parquet), default=Need())


def _parquet_need(file: InputFile, fields: Fields, most_bytes: int) -> Need:
    with open_input(file) as stream, reporting_damage(str(file), "parquet"):
        footer, pages = footer_memory(stream), 0
        if footer <= most_bytes:
            pages = page_memory(stream, WantedColumns(open_parquet(stream).schema_arrow, fields, str(file)))
    if footer > pages:
        return Need(footer + pages, f"the footer of {file}", "fewer columns")
    return Need(footer + pages, f"a page of {file}", "fewer rows in a row group")
