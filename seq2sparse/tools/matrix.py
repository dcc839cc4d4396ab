"""A finished run as a matrix: its rows and its terms, a batch at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import to_numpy
from seq2sparse.engines.budget import Budget
from seq2sparse.engines.workspace import Driver
from seq2sparse.errors import InputError
from seq2sparse.formats.exports.rows import MatrixRows
from seq2sparse.formats.file_names import TF_VECTORS
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import decode, to_text
from seq2sparse.results.folder import REMEDY, Result, read_batches
from seq2sparse.spill.segments import table
from seq2sparse.stages.outputs.base import output_of
from seq2sparse.storage.location import Entry
from seq2sparse.tools.sorting import BUDGET, is_sorted, sorted_tables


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

    is_ours = result.manifest and result.manifest.command == "seq2sparse"
    in_order = is_ours or is_sorted(batch["key"] for batch in read())
    count = 0
    for batch in read() if in_order else sorted_tables(read(), driver):
        wrong = np.flatnonzero(to_numpy(batch["key"]) != np.arange(count, count + len(batch)))
        if len(wrong):
            raise InputError(
                f"the dictionary of {result.folder} has an id missing or repeated at {count + wrong[0]}; "
                "copy all its files again, or make the run again"
            )
        count += len(batch)
        yield batch["term"]
    if not result.hash_bits:
        result.check_count("terms", count, f"the dictionary of {result.folder}")


def read_rows(
    result: Result, files: Sequence[Entry], columns: int, budget: Budget = BUDGET
) -> Iterator[MatrixRows]:
    """The vectors as the files hold them."""
    folder, count, entries = files[0].location.parent, 0, 0
    for rows in output_of(result.output).read_rows(result, files, columns, budget):
        # Seen as unsigned, a negative index is too large as well.
        if len(rows.indices) and (last := int(rows.indices.view(np.uint32).max())) >= columns:
            raise InputError(
                f"the vectors in {folder} have {last + 1:,} columns, but the dictionary has {columns:,} "
                f"terms; {REMEDY}"
            )
        count, entries = count + len(rows.fields), entries + len(rows.indices)
        yield rows
    result.check_count("vectors", count, folder)
    if result.output.is_mahouts and folder.name == TF_VECTORS:  # Also those that pruning emptied.
        result.check_count("TF vectors", count, folder)
    result.check_count("entries", entries, folder)


def is_in_row_order(result: Result, files: Sequence[Entry]) -> bool:
    """Whether the files hold the rows in the run's order. If not, that is the byte order of the keys."""
    if result.manifest and result.manifest.options:
        return result.files.row_order == "input" or len(files) == 1
    return is_sorted(keys.view(pa.binary()) for keys, _ in read_columns(files, classes.TEXT, classes.VECTOR))
