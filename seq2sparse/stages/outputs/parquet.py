"""`--format parquet`: parts of one table, with the columns key, the fields, indices and values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from seq2sparse.engines.budget import Budget
from seq2sparse.formats.exports.rows import MatrixRows, table_schema
from seq2sparse.results.folder import Result
from seq2sparse.stages.outputs.base import Plan, Weighted
from seq2sparse.stages.outputs.row_tables import read_schema, read_tables, reporting_damage, table_file
from seq2sparse.stages.shared.assemble_files import OutputFile, PieceWriter
from seq2sparse.storage.location import Entry


def output_files(plan: Plan, writers: list[list[int]]) -> dict[str, OutputFile]:
    schema = table_schema(plan.fields, plan.files.dtype)
    return {
        plan.files.output.path(plan.options.weight, part): table_file(schema, numbers, plan.budget)
        for part, numbers in enumerate(writers)
    }


class _Writer(NamedTuple):
    plan: Plan
    out: PieceWriter

    def write(self, part: int, batch: Sequence[Weighted]) -> None:
        ((weight, rows, written),) = batch
        table = rows.without_empty(written).as_dtype(self.plan.files.dtype).table()
        self.out.write(self.plan.files.output.path(weight, part), [table.serialize()])

    def finish(self) -> None:
        pass


writer = _Writer


def read_fields(result: Result, files: Sequence[Entry]) -> pa.Schema:
    schema = read_schema(files[0].location)
    return pa.schema(field for field in schema if field.name not in ("indices", "values"))


def read_rows(result: Result, files: Sequence[Entry], columns: int, budget: Budget) -> Iterator[MatrixRows]:
    for file in files:
        with reporting_damage(file.location):
            for table in read_tables(file.location):
                yield from MatrixRows.batches_of(table, budget.batch_entries)
