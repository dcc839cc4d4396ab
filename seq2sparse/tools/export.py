"""`export`: a run's vectors as one file for other tools, with its keys, terms and labels beside it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Ints, to_numpy
from seq2sparse.engines.budget import Budget
from seq2sparse.errors import InputError
from seq2sparse.formats.exports import matrices
from seq2sparse.formats.exports.matrices import MatrixRows
from seq2sparse.formats.exports.name_lists import decode_names, encode_names
from seq2sparse.results.folder import Result
from seq2sparse.results.ownership.guard import guarded_files
from seq2sparse.results.ownership.reads import Reads
from seq2sparse.storage.location import Location
from seq2sparse.tools.matrix import read_rows, read_terms
from seq2sparse.tools.sorting import BUDGET, sorting_driver


@dataclass
class Exported:
    files: list[Location]
    rows: int = 0
    columns: int = 0
    entries: int = 0
    new_labels: list[str] = field(default_factory=list)
    """Those that were not in the given list."""


class Labels:
    """Numbers each key's first folder: those of `known` by their place, and others as they come."""

    def __init__(self, known: Iterable[str]) -> None:
        self.numbers = {name: number for number, name in enumerate(known)}

    def __call__(self, keys: pa.StringArray) -> Ints:
        """The folder of "/a/1" and of "a/1" is "a". That of "/1" and of "1" is ""."""
        folders = pc.extract_regex(keys, "^/*(?:(?P<folder>[^/]+)/)?").field("folder").dictionary_encode()
        numbers = [
            self.numbers.setdefault(name, len(self.numbers)) for name in folders.dictionary.to_pylist()
        ]
        return np.array(numbers).take(to_numpy(folders.indices))


def export(
    result: Result,
    target: Location,
    kind: str,
    *,
    weight: str | None,
    labels_file: Location | None,
    temp_dir: Location | None,
    budget: Budget = BUDGET,
) -> Exported:
    vector_files = result.matrix_files(weight)
    known = _read_labels(labels_file) if labels_file else []
    labels, beside = Labels(known), _side_files(target, kind)
    reads = [file.location for file in (*vector_files, *result.dictionary_files())]
    # The list that an export writes begins with the one that it read, so it may replace that.
    if labels_file and labels_file != beside.get("labels"):
        reads.append(labels_file)
    done = Exported([target, *beside.values()])
    lists_begin = {file: b'"' for file in beside.values() if file != labels_file}
    with (
        guarded_files(done.files, Reads([result.folder, *reads], done.files), lists_begin) as (file, *others),
        sorting_driver(temp_dir or (target.parent if beside and target.is_local else None), budget) as driver,
        result.unchanged(),
    ):
        lists = dict(zip(beside, others, strict=True))
        for terms in read_terms(result, driver):
            _write_names(lists.get("terms"), terms.to_pylist())
            done.columns += len(terms)
        sorter = driver if result.row_order == "key" else None
        matrix = _noting(read_rows(result, vector_files, done.columns, sorter), lists.get("keys"), done)
        if kind == "npz":
            matrices.write_npz(file, matrix, done.columns, driver.space.scratch_file)
        elif kind == "mtx":
            matrices.write_mtx(file, matrix, done.columns, driver.space.scratch_file())
        elif kind == "parquet":
            matrices.write_parquet(file, matrix, 2 * budget.task_bytes)
        else:
            matrices.write_svm(file, matrix, labels)
            _write_names(lists.get("labels"), list(labels.numbers))
    done.new_labels = list(labels.numbers)[len(known) :]
    return done


def _side_files(target: Location, kind: str) -> dict[str, Location]:
    """Named after the whole of the target's name, so that x.npz and x.svm never share one."""
    found = target.stat()
    if (found and found.is_stream) or (target.is_local and target.path.startswith(("/dev/std", "/dev/fd/"))):
        return {}
    names = ("keys", "terms", "labels") if kind == "svm" else ("keys", "terms")
    return {name: target.parent / f"{target.name}.{name}.jsonl" for name in names}


def _noting(matrix: Iterable[MatrixRows], keys_file: BinaryIO | None, done: Exported) -> Iterator[MatrixRows]:
    for rows in matrix:
        _write_names(keys_file, rows.keys.to_pylist())
        done.rows += len(rows.keys)
        done.entries += len(rows.indices)
        yield rows


def _write_names(file: BinaryIO | None, names: list[str]) -> None:
    if file:
        file.write(encode_names(names))


def _read_labels(file: Location) -> list[str]:
    if not file.stat():
        raise InputError(f"--labels {file}: no such file; give the .labels.jsonl file of an earlier export")
    names = decode_names(file.read_bytes(), str(file))
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"--labels {file} lists {name!r:.60} {count} times; keep one")
    return names
