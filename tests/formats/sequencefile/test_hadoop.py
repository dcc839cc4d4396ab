"""Our files against Hadoop's own Java classes, whose jars come with pyspark."""

import importlib.util
import itertools
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from seq2sparse.errors import InputError
from seq2sparse.formats.writables.classes import NULL, TEXT, VLONG, codec_class
from seq2sparse.formats.writables.coding import to_text
from seq2sparse.storage.checksums import verified
from tests.formats.plain import COMPRESSIONS, binary, label, read, text, text_records, vint, write
from tests.support.paths import require

# Hadoop needs a native library for zstd, which pyspark does not bring.
LOADABLE = [c for c in COMPRESSIONS if c is None or c.codec != codec_class("ZStandardCodec")]
# Larger than the buffers of Hadoop's Snappy and LZ4 codecs, and hard to compress.
LONG_RECORD = (text(b"/long"), text(random.Random(0).randbytes(300_000).hex().encode()))
PIECES = [text_records(300), [LONG_RECORD], [], [(text(b""), text(b""))], [LONG_RECORD, *text_records(200)]]
RECORDS = [pair for piece in PIECES for pair in piece]


@pytest.fixture(scope="module")
def hadoop():
    pyspark = importlib.util.find_spec("pyspark")
    require(pyspark and shutil.which("javac"), "needs pyspark and a JDK")
    jars = Path(pyspark.origin).parent / "jars" / "*"
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, Path(__file__).with_name("Hadoop.java")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:

        def ask(*words):
            print(*words, sep="\t", file=java.stdin, flush=True)
            answer = java.stdout.readline()
            assert answer and not answer.startswith("failed"), answer
            return answer.strip()

        yield ask


def read_split(hadoop, path, start, stop):
    return [tuple(map(bytes.fromhex, pair.split(":"))) for pair in hadoop("read", path, start, stop).split()]


def copy(hadoop, data, folder, compression):
    """The path of a file that Hadoop wrote with the same records as `data`."""
    (folder / "ours").write_bytes(data)
    kind = "NONE" if compression is None else "BLOCK" if compression.block else "RECORD"
    codec = compression.codec if compression else codec_class("DefaultCodec")
    hadoop("copy", folder / "ours", folder / "theirs", kind, codec)
    return folder / "theirs"


@pytest.mark.parametrize("compression", LOADABLE, ids=label)
def test_hadoop_reads_our_files_from_the_middle(hadoop, tmp_path, compression):
    data, path = write(PIECES, compression), tmp_path / "ours"
    path.write_bytes(data)
    middle = len(data) // 3
    first, second = read_split(hadoop, path, 0, middle), read_split(hadoop, path, middle, len(data))
    assert first and second
    assert first + second == RECORDS
    assert (first, second) == (read(data, stop=middle), read(data, start=middle))


@pytest.mark.parametrize("compression", LOADABLE, ids=label)
def test_we_read_hadoops_files_from_the_middle(hadoop, tmp_path, compression):
    data = copy(hadoop, write(PIECES), tmp_path, compression).read_bytes()
    assert read(data, stop=len(data) // 3) + read(data, start=len(data) // 3) == RECORDS


@pytest.mark.parametrize("compression", LOADABLE, ids=label)
def test_values_without_bytes_pass_both_ways(hadoop, tmp_path, compression):
    records = [(vint(number), b"") for number in (0, -113, 300, 2**63 - 1, -(2**63))]
    theirs = copy(hadoop, write([records], compression, (VLONG, NULL)), tmp_path, compression)
    assert read(theirs.read_bytes()) == records


def test_hadoop_reads_a_file_without_records(hadoop, tmp_path):
    (tmp_path / "empty").write_bytes(write([], classes=(TEXT, TEXT)))
    assert read_split(hadoop, tmp_path / "empty", 0, 1000) == []


def test_hadoops_checksums_are_verified(hadoop, tmp_path):
    path = copy(hadoop, write(PIECES), tmp_path, None)

    def read_verified():
        with verified(path.open("rb"), (tmp_path / ".theirs.crc").open("rb"), "theirs") as stream:
            return read(stream)

    assert read_verified() == RECORDS
    with path.open("r+b") as file:
        file.seek(200 * 512 + 7)
        file.write(b"!")
    with pytest.raises(InputError, match=f"theirs at byte {200 * 512}: .*checksum"):
        read_verified()


def test_malformed_text_reads_as_in_hadoop(hadoop):
    boundaries = bytes.fromhex("41 80 8f 90 9f a0 bf c0 c2 e0 e1 ed f0 f4 f5 ff")
    sequences = [bytes(sequence) for sequence in itertools.product(boundaries, repeat=4)]
    # Pairs and triples also stand alone, to be cut short by the end of the value.
    payloads = [b" ".join(sequences), *sorted({sequence[:size] for sequence in sequences for size in (2, 3)})]
    expected = [bytes.fromhex(hadoop("decode", payload.hex())).decode() for payload in payloads]
    assert to_text(binary(payloads))[0].to_pylist() == expected
