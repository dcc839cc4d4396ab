"""UTF-8 text with LF line ends, as blocks of whole lines and as arrays of lines."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import binary_array
from seq2sparse.errors import InputError
from seq2sparse.limits import MAX_RECORD_BYTES

# Names a line in a message, given how many lines of the blocks come before it.
LineName = Callable[[int], str]

_LF = ord("\n")


def line_blocks(
    chunks: Iterable[bytes], name: str, block_bytes: int, most_bytes: int = MAX_RECORD_BYTES
) -> Iterator[bytearray]:
    """Blocks of whole lines, each ending in LF, of at least `block_bytes` but for the last."""
    block = bytearray()
    open_line = 0  # the bytes since the last line end
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if open_line + (chunk.find(b"\n") if end else len(chunk)) > most_bytes:
            raise too_long(f"{name} has a line")
        open_line = len(chunk) - end if end else open_line + len(chunk)
        if end and len(block) + end >= block_bytes:
            block += memoryview(chunk)[:end]
            yield block
            block = bytearray(chunk[end:])
        else:
            block += chunk
    if open_line:
        block += b"\n"
    if block:
        yield block


def count_lines(data: bytearray, stop: int | None = None) -> int:
    """Several times as fast as `bytearray.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[:stop] == _LF))


def split_lines(block: bytearray) -> pa.StringArray:
    """The lines of a block, without their ends."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == _LF)
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    return binary_array(offsets, np.frombuffer(block.replace(b"\n", b""), np.uint8)).view(pa.string())


def too_long(subject: str) -> InputError:
    """The error for a record past the limit."""
    return InputError(
        f"{subject} of more than {MAX_RECORD_BYTES:,} bytes, the limit for one document; divide it"
    )
