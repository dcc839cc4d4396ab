"""One reader for each kind of file that holds many documents. Each gives the rows of a byte range."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.buffers import from_list
from seq2sparse.errors import InputError
from seq2sparse.formats.input_formats import BINARY_KINDS, INPUT_FORMATS
from seq2sparse.formats.sequencefile.reader import Header, read_header, read_records
from seq2sparse.formats.tables.rows import Fields, Rows, count_replaced
from seq2sparse.formats.text.chunks import read_chunks, read_lines_until, seek_line
from seq2sparse.formats.text.lines import line_blocks, split_lines
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import decode, to_text
from seq2sparse.inputs.opening import InputFile, open_input
from seq2sparse.options.reading import InputOptions

_TEXT_CLASSES = (classes.TEXT, classes.BYTES)
_KEY_CLASSES = (*_TEXT_CLASSES, classes.INT, classes.LONG, classes.VINT, classes.VLONG, classes.NULL)
# How much of a JSON Lines file must show each of several text fields.
_FIELD_SEARCH_BYTES = 4 << 20


class FileRange(NamedTuple):
    file: InputFile
    source: int
    """The file's index in the corpus."""
    start: int
    stop: int
    rows_before: int | None


class Request(NamedTuple):
    """What to read. Without `own_keys`, the records' keys are not looked at."""

    options: InputOptions
    tokenized: bool
    own_keys: bool
    batch_bytes: int

    @property
    def fields(self) -> Fields:
        key = (self.options.key_field or "id") if self.own_keys else None
        return Fields(self.options.text_fields, key, key_required=self.options.key_field is not None)


def read_rows(part: FileRange, request: Request) -> Iterator[Rows]:
    reader = resolve_name(f"seq2sparse.inputs.{INPUT_FORMATS[part.file.kind].reader}")
    with open_input(part.file) as stream:
        for rows in reader(stream, part, request):
            if request.options.decode_errors == "replace" and part.file.kind not in BINARY_KINDS:
                yield rows._replace(malformed=count_replaced(rows.texts))
            else:
                yield rows


def sequencefile(stream: BinaryIO, part: FileRange, request: Request) -> Iterator[Rows]:
    name = str(part.file)
    header = read_header(stream, name)
    _check_classes(header, name, request)
    records = read_records(
        stream, name, header, start=part.start, stop=part.stop, batch_bytes=request.batch_bytes
    )
    for raw_keys, values, offset in records:
        where = f"{name} at or after byte {offset}"
        decoded = decode(header.value_class, values, where)
        texts, malformed = (values, 0) if request.tokenized else to_text(decoded)
        keys = None
        if request.own_keys and header.key_class != classes.NULL:
            keys = decode(header.key_class, raw_keys, where)
            keys = _key_texts(keys) if header.key_class in _TEXT_CLASSES else pc.cast(keys, pa.string())
        yield Rows(texts, keys, malformed, repeats_merge=header.key_class == classes.TEXT)


def _key_texts(raw: pa.BinaryArray) -> pa.StringArray:
    """A byte that is not UTF-8 becomes an escape, since with U+FFFD different keys would merge."""
    keys, malformed = to_text(raw)
    if malformed:
        escaped = [key.decode(errors="backslashreplace").encode() for key in raw.to_pylist()]
        return from_list(escaped).view(pa.string())
    return keys


def _check_classes(header: Header, name: str, request: Request) -> None:
    if header.value_class not in (*_TEXT_CLASSES, classes.STRING_TUPLE):
        raise InputError(
            f"{name} at byte 4: the values are {header.value_class}; "
            "documents must be Text, BytesWritable or StringTuple"
        )
    if (header.value_class == classes.STRING_TUPLE) != request.tokenized:
        mine, others = ("text", "tokens") if request.tokenized else ("tokens", "text")
        raise InputError(
            f"{name} holds {mine} and the files before it {others}; vectorize them in separate runs"
        )
    if request.own_keys and header.key_class not in _KEY_CLASSES:
        raise InputError(
            f"{name} at byte 4: the keys are {header.key_class}, which is neither text nor an integer; "
            "pass --repeatedKeys number to number the records instead"
        )


def lines(stream: BinaryIO, part: FileRange, request: Request) -> Iterator[Rows]:
    for block in _blocks(stream, part, request.options, request.batch_bytes):
        yield Rows(split_lines(block))


def jsonl(stream: BinaryIO, part: FileRange, request: Request) -> Iterator[Rows]:
    from seq2sparse.formats.tables.jsonl import check_text_fields, read_jsonl

    def line_name(line: int) -> str:
        earlier = _blocks(stream, part._replace(start=0, stop=part.start), options, 1) if part.start else []
        line += sum(block.count(b"\n") for block in earlier)
        return f"{part.file}, line {line + 1}"

    options = request.options
    if len(options.text_fields) > 1 and not part.start:
        # A stream of its own, since a decompressor closes the one that it reads.
        with open_input(part.file) as start:
            whole = part._replace(stop=part.file.size)
            head = next(_blocks(start, whole, options, _FIELD_SEARCH_BYTES), bytearray())
        check_text_fields(head, request.fields, str(part.file))
    blocks = _blocks(stream, part, options, request.batch_bytes)
    return read_jsonl(blocks, request.fields, options.decode_errors, line_name)


def delimited(stream: BinaryIO, part: FileRange, request: Request) -> Iterator[Rows]:
    from seq2sparse.formats.tables.delimited import HEADER_BYTES, read_delimited

    blocks = _blocks(stream, part, request.options, max(request.batch_bytes, HEADER_BYTES))
    return read_delimited(blocks, part.file.kind, request.fields, str(part.file))


def parquet(stream: BinaryIO, part: FileRange, request: Request) -> Iterator[Rows]:
    from seq2sparse.formats.tables.parquet import read_parquet

    share = (part.start, part.stop, part.file.size)
    return read_parquet(stream, str(part.file), request.fields, part=share, batch_bytes=request.batch_bytes)


def _blocks(
    stream: BinaryIO, part: FileRange, options: InputOptions, block_bytes: int
) -> Iterator[bytearray]:
    """The lines that begin in the range, as UTF-8."""
    name = str(part.file)
    offset = seek_line(stream, part.start, part.stop)
    if part.stop - part.start == part.file.size:
        chunks = read_chunks(stream, name)
    else:
        chunks = read_lines_until(stream, part.stop)
    return line_blocks(options.decoding.to_utf8(chunks, name, offset=offset, lines=True), name, block_bytes)
