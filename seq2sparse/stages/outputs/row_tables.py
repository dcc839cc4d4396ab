"""Parquet files with a row for each vector, which every output format has in some form.

Parquet files cannot be joined end to end, so their pieces are Arrow batches, encoded as they are joined.
"""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pyarrow as pa

from seq2sparse.engines.budget import Budget
from seq2sparse.errors import InputError
from seq2sparse.formats.exports.matrices import write_parquet
from seq2sparse.limits import MIB
from seq2sparse.results.folder import REMEDY
from seq2sparse.stages.shared.assemble_files import OutputFile
from seq2sparse.storage.checksums import open_verified
from seq2sparse.storage.location import Location, Piece

_MOST_ROW_GROUP_BYTES = 16 * MIB


def table_file(schema: pa.Schema, writers: Sequence[int], budget: Budget) -> OutputFile:
    """Its pieces are made by `RecordBatch.serialize`."""
    return OutputFile(
        [], writers, write=partial(_join, schema, min(budget.task_bytes, _MOST_ROW_GROUP_BYTES))
    )


def _join(
    schema: pa.Schema, row_group_bytes: int, location: Location, parts: Iterable[bytes | Piece]
) -> None:
    tables = (table for part in parts if isinstance(part, Piece) for table in _tables_in(part, schema))
    with location.create(durable=True) as file:
        write_parquet(file, schema, tables, row_group_bytes)


def _tables_in(piece: Piece, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    with piece.location.open() as stream:
        stream.seek(piece.offset)
        messages = pa.ipc.MessageReader.open_stream(stream)
        while stream.tell() < piece.offset + piece.length:
            yield pa.ipc.read_record_batch(messages.read_next_message(), schema)


def read_schema(file: Location) -> pa.Schema:
    import pyarrow.parquet as pq

    if not file.stat():
        raise InputError(f"{file} is missing; {REMEDY}")
    with file.open() as stream, reporting_damage(file):
        schema = pq.ParquetFile(stream).schema_arrow
        schema.field("key")
        return schema


def read_tables(file: Location) -> Iterator[pa.RecordBatch]:
    """A row group at a time."""
    import pyarrow.parquet as pq

    with open_verified(file) as stream, reporting_damage(file):
        stored = pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False)
        for group in range(stored.num_row_groups):
            yield from stored.read_row_group(group, use_threads=False).to_batches()


@contextmanager
def reporting_damage(file: Location) -> Iterator[None]:
    """Our storage's own errors are none of these, and pass."""
    try:
        yield
    except MemoryError:
        raise  # Arrow's is an ArrowException too, but says nothing about the file.
    except (pa.ArrowException, zipfile.BadZipFile, OSError, EOFError, ValueError, KeyError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{file} is damaged: {cause:.200}; {REMEDY}") from None
