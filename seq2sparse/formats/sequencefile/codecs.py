"""Hadoop's compression codecs. Data inflates a piece at a time, so a reader can stop at a declared length.

zlib, gzip, bzip2 and zstd data are their usual streams. Snappy and LZ4 have Hadoop's framing, repeated:

    int32 raw length, then (int32 length, raw block) until that length is reached
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from seq2sparse.formats.cursor import INT32, Buffer, Cursor, FormatError
from seq2sparse.formats.writables.classes import CODEC_PACKAGE
from seq2sparse.limits import MAX_RECORD_BYTES

PIECE_BYTES = 1 << 18
# Hadoop inflates a Snappy or LZ4 block in a buffer of 256 KiB, which must also hold its compressed form.
FRAME_BYTES = 1 << 17
# Snappy's densest element turns 3 bytes into 64.
MAX_SNAPPY_RATIO = 22
# Magic number; independent blocks without checksums; blocks of up to 4 MiB; checksum of these options.
LZ4_FRAME_HEADER = bytes.fromhex("04224d18 60 70 73")


class Codec(NamedTuple):
    compress: Callable[[Buffer], bytes]
    inflate: Callable[[Buffer], Iterator[Buffer]]


def _compress_stream(algorithm: str, data: Buffer) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, algorithm) as stream:
        stream.write(data)
    return bytes(sink.getvalue())


def _inflate_stream(algorithm: str, data: Buffer) -> Iterator[Buffer]:
    try:
        stream = pa.CompressedInputStream(pa.BufferReader(data), algorithm)
        # Not `read`, which leaks its buffer when the data is damaged.
        while piece := stream.read_buffer(PIECE_BYTES):
            yield memoryview(piece)
    except OSError as error:
        raise FormatError(f"the compressed data does not inflate ({str(error).strip()})") from None


def _compress_frames(algorithm: str, data: Buffer) -> bytes:
    parts = []
    for start in range(0, len(data), FRAME_BYTES):
        raw = data[start : start + FRAME_BYTES]
        block = pa.compress(raw, algorithm, asbytes=True)
        parts += [INT32.pack(len(raw)), INT32.pack(len(block)), block]
    return b"".join(parts) or INT32.pack(0)


def inflate_frames(algorithm: str, chunks: Iterable[Buffer]) -> Iterator[bytes]:
    """For "snappy" or "lz4". Hadoop's compressed text files are such frames too."""
    inflate_block = _inflate_snappy_block if algorithm == "snappy" else _inflate_lz4_block
    frames = Cursor(iter(chunks))
    while not frames.at_end():
        missing = frames.take_int()
        while missing > 0:
            piece = inflate_block(frames.take(frames.take_int()))
            missing -= len(piece)
            yield piece
        if missing:
            raise FormatError("a compressed frame holds more than it declares")


def _inflate_snappy_block(block: Buffer) -> bytes:
    size = 0
    for place, byte in enumerate(block[:5]):
        size |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            break
    if size > min(MAX_SNAPPY_RATIO * len(block), MAX_RECORD_BYTES):
        raise FormatError(f"a Snappy block of {len(block):,} bytes claims to hold {size:,}")
    try:
        piece: bytes = pa.decompress(block, size, "snappy", asbytes=True)
    except OSError as error:
        raise FormatError(f"the compressed data does not inflate ({error})") from None
    return piece


def _inflate_lz4_block(block: Buffer) -> bytes:
    """A raw block does not say how much it holds, and Arrow only finds that out inside LZ4's own frame."""
    frame = b"".join([LZ4_FRAME_HEADER, len(block).to_bytes(4, "little"), block, bytes(4)])
    return b"".join(_inflate_stream("lz4", frame))


# Arrow's gzip reader also takes zlib's header.
_ZLIB = Codec(zlib.compress, partial(_inflate_stream, "gzip"))

CODECS = {
    CODEC_PACKAGE + name: codec
    for name, codec in {
        "DefaultCodec": _ZLIB,
        "DeflateCodec": _ZLIB,
        "GzipCodec": Codec(partial(zlib.compress, wbits=16 + zlib.MAX_WBITS), _ZLIB.inflate),
        "BZip2Codec": Codec(partial(_compress_stream, "bz2"), partial(_inflate_stream, "bz2")),
        "ZStandardCodec": Codec(partial(_compress_stream, "zstd"), partial(_inflate_stream, "zstd")),
        "SnappyCodec": Codec(
            partial(_compress_frames, "snappy"), lambda data: inflate_frames("snappy", [data])
        ),
        "Lz4Codec": Codec(partial(_compress_frames, "lz4_raw"), lambda data: inflate_frames("lz4", [data])),
    }.items()
}
