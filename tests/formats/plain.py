"""Hadoop's bytes built one value at a time, as the plain twin of the array code, and read back."""

import io
import struct

import pyarrow as pa

from seq2sparse.formats.sequencefile.reader import read_header, read_records
from seq2sparse.formats.sequencefile.writer import Layout
from seq2sparse.formats.writables.classes import CODEC_NAMES, TEXT, Compression, codec_class

COMPRESSIONS = [None] + [
    Compression(codec_class(name), block) for name in CODEC_NAMES for block in (False, True)
]
# One of each way to frame records.
FRAMINGS = [None, Compression(codec_class("DefaultCodec"), False), Compression(codec_class("Lz4Codec"), True)]


def label(compression):
    if compression is None:
        return "uncompressed"
    return f"{compression.codec.rpartition('.')[2]}-{'block' if compression.block else 'record'}"


def int32(number):
    return struct.pack(">i", number)


def vint(number):
    if -112 <= number <= 127:
        return struct.pack("b", number)
    magnitude = ~number if number < 0 else number
    size = (magnitude.bit_length() + 7) // 8
    return struct.pack("b", (-120 if number < 0 else -112) - size) + magnitude.to_bytes(size)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def text(payload):
    return vint(len(payload)) + payload


def string_tuple(tokens):
    return int32(len(tokens)) + b"".join(map(text, tokens))


def record(key, value):
    return int32(len(key) + len(value)) + int32(len(key)) + key + value


def binary(rows):
    """A slice of a longer array, so that code which ignores an array's offset fails."""
    return pa.array([b"before", *rows, b"after"], pa.binary())[1:-1]


def text_records(count):
    return [(text(b"/%d" % row), text(b"word%d " % row * (row % 7))) for row in range(count)]


def write(pieces, compression=None, classes=(TEXT, TEXT)):
    """A file in which each list of raw (key, value) pairs is encoded by a call of its own."""
    layout = Layout(*classes, compression)
    data = layout.header()
    for piece in pieces:
        data += b"".join(layout.encode(binary(key for key, _ in piece), binary(value for _, value in piece)))
    return data


def read_batches(source, **options):
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    return read_records(stream, "in.seq", read_header(stream, "in.seq"), **options)


def read(source, **options):
    """The raw (key, value) pairs in some bytes or a stream."""
    return [
        pair
        for batch in read_batches(source, **options)
        for pair in zip(batch.keys.to_pylist(), batch.values.to_pylist(), strict=True)
    ]
