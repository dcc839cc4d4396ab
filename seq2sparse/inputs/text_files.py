"""Text files as one document each. Many go into a batch, since Arrow's cost for each array would dominate."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import binary_array
from seq2sparse.arrays.buffers import from_list
from seq2sparse.formats.tables.rows import count_replaced
from seq2sparse.formats.text.chunks import read_chunks
from seq2sparse.formats.text.lines import too_long
from seq2sparse.inputs.documents import MERGES, ROW_DIGITS, Documents
from seq2sparse.inputs.opening import InputFile, open_input
from seq2sparse.inputs.readers import FileRange, Request
from seq2sparse.options.reading import InputOptions


def read_text_files(ranges: Iterable[FileRange], request: Request, keyed: bool) -> Iterator[Documents]:
    """Each text as it was saved, line ends included, but in UTF-8 and without a byte-order mark."""
    held: list[FileRange] = []
    texts, offsets = bytearray(), [0]
    for part in ranges:
        _append_text(texts, part.file, request)
        held.append(part)
        offsets.append(len(texts))
        if len(texts) >= request.batch_bytes:
            yield _documents(held, texts, offsets, request.options, keyed)
            held, texts, offsets = [], bytearray(), [0]
    if held:
        yield _documents(held, texts, offsets, request.options, keyed)


def _append_text(texts: bytearray, file: InputFile, request: Request) -> None:
    name, start = str(file), len(texts)
    with open_input(file) as stream:
        for chunk in request.options.decoding.to_utf8(read_chunks(stream, name), name):
            texts += chunk
            if max(file.size, len(texts) - start) > request.record_bytes:
                raise too_long(f"{name}, which is one document without --inputFormat lines, has a text")


def _documents(
    held: list[FileRange], data: bytearray, offsets: list[int], options: InputOptions, keyed: bool
) -> Documents:
    texts = binary_array(np.array(offsets), np.frombuffer(data, np.uint8)).view(pa.string())
    suffix = f":{1:0{ROW_DIGITS}}" if options.repeated_keys == "number" else ""
    keys = from_list([(part.file.key + suffix).encode() for part in held]).view(pa.string())
    sources = [MERGES if options.repeated_keys == "merge" else part.source for part in held]
    malformed = count_replaced(texts) if options.decode_errors == "replace" else 0
    return Documents(
        keys if keyed else pa.nulls(len(held), pa.string()), texts, np.array(sources, np.int32), malformed
    )
