"""The header of a SequenceFile.

"SEQ" 6, Text key class, Text value class, compressed?, block?, [Text codec],
int32 count, (Text, Text)... metadata, 16 sync bytes
"""

from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO

from seq2sparse.errors import InputError
from seq2sparse.formats.cursor import Cursor, FormatError, check_limit
from seq2sparse.formats.sequencefile.codecs import CODECS
from seq2sparse.formats.writables.classes import CODEC_NAMES, MAGIC, Compression

VERSION = 6
SYNC_BYTES = 16
# Stands where a record's length would, before the sync bytes.
SYNC_ESCAPE = b"\xff\xff\xff\xff"
MAX_CLASS_NAME_BYTES = 1 << 10
MAX_HEADER_BYTES = 1 << 20


@dataclass(frozen=True)
class Header:
    key_class: str
    value_class: str
    compression: Compression | None
    metadata: dict[str, str] = field(hash=False)
    sync: bytes
    size: int


def read_header(stream: BinaryIO, name: str) -> Header:
    """The header of the file that messages call `name`. Leaves the stream at no particular position."""
    stream.seek(0)
    cursor = Cursor(iter(partial(stream.read, 1 << 12), b""))
    if (magic := bytes(cursor.peek(len(MAGIC)))) != MAGIC:
        raise InputError(
            f"{name} at byte 0: found {magic!r} where a SequenceFile has {MAGIC!r}; check the path"
        )
    try:
        version = cursor.take(len(MAGIC) + 1)[-1]
        if version != VERSION:
            raise InputError(
                f"{name} at byte 3: SequenceFile version {version} is not supported; "
                f"write it again with a current Hadoop, as version {VERSION}"
            )
        key_class, value_class = _class_name(cursor), _class_name(cursor)
        compression = _compression(cursor, name)
        metadata = _metadata(cursor)
        sync = bytes(cursor.take(SYNC_BYTES))
    except FormatError as error:
        raise error.at(f"{name} at byte {cursor.position}, in the header") from None
    return Header(key_class, value_class, compression, metadata, sync, cursor.position)


def _text(cursor: Cursor) -> str:
    length = cursor.take_vint()
    check_limit("a header", cursor.position + length, MAX_HEADER_BYTES)
    return str(cursor.take(length), "utf-8", "replace")


def _class_name(cursor: Cursor) -> str:
    name = _text(cursor)
    if not (0 < len(name) <= MAX_CLASS_NAME_BYTES and name.isprintable()):
        raise FormatError(f"{name[:60]!r} is not the name of a Java class")
    return name


def _compression(cursor: Cursor, name: str) -> Compression | None:
    compressed, block = cursor.take(2)
    if not block <= compressed <= 1:
        raise FormatError(f"the compression flags are {compressed} and {block}")
    if not compressed:
        return None
    position, codec = cursor.position, _class_name(cursor)
    if codec not in CODECS:
        raise InputError(
            f"{name} at byte {position}: the codec {codec} is not supported; "
            f"write the file again with one of {', '.join(CODEC_NAMES)}"
        )
    return Compression(codec, bool(block))


def _metadata(cursor: Cursor) -> dict[str, str]:
    count = cursor.take_int()
    if not 0 <= count <= MAX_HEADER_BYTES // 2:
        raise FormatError(f"the metadata claims {count:,} entries")
    return {_text(cursor): _text(cursor) for _ in range(count)}
