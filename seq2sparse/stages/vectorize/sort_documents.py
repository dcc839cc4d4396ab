"""Sorts the input's records into the order of the output, which is by part and then by key.

Reads the input's splits, and spills their records. A later task reads one range of keys, so the records of
a key meet, and a part file is the tasks' output end to end. Holds one segment.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seq2sparse.arrays.basics import binary_array, binary_parts, join_strings
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.errors import EmptyResultError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.inputs.documents import RowNumbersNeeded
from seq2sparse.inputs.splits import (
    Split,
    needs_row_numbers,
    number_splits,
    plan_splits,
    read_documents,
)
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.segments import Segment, table, write_segments
from seq2sparse.stages.shared.parts import part_of

# Sorting text takes less memory than counting it, and fewer segments merge faster.
_EXPANSION = 0.4
# The workers start at different times, and short tasks still let them end together. On HDFS, opening
# the file for each costs more than that saves.
_LEAST_LOCAL_TASKS = 16
_BATCH_BYTES = 2 << 20
_PART = np.dtype(">u4")


class SortedDocuments(NamedTuple):
    rows: Spill
    """Columns: key (see `split_sort_keys`), text, and source (see `Documents.sources`)."""
    malformed: int


def sort_documents(
    driver: Driver, corpus: Corpus, parts: int, only: pa.Array | None = None
) -> SortedDocuments:
    """Spills the corpus, or those of its records whose keys are in `only`."""
    least_tasks = _LEAST_LOCAL_TASKS if corpus.is_local else 1
    splits = plan_splits(corpus, driver.space.budget.share(corpus.size, _EXPANSION, least_tasks))
    read = partial(_spill_split, driver.space, parts, only)
    results: list[tuple[list[Segment], int] | None] = [None] * len(splits)
    if not needs_row_numbers(corpus):
        results = driver.map("reading", read, splits)
    if again := [number for number, result in enumerate(results) if result is None]:
        splits = number_splits(splits, partial(driver.map, "numbering rows"))
        for number, result in zip(
            again, driver.map("reading", read, [splits[n] for n in again]), strict=True
        ):
            results[number] = result
    segments = [segment for result in results if result for segment in result[0]]
    if not segments:
        raise EmptyResultError(f"the input holds no documents: its first file is {corpus.files[0]}; check -i")
    return SortedDocuments(Spill(driver, segments), sum(result[1] for result in results if result))


def split_sort_keys(sort_keys: pa.BinaryArray, parts: int) -> tuple[NDArray[np.uint32], pa.StringArray]:
    """The parts and the documents' keys. With several parts, a sort key is the part and then the key."""
    if parts == 1:
        return np.zeros(len(sort_keys), np.uint32), sort_keys.view(pa.string())
    _, prefixes = binary_parts(pc.binary_slice(sort_keys, 0, _PART.itemsize))
    keys = pc.binary_replace_slice(sort_keys, 0, _PART.itemsize, b"")
    return prefixes.view(_PART).astype(np.uint32), keys.view(pa.string())


def _sort_keys(keys: pa.StringArray, parts: int) -> pa.BinaryArray:
    keys = keys.view(pa.binary())
    if parts == 1:
        return keys
    prefixes = part_of(keys, parts).astype(_PART).view(np.uint8)
    return join_strings([binary_array(np.arange(len(keys) + 1) * _PART.itemsize, prefixes), keys], "")


def _spill_split(
    space: Workspace, parts: int, only: pa.Array | None, split: Split
) -> tuple[list[Segment], int] | None:
    """The split's segments and its number of malformed documents, or None if its rows need numbers."""
    malformed = 0

    def row_batches() -> Iterator[pa.RecordBatch]:
        nonlocal malformed
        for documents in read_documents(split, min(space.budget.task_bytes, _BATCH_BYTES)):
            malformed += documents.malformed
            rows = table(
                key=_sort_keys(documents.keys, parts), text=documents.texts, source=documents.sources
            )
            yield rows if only is None else rows.filter(pc.is_in(documents.keys, only))

    try:
        # A little over a split's size, so that its last few records do not make a segment of their own.
        segments = write_segments(space, row_batches(), int(1.25 * space.budget.task_bytes / _EXPANSION))
    except RowNumbersNeeded:
        return None
    return segments, malformed
