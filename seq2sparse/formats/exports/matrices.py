"""Writing a sparse matrix for other tools, from batches of rows whose number is not known in advance."""

import shutil
import zipfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import IO, Any, BinaryIO, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seq2sparse.arrays.basics import Floats, Ints, join_strings, string_scalar, to_arrow
from seq2sparse.arrays.buffers import bytes_of, gather_batches

_COPY_BYTES = 1 << 20
_PARQUET_SCHEMA = pa.schema(
    [
        pa.field("key", pa.string(), nullable=False),
        pa.field("indices", pa.list_(pa.int32()), nullable=False),
        pa.field("values", pa.list_(pa.float64()), nullable=False),
    ]
)


class MatrixRows(NamedTuple):
    """At least one row, in CSR form, with offsets from 0."""

    keys: pa.StringArray
    offsets: Ints
    indices: Ints
    values: Floats


class Spool(Protocol):
    """A scratch file, for what must wait until a header can give its size."""

    def create(self) -> AbstractContextManager[BinaryIO]: ...

    def open(self) -> BinaryIO: ...


def write_npz(
    file: BinaryIO, matrix: Iterable[MatrixRows], columns: int, new_spool: Callable[[], Spool]
) -> None:
    """As `scipy.sparse.save_npz` stores a CSR matrix: a zip file of .npy arrays."""
    spools = new_spool(), new_spool(), new_spool()
    count = entries = 0
    with spools[0].create() as indptr, spools[1].create() as indices, spools[2].create() as data:
        indptr.write(bytes(8))
        for rows in matrix:
            indptr.write((rows.offsets[1:].astype("<i8") + entries).data)
            indices.write(rows.indices.astype("<i4", copy=False).data)
            data.write(rows.values.astype("<f8", copy=False).data)
            count, entries = count + len(rows.keys), entries + len(rows.indices)
    arrays = [("indptr", "<i8", count + 1), ("indices", "<i4", entries), ("data", "<f8", entries)]
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in ("format", np.array(b"csr")), ("shape", np.array([count, columns])):
            with _member(archive, name) as member:
                np.save(member, value)
        for (name, dtype, length), spool in zip(arrays, spools, strict=True):
            with _member(archive, name) as member, spool.open() as source:
                header = {"descr": dtype, "fortran_order": False, "shape": (length,)}
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(source, member, _COPY_BYTES)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """A ZipInfo has a fixed date, so that equal matrices give equal files."""
    return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)


def write_mtx(file: BinaryIO, matrix: Iterable[MatrixRows], columns: int, spool: Spool) -> None:
    """Matrix Market: a line `row column value` for each entry, counted from 1."""
    count = entries = 0
    with spool.create() as body:
        for rows in matrix:
            numbers = _printed(np.arange(len(rows.keys)) + count + 1)
            owners = numbers.take(to_arrow(np.repeat(np.arange(len(numbers)), np.diff(rows.offsets))))
            body.write(_lines(join_strings([owners, _printed(rows.indices + 1), _printed(rows.values)], " ")))
            count, entries = count + len(rows.keys), entries + len(rows.indices)
    file.write(f"%%MatrixMarket matrix coordinate real general\n{count} {columns} {entries}\n".encode())
    with spool.open() as source:
        shutil.copyfileobj(source, file, _COPY_BYTES)


def write_svm(file: BinaryIO, matrix: Iterable[MatrixRows], label: Callable[[pa.StringArray], Ints]) -> None:
    """SVMlight: a line `label column:value column:value` for each row, with columns counted from 1."""
    space, colon, nothing = map(string_scalar, [" ", ":", ""])
    for rows in matrix:
        entries = join_strings([space, _printed(rows.indices + 1), colon, _printed(rows.values)], "")
        joined = pc.binary_join(_lists(rows.offsets, entries), nothing)
        file.write(_lines(join_strings([_printed(label(rows.keys)), joined], "")))


def write_parquet(file: BinaryIO, matrix: Iterable[MatrixRows], row_group_bytes: int) -> None:
    """A table of key, indices and values."""
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, _PARQUET_SCHEMA, use_dictionary=False, write_statistics=["key"]) as writer:
        for group in gather_batches(map(_table, matrix), lambda rows: rows.nbytes, row_group_bytes):
            writer.write_table(pa.Table.from_batches(group))


def _table(rows: MatrixRows) -> pa.RecordBatch:
    lists = [_lists(rows.offsets, to_arrow(column)) for column in (rows.indices, rows.values)]
    return pa.record_batch([rows.keys, *lists], schema=_PARQUET_SCHEMA)


def _lists(offsets: Ints, items: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(to_arrow(offsets.astype(np.int32)), items)


def _printed(numbers: NDArray[Any]) -> pa.StringArray:
    """The shortest text that reads back as the same number."""
    return to_arrow(numbers).cast(pa.string())


def _lines(texts: pa.StringArray) -> memoryview:
    return bytes_of(join_strings([texts, string_scalar("\n")], ""))
