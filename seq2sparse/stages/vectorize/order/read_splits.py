"""Reads the input's splits as tables of records, for either row order.

A table has the columns key (binary), text, source (see `Documents.sources`) and, if the input carries any,
fields.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from seq2sparse.engines.base import Outcome
from seq2sparse.engines.workspace import Driver
from seq2sparse.formats.tables.fields import FieldTypes
from seq2sparse.inputs.discover import Corpus
from seq2sparse.inputs.documents import RowNumbersNeeded
from seq2sparse.inputs.splits import Split, needs_row_numbers, number_splits, read_documents
from seq2sparse.spill.segments import table

# Few enough bytes to be decoded within the CPU's cache.
_BATCH_BYTES = 2 << 20


class Findings(NamedTuple):
    """What reading learns besides the records."""

    records: int
    malformed: int
    field_types: FieldTypes


class SplitReader:
    """Gives a split's records in small batches. `findings` is complete once they have all been taken."""

    def __init__(self, number: int, split: Split, task_bytes: int) -> None:
        self.number, self.split = number, split
        self.findings = Findings(0, 0, FieldTypes())
        self._batch_bytes = min(task_bytes // 4, _BATCH_BYTES)
        # Such a batch is copied a few times, and is held while a shard of it is counted.
        self._room_bytes = 2 * task_bytes if task_bytes > 4 * _BATCH_BYTES else 0

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for documents in read_documents(self.split, self._batch_bytes, self._room_bytes):
            found = Findings(len(documents.keys), documents.malformed, documents.field_types)
            self.findings = _add(self.findings, found)
            records = table(
                key=documents.keys.view(pa.binary()), text=documents.texts, source=documents.sources
            )
            yield records if documents.fields is None else records.append_column("fields", documents.fields)


def read_splits(
    driver: Driver, label: str, corpus: Corpus, splits: list[Split], task: Callable[[SplitReader], Outcome]
) -> tuple[list[Outcome], Findings]:
    """Runs the task on each split.

    A record without a key is named by its row number, which a split in the middle of a file does not know.
    Only once such a record is met are the rows counted, and its split is read again.
    """
    attempt = partial(_attempt, task, driver.space.budget.task_bytes)
    results: list[tuple[Outcome, Findings] | None] = [None] * len(splits)
    if not needs_row_numbers(corpus):
        results = driver.map(label, attempt, list(enumerate(splits)))
    if again := [number for number, result in enumerate(results) if result is None]:
        splits = number_splits(splits, partial(driver.map, "numbering rows"))
        for number, result in zip(
            again, driver.map(label, attempt, [(n, splits[n]) for n in again]), strict=True
        ):
            results[number] = result
    outcomes, findings = [], Findings(0, 0, FieldTypes())
    for outcome, found in filter(None, results):
        outcomes.append(outcome)
        findings = _add(findings, found)
    return outcomes, findings


def _attempt(
    task: Callable[[SplitReader], Outcome], task_bytes: int, item: tuple[int, Split]
) -> tuple[Outcome, Findings] | None:
    reader = SplitReader(*item, task_bytes)
    try:
        return task(reader), reader.findings
    except RowNumbersNeeded:
        return None


def _add(one: Findings, other: Findings) -> Findings:
    return Findings(
        one.records + other.records, one.malformed + other.malformed, one.field_types | other.field_types
    )
