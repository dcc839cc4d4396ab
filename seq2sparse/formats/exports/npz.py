"""A CSR matrix as `scipy.sparse.save_npz` stores it: a zip file of .npy arrays, here not compressed.

`zipfile` must see every byte of a member to compute its CRC. So the zip's frame (PKWARE's APPNOTE, with
ZIP64 throughout) is written here, around chunks whose CRCs the workers have computed already.
"""

import io
import struct
import zipfile
from collections.abc import Generator, Iterable, Iterator
from typing import IO, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32, crc32_combine

from seq2sparse.errors import InputError

Content = TypeVar("Content")

# Version 4.5 (ZIP64); sizes and CRC follow the data; not compressed; 1980-01-01, so equal runs are equal.
_MEMBER_KIND = struct.pack("<5H", 45, 8, 0, 0, 33)
_SEE_ZIP64 = b"\xff" * 4


class Chunk(NamedTuple, Generic[Content]):
    """Some bytes of an array. `content` is passed through, so it may be a reference to them."""

    content: Content
    size: int
    crc: int


class Array(NamedTuple, Generic[Content]):
    name: str
    dtype: str
    shape: tuple[int, ...]
    chunks: Iterable[Chunk[Content]]


def chunk_of(numbers: NDArray[Any]) -> Chunk[Any]:
    data = numbers.reshape(-1).view(np.uint8).data
    return Chunk(data, len(data), crc32(data))


def shape_arrays(rows: int, columns: int) -> Iterator[Array[Any]]:
    """The two small arrays that go with `data`, `indices` and `indptr`."""
    for name, value in ("format", np.array(b"csr")), ("shape", np.array([rows, columns])):
        yield Array(name, value.dtype.str, value.shape, [chunk_of(value)])


def npz_parts(arrays: Iterable[Array[Content]]) -> Iterator[bytes | Content]:
    """The file from front to back. An array is asked for only once the one before it is written."""
    directory, position = [], 0
    for array in arrays:
        name = f"{array.name}.npy".encode()
        lengths = struct.pack("<2H", len(name), 20)
        head = b"PK\3\4" + _MEMBER_KIND + bytes(4) + 2 * _SEE_ZIP64 + lengths + name + _zip64_field(0, 0)
        yield head
        size, crc = yield from _npy_parts(array)
        tail = b"PK\7\10" + struct.pack("<I2Q", crc, size, size)
        yield tail
        sizes = struct.pack("<I", crc) + 2 * _SEE_ZIP64 + struct.pack("<5HI", len(name), 28, 0, 0, 0, 0)
        entry = b"PK\1\2" + _MEMBER_KIND[:2] + _MEMBER_KIND + sizes + _SEE_ZIP64 + name
        directory.append(entry + _zip64_field(size, size, position))
        position += len(head) + size + len(tail)
    count, size = len(directory), sum(map(len, directory))
    yield b"".join(directory)
    yield b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, count, count, size, position)
    yield b"PK\6\7" + struct.pack("<IQI", 0, position + size, 1)
    yield b"PK\5\6" + struct.pack("<4HI", 0, 0, count, count, size) + _SEE_ZIP64 + bytes(2)


def _zip64_field(*numbers: int) -> bytes:
    return struct.pack(f"<2H{len(numbers)}Q", 1, 8 * len(numbers), *numbers)


def _npy_parts(array: Array[Content]) -> Generator[bytes | Content, None, tuple[int, int]]:
    """Returns their size and CRC."""
    dtype, header = np.dtype(array.dtype), io.BytesIO()
    described = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(header, described)
    yield header.getvalue()
    size, crc = 0, crc32(header.getvalue())
    for chunk in array.chunks:
        yield chunk.content
        size, crc = size + chunk.size, crc32_combine(crc, chunk.crc, chunk.size)
    if (found := size // dtype.itemsize) != (counted := int(np.prod(array.shape))):
        raise InputError(
            f"the vectors have {found:,} entries, but the run counted {counted:,}; make it again"
        )
    return header.tell() + size, crc


class ArrayReader:
    """One array of an .npz file, a stretch at a time. `zipfile` checks its CRC as the last is read."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._archive = zipfile.ZipFile(file)
        self._member = self._archive.open(f"{name}.npy")
        np.lib.format.read_magic(self._member)
        (self.remaining,), _, self.dtype = np.lib.format.read_array_header_1_0(self._member)

    def read(self, count: int) -> NDArray[Any]:
        self.remaining -= count
        return np.frombuffer(self._member.read(count * self.dtype.itemsize), self.dtype, count)
