"""The labels and kept fields that a run stored beside each part of its `tokenized-documents`."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.formats.file_names import TOKENS, fields_of_part
from seq2sparse.formats.tables.columns import reporting_damage
from seq2sparse.formats.tables.fields import Carried, from_column
from seq2sparse.inputs.opening import InputFile


def stored_names(parts: Iterable[InputFile]) -> tuple[str, ...]:
    """All parts in a folder have the same fields."""
    tables = map(read_stored, {part.location.parent: part for part in parts}.values())
    return tuple({name: None for table in tables if table for name in table.column_names[1:]})


def read_stored(part: InputFile) -> pa.Table | None:
    """The key and the fields of each of its documents, if it has any."""
    file = part.location.parent / fields_of_part(part.location.name)
    if part.stored or file.parent.name != TOKENS or not file.stat():
        return None
    import pyarrow.parquet as pq

    with file.open() as stream, reporting_damage(str(file), "parquet"):
        return pq.ParquetFile(stream, page_checksum_verification=True).read(use_threads=False)


def fields_by_key(stored: pa.Table, keys: pa.StringArray, names: Iterable[str]) -> list[Carried | None]:
    rows = stored.take(pc.index_in(keys, stored["key"]))
    return [from_column(rows[name].combine_chunks()) if name in rows.column_names else None for name in names]
