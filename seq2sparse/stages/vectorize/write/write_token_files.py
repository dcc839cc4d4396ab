"""The files of `tokenized-documents`. Its parts were written as the shards were made.

Where the documents have fields, each part gets a table of them, for a later run on the tokens. That has had
to wait until their types were known.
"""

from collections.abc import Sequence
from functools import partial

from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.formats.file_names import TOKENS, fields_of_part, part_name
from seq2sparse.formats.tables.fields import FieldTypes
from seq2sparse.stages.shared.tokenize import complete_file
from seq2sparse.stages.vectorize.shards import Shard
from seq2sparse.storage.location import Piece


def write_token_files(driver: Driver, shards: Sequence[Shard], field_types: FieldTypes) -> dict[str, Piece]:
    """By their paths in the output."""
    written = [(shard, shard.tokens_file) for shard in shards if shard.tokens_file and shard.records]
    files = {part_name(number, "m"): file for number, (_, file) in enumerate(written)}
    if written and field_types.names:
        task = partial(_write_fields, driver.space, field_types)
        tables = driver.map("writing fields", task, [shard for shard, _ in written])
        files |= dict(zip(map(fields_of_part, files), tables, strict=True))
    return {f"{TOKENS}/{name}": file for name, file in files.items()}


def _write_fields(space: Workspace, field_types: FieldTypes, shard: Shard) -> Piece:
    from seq2sparse.formats.exports.matrices import write_parquet

    table = field_types.restore(shard.fields()).add_column(0, "key", shard.arrays.strings("keys"))
    with complete_file(space) as (location, file):
        write_parquet(file, table.schema, [table], space.budget.task_bytes)
        return Piece(location, 0, file.tell())
