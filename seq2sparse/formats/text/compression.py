"""The table of compressions that a text file or a tar archive may have. Each inflates a chunk at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from seq2sparse.errors import InputError
from seq2sparse.formats.cursor import Buffer, FormatError

# Small enough to stay in the processor's cache while it is decoded.
CHUNK_BYTES = 1 << 18
# Enough to go on inflating while a reader parses one batch.
_CHUNKS_AHEAD = 16


class Compressor(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    signature: bytes
    """A pattern for the first bytes."""
    inflate: Callable[[BinaryIO], Iterator[Buffer]]
    needs_extension: bool = False
    """Whether other files begin in the same way."""


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


def _gzip(stream: BinaryIO) -> Iterator[bytes]:
    from zlib_ng import gzip_ng, zlib_ng  # Half again as fast as the zlib of Python and of Arrow.

    try:
        yield from chunks_of(gzip_ng.open(stream))
    except (OSError, EOFError, zlib_ng.error) as error:
        raise FormatError(error) from None


class _Borrowed:
    """A stream that stays open when Arrow has done with it."""

    closed = False

    def __init__(self, stream: BinaryIO) -> None:
        self.read = stream.read

    def close(self) -> None:
        pass


def _with_arrow(algorithm: str, stream: BinaryIO) -> Iterator[bytes]:
    import pyarrow as pa

    try:
        yield from chunks_of(pa.CompressedInputStream(pa.PythonFile(_Borrowed(stream), "r"), algorithm))
    except (OSError, pa.ArrowException) as error:
        raise FormatError(str(error).strip()) from None


def _xz(stream: BinaryIO) -> Iterator[bytes]:
    """Not `lzma.open`, which silently stops at a damaged stream if a whole one came before it."""
    import lzma

    unused = b""
    while unused or (unused := stream.read(CHUNK_BYTES)):
        if not (data := unused.lstrip(b"\0")):  # Zeros may pad a stream.
            unused = b""
            continue
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ)
        while not decompressor.eof:
            if decompressor.needs_input and not data and not (data := stream.read(CHUNK_BYTES)):
                raise FormatError("it ends before its end-of-stream marker")
            try:
                yield decompressor.decompress(data, CHUNK_BYTES)
            except lzma.LZMAError as error:
                raise FormatError(error) from None
            data = b""
        unused = decompressor.unused_data


def _hadoop_frames(algorithm: str, stream: BinaryIO) -> Iterator[Buffer]:
    from seq2sparse.formats.sequencefile.codecs import inflate_frames

    return inflate_frames(algorithm, chunks_of(stream))


_COMPRESSIONS = (
    Compressor("gzip", (".gz", ".gzip"), rb"\x1f\x8b\x08", _gzip),
    Compressor("bzip2", (".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", partial(_with_arrow, "bz2")),
    Compressor(
        "zstd", (".zst", ".zstd"), rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", partial(_with_arrow, "zstd")
    ),
    Compressor("xz", (".xz",), rb"\xfd7zXZ\0", _xz),
    Compressor("LZ4", (".lz4",), rb"\x04\x22\x4d\x18", partial(_with_arrow, "lz4")),
    # Hadoop's codecs. Arrow's gzip reader also takes zlib's header, and frames begin with their length.
    Compressor("zlib", (".deflate",), rb"x\x9c", partial(_with_arrow, "gzip")),
    Compressor(
        "zlib", (".deflate",), rb"x[\x01\x5e\xda]", partial(_with_arrow, "gzip"), needs_extension=True
    ),
    Compressor(
        "Snappy", (".snappy",), rb"[\0-\x3f]", partial(_hadoop_frames, "snappy"), needs_extension=True
    ),
    Compressor("LZ4", (".lz4",), rb"[\0-\x3f]", partial(_hadoop_frames, "lz4"), needs_extension=True),
)
COMPRESSED = tuple(dict.fromkeys(extension for row in _COMPRESSIONS for extension in row.extensions))
_PATTERNS = [(re.compile(row.signature), row) for row in _COMPRESSIONS]


def compression_of(head: bytes, name: str) -> Compressor | None:
    name = name.lower().rstrip("'\"")  # A name that is not printable comes in quotes.
    for pattern, row in _PATTERNS:
        if pattern.match(head) and (not row.needs_extension or name.endswith(row.extensions)):
            return row
    return None


def inflate(stream: BinaryIO, compression: Compressor, name: str) -> Iterator[bytes]:
    try:
        yield from _ahead(map(bytes, filter(None, compression.inflate(stream))))
    except FormatError as error:
        if "requires too much memory" in str(error):  # zstd's words for a window of over 128 MiB
            raise InputError(
                f"{name} was compressed with a long window, which can take 2 GiB of memory to inflate; "
                "unpack it with `zstd -d --long=31`, or pipe `zstd -dc --long=31` into -i -"
            ) from None
        raise InputError(
            f"{name} is damaged or cut short before offset {stream.tell()} ({error}); copy it again"
        ) from None


def _ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Inflates in a thread beside the reader, once the file has shown itself to be large."""
    from concurrent.futures import ThreadPoolExecutor

    yield from islice(chunks, _CHUNKS_AHEAD)
    if not (chunk := next(chunks, b"")):
        return
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, chunks, b"") for _ in range(_CHUNKS_AHEAD))
        while chunk:
            yield chunk
            coming.append(thread.submit(next, chunks, b""))
            chunk = coming.popleft().result()
