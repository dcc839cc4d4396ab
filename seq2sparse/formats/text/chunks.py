"""A text file's bytes, a bounded chunk at a time: all of them, or the lines of a byte range."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from seq2sparse.errors import InputError
from seq2sparse.formats.signatures import COMPRESSIONS, SIGNATURE_BYTES, signature

# Small enough to stay in the processor's cache while it is decoded.
CHUNK_BYTES = 1 << 18


def read_chunks(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """The whole file, decompressed if its first bytes are those of gzip, bzip2 or zstd."""
    compression = signature(stream.read(SIGNATURE_BYTES))
    stream.seek(0)
    if compression not in COMPRESSIONS:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
        return
    try:
        inflated = pa.CompressedInputStream(stream, compression)
        yield from iter(lambda: inflated.read(CHUNK_BYTES), b"")
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{name} is damaged or cut short before offset {stream.tell()} ({error}); copy it again"
        ) from None


def seek_line(stream: BinaryIO, start: int, stop: int) -> int:
    """Moves to the first line that begins at `start` or later. Gives its offset, but at most `stop`."""
    position = stream.seek(max(start - 1, 0))
    while start and position < stop and (piece := stream.readline(CHUNK_BYTES)):
        position += len(piece)
        if piece.endswith(b"\n"):
            break
    return min(position, stop)


def read_lines_until(stream: BinaryIO, stop: int) -> Iterator[bytes]:
    """From the start of a line to the end of the last line that begins before `stop`."""
    position, chunk = stream.tell(), b"\n"
    while position < stop and (chunk := stream.read(min(CHUNK_BYTES, stop - position))):
        position += len(chunk)
        yield chunk
    while not chunk.endswith(b"\n") and (chunk := stream.readline(CHUNK_BYTES)):
        yield chunk
