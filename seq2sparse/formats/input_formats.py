"""The table of input formats. The command line reads it, so nothing here imports NumPy or Arrow."""

from typing import Literal, NamedTuple


class InputFormat(NamedTuple):
    name: str
    """The value of --inputFormat."""
    description: str
    """Completes "the file is …" in a message."""
    reader: str
    """As module:function in inputs/, from (stream, FileRange, Request) to Rows. Imported when needed."""
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    """A pattern for the first bytes of a binary format. No text may match it, as "SEQUEL" would "SEQ"."""
    splits: Literal["never", "lines", "bytes", "row groups"] = "never"
    """Where a file can be cut among tasks. A reader of "row groups" knows how many rows come before each."""


_TABLE = (
    InputFormat("sequencefile", "a SequenceFile", "readers:sequencefile", ("seq",), rb"SEQ[\1-\10]", "bytes"),
    InputFormat("files", "plain text", ""),  # inputs/text_files.py reads many of these at a time.
    InputFormat("lines", "lines of plain text", "readers:lines", splits="lines"),
    InputFormat("jsonl", "JSON Lines", "readers:jsonl", ("jsonl", "ndjson", "jl", "json"), splits="lines"),
    InputFormat("csv", "CSV", "readers:delimited", ("csv",)),
    InputFormat("tsv", "TSV", "readers:delimited", ("tsv", "tab")),
    InputFormat("parquet", "Parquet", "readers:parquet", ("parquet",), rb"PAR1\x15", "row groups"),
)
INPUT_FORMATS = {row.name: row for row in _TABLE}
PLAIN_KINDS = ("files", "lines")
KINDS_WITHOUT_FIELDS = (*PLAIN_KINDS, "sequencefile")
BINARY_KINDS = tuple(row.name for row in INPUT_FORMATS.values() if row.signature)
