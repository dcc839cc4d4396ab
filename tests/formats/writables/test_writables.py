import struct
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.arrays.basics import offsets_of
from seq2sparse.errors import InputError
from seq2sparse.formats.writables import classes, coding
from seq2sparse.formats.writables.coding import StringTupleEncoder, decode, to_text
from seq2sparse.formats.writables.vints import encode_vints
from tests.formats.plain import binary, int32, read_batches, string_tuple, text, vint
from tests.support.mahout_files import SequenceFile
from tests.support.paths import DATA, shared

quick = settings(derandomize=True, deadline=None, max_examples=60)
longs = st.integers(-(2**63), 2**63 - 1)
ints = st.integers(-(2**31), 2**31 - 1)
payloads = st.binary() | st.sampled_from([127, 128, 255, 256, 70_000]).map(lambda size: b"\x8f" * size)


def packed(layout):
    return struct.Struct(layout).pack


@pytest.mark.parametrize(
    ("class_name", "values", "encode"),
    [
        (classes.TEXT, payloads, text),
        (classes.BYTES, payloads, lambda payload: int32(len(payload)) + payload),
        (classes.INT, ints, int32),
        (classes.LONG, longs, packed(">q")),
        (classes.VINT, ints, vint),
        (classes.VLONG, longs, vint),
        (classes.FLOAT, st.floats(width=32, allow_nan=False), packed(">f")),
        (classes.DOUBLE, st.floats(allow_nan=False), packed(">d")),
        (classes.BOOLEAN, st.booleans(), packed("?")),
        (classes.NULL, st.none(), lambda _: b""),
        (classes.STRING_TUPLE, st.lists(payloads), string_tuple),
    ],
)
@quick
@given(data=st.data())
def test_decode(class_name, values, encode, data):
    rows = data.draw(st.lists(values, max_size=6))
    assert decode(class_name, binary(map(encode, rows)), "").to_pylist() == rows


@quick
@given(
    st.lists(st.text() | st.sampled_from([127, 128, 256, 70_000]).map(lambda size: "x" * size), max_size=6)
)
def test_encode_texts(strings):
    encoded = coding.encode_texts(pa.array(["skipped", *strings])[1:])
    assert encoded.to_pylist() == [text(string.encode()) for string in strings]


def test_vints_at_each_change_of_size():
    numbers = [0, 2**31 - 1, *(2**bits + step for bits in (7, 8, 16, 24) for step in (-1, 0))]
    assert encode_vints(np.array(numbers, np.int32)).to_pylist() == [vint(number) for number in numbers]


@quick
@given(st.lists(ints))
def test_encode_numbers(numbers):
    array = np.array(numbers, np.int64)
    assert coding.encode_ints(array).to_pylist() == [int32(number) for number in numbers]
    assert coding.encode_longs(array << 20).to_pylist() == [packed(">q")(number << 20) for number in numbers]
    assert coding.encode_doubles(array / 3).to_pylist() == [packed(">d")(number / 3) for number in numbers]


@quick
@given(st.lists(st.lists(st.integers(0, 3), max_size=9), max_size=8), st.integers(1, 12))
def test_encode_string_tuples(documents, tokens_at_once):
    vocabulary = ["a", "", "café", "x" * 300]
    ids = np.array([token for document in documents for token in document], np.uint8)
    offsets = offsets_of(np.array([len(document) for document in documents], np.int64))
    encoded = StringTupleEncoder(pa.array(vocabulary)).encode(ids, offsets, tokens_at_once)
    expected = [string_tuple([vocabulary[token].encode() for token in document]) for document in documents]
    assert encoded.to_pylist() == expected


def test_a_long_document_needs_little_more_than_its_bytes():
    ids = np.zeros(5_000_000, np.int32)
    tracemalloc.start()
    encoded = StringTupleEncoder(pa.array(["word"])).encode(ids, np.array([0, len(ids)]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoded[0].as_py() == int32(len(ids)) + text(b"word") * len(ids)
    assert peak < 1.3 * encoded.nbytes


def test_many_tuples_beside_a_long_one():
    documents = [[b"%d" % token * (token % 50) for token in range(size)] for size in [*range(200), 5000]]
    assert decode(classes.STRING_TUPLE, binary(map(string_tuple, documents)), "").to_pylist() == documents


def test_mahouts_tuples():
    path = DATA / "expected/default/tokenized-documents/part-m-00000"
    (batch,) = read_batches(path.read_bytes())
    tuples = decode(classes.STRING_TUPLE, batch.values, "").cast(pa.list_(pa.string()))
    assert tuples.to_pylist() == [tokens for _, tokens in SequenceFile(path)]


@pytest.mark.parametrize(
    ("class_name", "raw"),
    [
        (classes.TEXT, b""),
        (classes.TEXT, b"\x05four"),
        (classes.TEXT, b"\x03four"),
        (classes.TEXT, b"\x8e\x01"),
        (classes.TEXT, vint(2**63 - 1)),
        (classes.TEXT, vint(-1)),
        (classes.BYTES, b"\x00\x00"),
        (classes.BYTES, int32(-4)),
        (classes.INT, bytes(8)),
        (classes.LONG, bytes(4)),
        (classes.VLONG, b"\x01\x01"),
        (classes.NULL, b"\x00"),
        (classes.STRING_TUPLE, int32(2**31 - 1) + text(b"a")),
        (classes.STRING_TUPLE, int32(-1)),
        (classes.STRING_TUPLE, int32(2) + text(b"abc")),
        (classes.STRING_TUPLE, int32(1) + text(b"a") + text(b"b")),
        (classes.STRING_TUPLE, int32(2) + vint(-1) + text(b"a")),
        ("com.example.Own", b"\x00"),
    ],
)
@pytest.mark.parametrize("copies", [1, 100])
def test_malformed_values_and_unknown_classes(class_name, raw, copies):
    with pytest.raises(InputError, match=f"^in.seq at byte 9: .*{class_name}"):
        decode(class_name, binary([raw] * copies), "in.seq at byte 9")


def test_valid_text_is_not_copied():
    raw = binary(["café".encode(), b"", "\ufffd".encode()])
    strings, malformed = to_text(raw)
    assert (strings.to_pylist(), malformed) == (["café", "", "\ufffd"], 0)
    assert strings.buffers()[2].address == raw.buffers()[2].address


def test_malformed_text_is_replaced_and_counted():
    # The two halves of "é" are each malformed, though valid end to end.
    rows = [b"ok"] * 100 + [b"tea \xff tea", b"\xc3", b"\xa9", b"\xed\xa0\x80"] + [b"ok"] * 100
    strings, malformed = to_text(binary(rows))
    assert (
        strings.to_pylist() == ["ok"] * 100 + ["tea \ufffd tea", "\ufffd", "\ufffd", "\ufffd"] + ["ok"] * 100
    )
    assert malformed == 4


def test_malformed_posts_in_20_newsgroups():
    with shared("corpora/20news.seq").open("rb") as stream:
        counts = [to_text(decode(classes.TEXT, batch.values, ""))[1] for batch in read_batches(stream)]
    assert sum(counts) == 73
