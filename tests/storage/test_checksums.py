import io
import random
import zlib

import pytest

from seq2sparse.errors import InputError
from seq2sparse.storage.checksums import verified
from tests.formats.plain import int32

DATA = random.Random(0).randbytes(2_500_100)


def crc_file(data, chunk=512):
    sums = (zlib.crc32(data[start : start + chunk]).to_bytes(4) for start in range(0, len(data), chunk))
    return b"crc\0" + int32(chunk) + b"".join(sums)


def opened(data, crc):
    return verified(io.BytesIO(data), io.BytesIO(crc), "in.seq")


@pytest.mark.parametrize("chunk", [100, 512, 2_000_000])
@pytest.mark.parametrize("size", [0, 1, 1024, len(DATA)])
def test_reads_and_seeks_as_the_plain_stream(chunk, size):
    data, rng = DATA[:size], random.Random(size)
    stream, plain = opened(data, crc_file(data, chunk)), io.BytesIO(data)
    assert stream.read(size + 1) == data
    for _ in range(30):
        position, count = rng.randint(0, size + 600), rng.choice([1, 700, 1_500_000])
        assert stream.seek(position) == plain.seek(position)
        assert stream.read(count) == plain.read(count)
        assert stream.tell() == plain.tell()
    assert stream.seek(0, io.SEEK_END) == size


@pytest.mark.parametrize(
    ("data", "offset"),
    [
        (DATA[:1_500_000] + b"?" + DATA[1_500_001:], 1_499_648),
        (DATA[:-1], 2_500_096),
        (DATA[:2048], 2048),
        (DATA + bytes(5000), 2_500_096),
        (b"", 0),
    ],
    ids=["changed", "cut", "cut between chunks", "longer", "emptied"],
)
def test_a_difference_is_reported_with_the_offset_of_its_chunk(data, offset):
    with pytest.raises(InputError, match=rf"^in\.seq at byte {offset}: .*\.crc"):
        opened(data, crc_file(DATA)).read()


def test_only_what_is_read_is_checked():
    stream = opened(b"?" + DATA[1:], crc_file(DATA))
    stream.seek(600)
    assert stream.read() == DATA[600:]


@pytest.mark.parametrize("crc", [crc_file(DATA)[:-2], b"crc\0" + int32(0), b"crc\0" + int32(-1)], ids=len)
def test_a_damaged_checksum_file_is_reported(crc):
    with pytest.raises(InputError, match=r"\.crc"):
        opened(DATA, crc).read()


@pytest.mark.parametrize("crc", [b"", b"crc\0", b"some other tool's file"])
def test_a_file_that_is_not_hadoops_is_ignored(crc):
    assert opened(DATA, crc).read() == DATA


def test_closing_closes_both_streams():
    streams = io.BytesIO(DATA), io.BytesIO(crc_file(DATA))
    verified(*streams, "in.seq").close()
    assert [stream.closed for stream in streams] == [True, True]
