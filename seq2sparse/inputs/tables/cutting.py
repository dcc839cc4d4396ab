"""Where a large file can be cut, so that several tasks read it."""

from bisect import bisect_left
from codecs import BOM_UTF8
from typing import BinaryIO

from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.formats.tables.dialects import row_starts
from seq2sparse.formats.tables.json_objects import is_one_a_line
from seq2sparse.formats.text.compression import CHUNK_BYTES, chunks_of, compression_of
from seq2sparse.inputs.opening import InputFile, open_input
from seq2sparse.inputs.readers import Request
from seq2sparse.inputs.tables.readers import find_header
from seq2sparse.options.reading import InputOptions

# Every task of a CSV file reads its header again, so that must lie near the start.
_MOST_LINES_ABOVE = 1000


def cut_points(file: InputFile, options: InputOptions, split_bytes: int) -> list[int]:
    """Offsets inside the file, about `split_bytes` apart, unless it must be read from its start."""
    splits, count = INPUT_FORMATS[file.kind].splits, -(-file.size // split_bytes)
    if splits == "never" or count < 2:
        return []
    even = [file.size * number // count for number in range(1, count)]
    if splits == "bytes":
        return even
    request = Request(options, tokenized=False, own_keys=False, batch_bytes=0)
    with open_input(file) as stream:
        if splits in ("row groups", "batches"):
            places = [*_places(stream, file, request), file.size]
            return sorted({places[bisect_left(places, point)] for point in even} - {0, file.size})
        head = stream.read(CHUNK_BYTES)
        if compression_of(head, str(file)) or not options.decoding.can_start_at_any_line(head):
            return []
        if splits == "rows":
            return _between_rows(stream, file, request, even[0])
        return even if file.kind != "jsonl" or is_one_a_line(head.removeprefix(BOM_UTF8)) else []


def _places(stream: BinaryIO, file: InputFile, request: Request) -> list[int]:
    """The offsets that stand for a file's row groups, record batches or stripes."""
    from seq2sparse.formats.tables.arrow_files import OPENERS
    from seq2sparse.formats.tables.columns import reporting_damage
    from seq2sparse.formats.tables.parquet import group_places, open_parquet

    with reporting_damage(str(file), file.kind):
        if file.kind == "parquet":
            return group_places(open_parquet(stream).metadata, file.size, str(file))
        return OPENERS[file.kind](stream, str(file), request.fields).places(file.size)


def _between_rows(stream: BinaryIO, file: InputFile, request: Request, spacing: int) -> list[int]:
    """A quoted cell may hold line ends, so this reads the whole file, though only for its quotes."""
    found = find_header(stream, file, request)
    if not found or found[0].lines > _MOST_LINES_ABOVE:
        return []
    stream.seek(0)
    start = stream.seek(len(BOM_UTF8) if stream.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
    for _ in range(found[0].lines):
        line = stream.readline(CHUNK_BYTES)
        if not line.endswith(b"\n") or b"\r" in line[:-2]:
            return []
        start += len(line)
    return [
        start + at
        for at in row_starts(chunks_of(stream), found[0].dialect, spacing)
        if start + at < file.size
    ]
