"""Which kind of input a file is: its first bytes decide, and then its name."""

from posixpath import splitext

from seq2sparse.errors import InputError
from seq2sparse.formats.signatures import BINARY_KINDS, HEAD_BYTES, SIGNATURE_BYTES, signature
from seq2sparse.storage.location import Location

PLAIN_KINDS = ("files", "lines")
DESCRIPTIONS = {
    "sequencefile": "a SequenceFile",
    "files": "plain text",
    "lines": "plain text",
    "jsonl": "JSON Lines",
    "csv": "CSV",
    "tsv": "TSV",
    "parquet": "Parquet",
}
_EXTENSIONS = {
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "seq": "sequencefile",
}
# Read as text, most of these would fail with advice about charsets, and a tar would pass for a document.
_UNREADABLE = {"zip", "tar", "tgz", "xz", "7z", "xls", "xlsx", "docx", "pdf"}
_COMPRESSED = (".gz", ".gzip", ".bz2", ".zst", ".zstd")


def kind_by_name(location: Location) -> str | None:
    """The kind that a name such as `a.CSV.gz` stands for."""
    return _EXTENSIONS.get(_extension(location))


def read_head(location: Location) -> bytes:
    """Enough of a file for `formats.signatures`."""
    with location.open() as stream:
        return stream.read(HEAD_BYTES)


def check_text_file(location: Location, head: bytes) -> None:
    """Refuses a file that would be read as text although its name shows that it is none."""
    if (extension := _extension(location)) in _UNREADABLE:
        raise InputError(f"{location}: .{extension} files are not read; unpack it, or save it as text or CSV")
    if len(head) < SIGNATURE_BYTES and not signature(head) and location.name.lower().endswith(_COMPRESSED):
        raise InputError(f"{location} is cut short at offset {len(head)}; copy it again")


def mixed_kinds(one: object, one_kind: str, other: object, other_kind: str) -> InputError:
    """The error for two files that cannot be read alike."""
    both_text = one_kind not in BINARY_KINDS and other_kind not in BINARY_KINDS
    return InputError(
        f"the input mixes kinds: {one} is {DESCRIPTIONS[one_kind]} "
        f"and {other} is {DESCRIPTIONS[other_kind]}; "
        f"choose one kind with a glob{', or read all alike with --inputFormat' if both_text else ''}"
    )


def _extension(location: Location) -> str:
    stem, extension = splitext(location.name.lower())
    return (splitext(stem)[1] if extension in _COMPRESSED else extension)[1:]
