"""The sizes in the header of a Parquet page, which Arrow reads but does not tell."""

from typing import BinaryIO, NamedTuple

import numpy as np

from seq2sparse.formats.writables.vints import read_varints

_SIZES_BYTES = 16
_DICTIONARY_PAGE = b"\x15\x04"


class Page(NamedTuple):
    is_dictionary: bool
    inflated: int
    stored: int


def page_at(stream: BinaryIO, offset: int) -> Page:
    """A page begins with its kind, inflated size and stored size: each a tag, and the doubled varint."""
    stream.seek(max(offset, 0))
    head = stream.read(_SIZES_BYTES).ljust(_SIZES_BYTES, b"\0")
    inflated, end = read_varints(np.frombuffer(head, np.uint8), np.array([3]))
    stored, _ = read_varints(np.frombuffer(head, np.uint8), end + 1)
    return Page(head.startswith(_DICTIONARY_PAGE), int(inflated[0]) // 2, int(stored[0]) // 2)
