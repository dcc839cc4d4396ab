"""The memory that reading takes whatever the size of a batch."""

from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from seq2sparse.formats.tables.columns import reporting_damage
from seq2sparse.formats.tables.parquet_memory import PageSurvey, footer_memory
from seq2sparse.inputs.opening import InputFile, open_input
from seq2sparse.inputs.readers import Request
from seq2sparse.options.reading import InputOptions

# Files and pages. The workers wait for this, and on a server each is a request.
_LOCAL_SAMPLE, _REMOTE_SAMPLE = (500, 5000), (4, 0)


class Need(NamedTuple):
    """Bytes in each worker, what takes them, and how to write a file that needs less."""

    size: int = 0
    cause: str = ""
    remedy: str = ""


def reading_need(files: Iterable[InputFile], is_local: bool, options: InputOptions, most_bytes: int) -> Need:
    """That of the Parquet files, the largest first. A footer that needs over `most_bytes` is not opened."""
    most_files, most_pages = _LOCAL_SAMPLE if is_local else _REMOTE_SAMPLE
    parquet = nlargest(most_files, (file for file in files if file.kind == "parquet"), lambda file: file.size)
    survey = PageSurvey(Request(options, tokenized=False, own_keys=False, batch_bytes=0).fields, most_pages)
    return max((_parquet_need(file, survey, most_bytes) for file in parquet), default=Need())


def _parquet_need(file: InputFile, survey: PageSurvey, most_bytes: int) -> Need:
    with open_input(file) as stream, reporting_damage(str(file), "parquet"):
        footer = footer_memory(stream)
        pages = survey.memory(stream, str(file)) if footer <= most_bytes else 0
    if footer > pages:
        return Need(footer + pages, f"the footer of {file}", "fewer columns")
    return Need(footer + pages, f"a page of {file}", "fewer rows in a row group")
