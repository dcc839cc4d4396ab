import io
import zipfile
import zlib

import numpy as np
import pytest
from zlib_ng.zlib_ng import crc32_combine

from seq2sparse.errors import InputError
from seq2sparse.formats.exports.npz import Array, Chunk, chunk_of, npz_parts


def test_numpy_reads_arrays_that_were_written_in_chunks():
    numbers = np.arange(1000.0)
    chunks = map(chunk_of, np.split(numbers, [0, 7, 7, 500]))
    file = io.BytesIO(b"".join(npz_parts([Array("a", "f8", (1000,), chunks), Array("b", "i4", (0,), [])])))
    assert zipfile.ZipFile(file).testzip() is None
    file.seek(0)
    np.testing.assert_equal(dict(np.load(file)), {"a": numbers, "b": []})


def test_arrays_may_pass_4_gib(tmp_path):
    """The large array is a hole in the file, which reads as zeros."""
    size, crc = 1 << 20, zlib.crc32(bytes(1 << 20))
    while size < 1 << 32:
        size, crc = 2 * size, crc32_combine(crc, crc, size)
    arrays = [
        Array("a", "u1", (size,), [Chunk(size, size, crc)]),
        Array("b", "i8", (3,), [chunk_of(np.arange(3))]),
    ]
    with open(tmp_path / "x.npz", "wb") as file:
        for part in npz_parts(arrays):
            file.seek(part, io.SEEK_CUR) if isinstance(part, int) else file.write(part)
    with np.load(tmp_path / "x.npz") as stored:
        assert stored["b"].tolist() == [0, 1, 2]
        assert stored.zip.getinfo("a.npy").file_size == size + 128
    (tmp_path / "x.npz").unlink()
    assert crc == 0xD202EF8D  # zlib's, for 4 GiB of zeros.


def test_an_array_must_have_its_stated_length():
    with pytest.raises(InputError, match="2 entries, but the run counted 3"):
        list(npz_parts([Array("a", "i8", (3,), [chunk_of(np.arange(2))])]))
