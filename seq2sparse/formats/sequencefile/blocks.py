"""One block of a block-compressed SequenceFile, after its sync marker.

vint records, then four of (vint length, compressed bytes):
key lengths as vints, keys, value lengths as vints, values
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, batches, binary_array, offsets_of
from seq2sparse.arrays.buffers import bytes_of, lengths_of
from seq2sparse.formats.cursor import Buffer, Cursor, FormatError, TooLongError, check_limit
from seq2sparse.formats.sequencefile.codecs import Codec
from seq2sparse.formats.writables.chains import find_items
from seq2sparse.formats.writables.vints import encode_vints, read_vints
from seq2sparse.limits import MAX_KEY_BYTES, MAX_RECORD_BYTES

# The two lengths before a record. They count towards the size of a batch, so that empty records fill it too.
RECORD_HEAD_BYTES = 8
# The lengths of a block are held whole. Hadoop's blocks of 1 MB have a million records at most.
MAX_BLOCK_RECORDS = 1 << 22
MAX_LENGTH_BYTES = 5


def check_record(key_length: int, value_length: int) -> None:
    """Refuses a record, in a block or not, by its declared lengths."""
    if key_length < 0 or value_length < 0:
        raise FormatError(f"a record claims a key of {key_length:,} bytes and a value of {value_length:,}")
    # A Text or BytesWritable just past the limit has four bytes of length before its own.
    check_limit("a key", key_length - 4, MAX_KEY_BYTES)
    check_limit("a record", value_length, MAX_RECORD_BYTES)


def extreme_rows(*lengths: Ints) -> list[int]:
    """The rows with the least and greatest lengths. If these pass `check_record`, all do."""
    return sorted({int(row) for column in lengths for row in (column.argmin(), column.argmax())})


def read_block(
    cursor: Cursor, codec: Codec, batch_bytes: int
) -> Iterator[tuple[pa.BinaryArray, pa.BinaryArray]]:
    """The block's keys and values, inflated no further than each batch needs."""
    count = cursor.take_vint()
    if count <= 0:
        raise FormatError(f"a block claims {count:,} records")
    if count > MAX_BLOCK_RECORDS:
        raise TooLongError(f"a block of {count:,} records is past the limit of {MAX_BLOCK_RECORDS:,}")
    key_lengths, keys = _read_lengths(_open_section(cursor, codec), count), _open_section(cursor, codec)
    value_lengths = _read_lengths(_open_section(cursor, codec), count)
    for row in extreme_rows(key_lengths, value_lengths):
        check_record(int(key_lengths[row]), int(value_lengths[row]))
    values = _open_section(cursor, codec)
    for start, stop in batches(offsets_of(key_lengths + value_lengths + RECORD_HEAD_BYTES), batch_bytes):
        yield _take_rows(keys, key_lengths[start:stop]), _take_rows(values, value_lengths[start:stop])
    if not (keys.at_end() and values.at_end()):
        raise FormatError("a block inflates to more than it declares")


def encode_block(keys: pa.BinaryArray, values: pa.BinaryArray, codec: Codec) -> Iterator[Buffer]:
    yield _vint(len(keys))
    for section in encode_vints(lengths_of(keys)), keys, encode_vints(lengths_of(values)), values:
        compressed = codec.compress(bytes_of(section))
        yield _vint(len(compressed))
        yield compressed


def _vint(value: int) -> memoryview:
    return bytes_of(encode_vints(np.array([value])))


def _open_section(cursor: Cursor, codec: Codec) -> Cursor:
    size = cursor.take_vint()
    check_limit("a compressed block", size, MAX_RECORD_BYTES)
    return Cursor(codec.inflate(cursor.take(size)))


def _read_lengths(section: Cursor, count: int) -> Ints:
    data = np.frombuffer(section.peek(MAX_LENGTH_BYTES * count + 1), np.uint8)
    if len(data) == count and data.max() < 128:
        return data.astype(np.int64)
    if len(data) <= MAX_LENGTH_BYTES * count:
        start, stop, counts = np.array([[0], [len(data)], [count]])
        starts, end = find_items(start, stop, counts, lambda positions: read_vints(data, positions)[1])
        if end == stop:
            return read_vints(data, starts)[0]
    raise FormatError(f"a block has more lengths than its {count:,} records")


def _take_rows(section: Cursor, lengths: Ints) -> pa.BinaryArray:
    offsets = offsets_of(lengths)
    return binary_array(offsets, np.frombuffer(section.take(int(offsets[-1])), np.uint8))
