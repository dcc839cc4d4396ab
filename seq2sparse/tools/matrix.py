"""A finished run as a matrix: its rows and its terms, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import batches, binary_parts, to_numpy
from seq2sparse.engines.workspace import Driver
from seq2sparse.errors import InputError
from seq2sparse.formats.exports.matrices import MatrixRows
from seq2sparse.formats.file_names import TF_VECTORS
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import decode, to_text
from seq2sparse.formats.writables.vectors import decode_vectors
from seq2sparse.limits import MAX_TERMS
from seq2sparse.results.folder import Result, read_batches
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import sort_rows
from seq2sparse.spill.segments import table, write_segments
from seq2sparse.storage.location import Entry
from seq2sparse.tools.sorting import BUDGET

# Decoding takes many times the stored bytes.
_DECODING_GROWTH = 8


def read_columns(
    files: Sequence[Entry], key_class: str, value_class: str
) -> Iterator[tuple[pa.Array, pa.Array]]:
    """The keys and values of each batch. Text is repaired, and vectors stay raw."""
    for file in files:
        for records in read_batches(file.location, key_class, value_class):
            where = records.where
            keys = decode(key_class, records.keys, where)
            values = (
                records.values
                if value_class == classes.VECTOR
                else decode(value_class, records.values, where)
            )
            yield to_text(keys)[0] if key_class == classes.TEXT else keys, values


def read_terms(result: Result, driver: Driver | None) -> Iterator[pa.StringArray]:
    """The terms in the order of their ids, which count from 0. Without a `driver`, it sorts in memory."""

    def read() -> Iterator[pa.RecordBatch]:
        for terms, ids in read_columns(result.dictionary_files(), classes.TEXT, classes.INT):
            yield table(key=to_numpy(ids).astype(np.uint32), term=terms)

    count = 0
    for batch in _in_key_order(read, driver):
        wrong = np.flatnonzero(to_numpy(batch["key"]) != np.arange(count, count + len(batch)))
        if len(wrong):
            raise InputError(
                f"the dictionary of {result.folder} has an id missing or repeated at {count + wrong[0]}; "
                "copy all its files again, or make the run again"
            )
        count += len(batch)
        yield batch["term"]
    result.check_count("terms", count, f"the dictionary of {result.folder}")


def read_rows(
    result: Result, files: Sequence[Entry], columns: int, sorter: Driver | None = None
) -> Iterator[MatrixRows]:
    """The vectors as the files hold them or, with a `sorter`, in the byte order of their keys."""

    def read() -> Iterator[pa.RecordBatch]:
        for keys, vectors in read_columns(files, classes.TEXT, classes.VECTOR):
            yield table(key=keys.view(pa.binary()), vector=vectors)

    folder, budget = files[0].location.parent, sorter.space.budget if sorter else BUDGET
    rows = entries = 0
    for batch in _in_key_order(read, sorter) if sorter else read():
        for start, stop in batches(binary_parts(batch["vector"])[0], budget.task_bytes // _DECODING_GROWTH):
            keys = batch["key"][start:stop].view(pa.string())
            vectors = decode_vectors(
                batch["vector"][start:stop], f"{folder} at the key {keys[0].as_py()!r:.80}"
            )
            # Mahout gives a vector of unknown size the largest that there is.
            sizes = vectors.sizes[vectors.sizes < MAX_TERMS]
            needed = max(int(sizes.max(initial=0)), int(vectors.indices.max(initial=-1)) + 1)
            if needed > columns:
                raise InputError(
                    f"the vectors in {folder} have {needed:,} columns, but the dictionary has "
                    f"{columns:,} terms; copy all its files again, or make the run again"
                )
            rows, entries = rows + len(keys), entries + len(vectors.indices)
            yield MatrixRows(keys, vectors.offsets, vectors.indices, vectors.values)
    result.check_count("vectors", rows, folder)
    if folder.name == TF_VECTORS:  # They include those that pruning emptied.
        result.check_count("TF vectors", rows, folder)
    result.check_count("entries", entries, folder)


def _in_key_order(
    read: Callable[[], Iterator[pa.RecordBatch]], driver: Driver | None
) -> Iterator[pa.RecordBatch]:
    """Checks the order first: sorted files need no scratch space, and others soon fail the check."""
    if _is_sorted(read()):
        yield from read()
    elif driver:
        spill = Spill(driver, write_segments(driver.space, read(), 2 * driver.space.budget.task_bytes))
        yield from filter(len, (rows.read() for rows in spill.ranges(split_keys=True)))
        spill.remove()
    else:
        yield sort_rows(pa.concat_batches(list(read())))


def _is_sorted(stream: Iterable[pa.RecordBatch]) -> bool:
    last: list[pa.Array] = []
    for batch in stream:
        keys = pa.concat_arrays([*last, batch["key"]])
        if pc.less(keys[1:], keys[:-1]).true_count:
            return False
        last = [keys[-1:]]
    return True
