import io
import json
import pickle
import tracemalloc
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.errors import OptionError
from seq2sparse.formats.sequencefile.reader import read_header, read_records
from seq2sparse.formats.sequencefile.writer import DEFAULT_SYNC, Layout
from seq2sparse.formats.writables.classes import TEXT, Compression, codec_class
from seq2sparse.formats.writables.coding import decode
from tests.formats.plain import (
    COMPRESSIONS,
    FRAMINGS,
    label,
    read,
    read_batches,
    record,
    text,
    text_records,
    write,
)
from tests.support.mahout_files import SequenceFile
from tests.support.paths import DATA, shared

GZIP = codec_class("GzipCodec")
MARKER = b"\xff\xff\xff\xff" + DEFAULT_SYNC


class Remote(io.BytesIO):
    """Counts requests and bytes, and like a socket may give less than was asked for."""

    seeks = bytes_read = 0

    def seek(self, *args):
        self.seeks += 1
        return super().seek(*args)

    def read(self, size):
        data = super().read(min(size, 50_001))
        self.bytes_read += len(data)
        return data


def decoded(path):
    with path.open("rb") as stream:
        header = read_header(stream, path.name)
        (batch,) = read_records(stream, path.name, header)
    keys, values = decode(header.key_class, batch.keys, ""), decode(header.value_class, batch.values, "")
    return list(zip(keys.to_pylist(), values.to_pylist(), strict=True))


@pytest.mark.parametrize("path", sorted(DATA.glob("hadoop/*.seq")), ids=lambda path: path.stem)
def test_files_written_by_hadoop(path):
    documents = map(json.loads, (DATA / "inputs/small.jsonl").read_bytes().splitlines())
    assert decoded(path) == [(document["id"].encode(), document["text"].encode()) for document in documents]


@pytest.mark.parametrize(
    ("pattern", "files", "records"),
    [
        ("colinmarc/*.sequencefile", 11, [(b"Alice", b"Practice"), (b"Bob", b"Hope")]),
        ("xorlev/*.seq", 10, [(i, bytes([0, 65 + i])) for i in range(26)]),
    ],
)
def test_files_of_other_readers(pattern, files, records):
    assert [decoded(path) for path in shared("conformance/sequencefiles/public").glob(pattern)] == [
        records
    ] * files


@pytest.mark.parametrize("compression", COMPRESSIONS, ids=label)
def test_round_trip(compression):
    pieces = [text_records(50), [], [(text(b"long"), text(b"many words " * 50_000))], text_records(3)]
    assert read(write(pieces, compression)) == [pair for piece in pieces for pair in piece]


@pytest.mark.parametrize("compression", [None, Compression(GZIP, False), Compression(GZIP, True)], ids=label)
def test_the_plain_reader_agrees(compression, tmp_path):
    (tmp_path / "file").write_bytes(write([text_records(5000)], compression))
    assert list(SequenceFile(tmp_path / "file").raw_records()) == text_records(5000)


def test_header_round_trip_and_pickle():
    layout = Layout(TEXT, "com.example.Own", FRAMINGS[2], bytes(range(16)), {"größe": "x" * 9000, "a": ""})
    header = read_header(io.BytesIO(layout.header() + b"more"), "in.seq")
    assert (
        Layout(header.key_class, header.value_class, header.compression, header.sync, header.metadata)
        == layout
    )
    assert header.size == len(layout.header())
    assert pickle.loads(pickle.dumps({header, layout})) == {header, layout}


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
def test_no_records_give_no_bytes(compression):
    assert write([[], []], compression) == Layout(TEXT, TEXT, compression).header()
    assert list(read_batches(write([], compression))) == []


def test_markers_come_first_and_about_every_100_kb():
    header, *stretches = write([text_records(20_000)]).split(MARKER)
    assert header == Layout(TEXT, TEXT).header()
    assert len(stretches) > 5
    assert all(100_000 < len(stretch) <= 102_400 for stretch in stretches[:-1])


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
def test_a_cut_at_any_byte_gives_each_record_once(compression):
    records = text_records(6)
    data = write([records[:2], records[2:3], records[3:]], compression)
    for cut in range(len(data) + 2):
        assert read(data, stop=cut) + read(data, start=cut) == records


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.lists(st.tuples(st.binary(max_size=5), st.binary(max_size=300).map(text)), max_size=6), max_size=6
    ),
    st.sampled_from(FRAMINGS),
    st.lists(st.floats(0, 1), max_size=8),
    st.integers(1, 600),
)
def test_any_ranges_and_batch_size_give_each_record_once(pieces, compression, cuts, batch_bytes):
    data = write(pieces, compression)
    bounds = [0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]
    found = [read(data, start=start, stop=stop, batch_bytes=batch_bytes) for start, stop in pairwise(bounds)]
    assert [pair for part in found for pair in part] == [pair for piece in pieces for pair in piece]


def test_a_marker_is_found_across_the_chunks_of_the_search():
    data = write([[(text(b"a"), text(bytes(200_000)))], text_records(1)])
    for distance in range((1 << 17) - 25, (1 << 17) + 5):
        assert read(data, start=data.rindex(MARKER) - distance) == text_records(1)


def test_without_markers_the_first_range_reads_all_and_the_others_give_up():
    records = [(text(b"%d" % row), text(bytes(1000))) for row in range(5000)]
    data = write([]) + b"".join(record(*pair) for pair in records)
    assert read(data, stop=10) == records
    stream = Remote(data)
    assert read(stream, start=100_000, stop=200_000) == []
    assert stream.bytes_read < 250_000


def test_a_range_takes_one_request_and_reads_little_past_its_stop():
    stream = Remote(write([text_records(100_000)]))
    header = read_header(stream, "in.seq")
    stream.seeks = stream.bytes_read = 0
    assert list(read_records(stream, "in.seq", header, start=1_000_000, stop=2_000_000))
    assert stream.seeks == 1
    assert stream.bytes_read < 1_300_000


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
@pytest.mark.parametrize("piece_size", [2, 1000])
def test_batches_are_sized_after_inflating(compression, piece_size):
    pieces = [[(text(b"key"), text(bytes(1000)))] * piece_size] * (1000 // piece_size)
    batches = list(read_batches(write(pieces, compression), batch_bytes=50_000))
    assert all(batch.values.nbytes < 52_000 for batch in batches)
    assert len(batches) < 25
    assert [batch.offset for batch in batches] == sorted(batch.offset for batch in batches)


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
def test_a_large_record_is_held_once(compression):
    size = 30_000_000
    data = write([text_records(3), [(text(b"large"), text(bytes(size)))], text_records(3)], compression)
    arrow_before = pa.total_allocated_bytes()
    tracemalloc.start()
    payloads = [decode(TEXT, batch.values, "") for batch in read_batches(data)]
    peak = tracemalloc.get_traced_memory()[1] + pa.total_allocated_bytes() - arrow_before
    tracemalloc.stop()
    assert size < sum(batch.nbytes for batch in payloads) < peak < 1.5 * size


def test_codec_names():
    assert codec_class("GzipCodec") == "org.apache.hadoop.io.compress.GzipCodec"
    assert codec_class("org.apache.hadoop.io.compress.Lz4Codec") == "org.apache.hadoop.io.compress.Lz4Codec"
    with pytest.raises(OptionError, match=r"LzoCodec.*DefaultCodec.*ZStandardCodec"):
        codec_class("com.hadoop.compression.lzo.LzoCodec")
