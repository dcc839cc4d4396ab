import random
import struct
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.arrays.basics import binary_parts, offsets_of
from seq2sparse.errors import InputError
from seq2sparse.formats.writables.ordered_entries import read_ordered
from seq2sparse.formats.writables.vector_writer import VectorEncoder
from seq2sparse.formats.writables.vectors import DENSE, FLOAT32, NAMED, SEQUENTIAL, decode_vectors
from tests.formats.plain import binary, read_batches, varint
from tests.support.mahout_files import SequenceFile, Vector
from tests.support.paths import DATA

quick = settings(derandomize=True, deadline=None, max_examples=100)
LARGEST = 2**31 - 1
EDGES = [2**bits + step for bits in (7, 14, 21, 28) for step in (-1, 0)]
indices = st.integers(0, LARGEST - 1) | st.sampled_from(EDGES)
weights = st.floats(width=32, allow_nan=False).filter(bool)
names = st.text() | st.just("nul\0 and 😀")


def java_utf(name):
    units = np.frombuffer(name.encode("utf-16-le"), "<u2")
    encoded = b"".join(chr(unit).encode(errors="surrogatepass") if unit else b"\xc0\x80" for unit in units)
    return struct.pack(">H", len(encoded)) + encoded


def plain_bytes(vector):
    flags, size, name, entries = vector
    value = struct.Struct(">f" if flags & FLOAT32 else ">d").pack
    parts = [bytes([flags]), varint(size)]
    if flags & DENSE:
        parts += [value(entries.get(index, 0)) for index in range(size)]
    else:
        parts.append(varint(len(entries)))
        previous = 0
        for index in sorted(entries) if flags & SEQUENTIAL else entries:
            parts += [varint(index - previous), value(entries[index])]
            previous = index if flags & SEQUENTIAL else 0
    return b"".join(parts) + (java_utf(name) if flags & NAMED else b"")


def decoded(raw):
    vectors = decode_vectors(raw, "in.seq at byte 9")
    rows = []
    for row, (start, stop) in enumerate(pairwise(vectors.offsets)):
        entries = dict(
            zip(vectors.indices[start:stop].tolist(), vectors.values[start:stop].tolist(), strict=True)
        )
        assert list(entries) == sorted(entries)
        name = None if vectors.names is None else vectors.names[row].as_py()
        rows.append(Vector(vectors.flags[row], vectors.sizes[row], name, entries))
    return rows


@st.composite
def any_vector(draw):
    flags = draw(st.integers(0, 15))
    entries = draw(st.dictionaries(st.integers(0, 19) if flags & DENSE else indices, weights, max_size=8))
    return Vector(flags, 20 if flags & DENSE else LARGEST, draw(names) if flags & NAMED else None, entries)


@quick
@given(st.lists(any_vector(), max_size=6))
def test_decode_every_kind_in_any_mix(vectors):
    assert decoded(binary(map(plain_bytes, vectors))) == vectors


@pytest.mark.parametrize("flags", [0, SEQUENTIAL | NAMED, FLOAT32])
def test_decode_many_vectors_beside_a_long_one(flags):
    rng = random.Random(0)
    vectors = [
        Vector(
            flags,
            3_000_000,
            "v" if flags & NAMED else None,
            {i: i + 0.5 for i in rng.sample(range(3_000_000), count)},
        )
        for count in [*range(150), 20_000, 0]
    ]
    assert decoded(binary(map(plain_bytes, vectors))) == vectors


@pytest.mark.parametrize("case", ["default", "named-sequential", "tf-pruned"])
def test_decode_mahouts_vectors(case):
    path = DATA / "expected" / case / "tf-vectors/part-r-00000"
    (batch,) = read_batches(path.read_bytes())
    assert decoded(batch.values) == [vector for _, vector in SequenceFile(path)]


def test_encode_gives_mahouts_bytes():
    (batch,) = read_batches((DATA / "expected/named-sequential/tfidf-vectors/part-r-00000").read_bytes())
    vectors = decode_vectors(batch.values, "")
    layout = VectorEncoder(int(vectors.sizes[0]), True).prepare(
        vectors.offsets, vectors.indices, vectors.names
    )
    assert layout.fill(vectors.values) == batch.values


@quick
@given(st.lists(st.tuples(names, st.sets(indices).map(sorted)), max_size=6), st.booleans(), st.booleans())
def test_one_layout_is_filled_twice(rows, sequential, named):
    flat = np.array([index for _, row in rows for index in row], np.int32)
    offsets = offsets_of(np.array([len(row) for _, row in rows], np.int64))
    keys = pa.array([name for name, _ in rows], pa.string()) if named else None
    layout = VectorEncoder(LARGEST, sequential).prepare(offsets, flat, keys)
    filled = {divisor: layout.fill(flat / divisor) for divisor in (1, 3)}
    flags = SEQUENTIAL * sequential | NAMED * named
    for divisor, raw in filled.items():
        expected = [
            Vector(flags, LARGEST, name, {index: index / divisor for index in row}) for name, row in rows
        ]
        assert raw.to_pylist() == [plain_bytes(vector) for vector in expected]


@pytest.mark.parametrize("sequential", [False, True])
def test_a_huge_vector_alone_has_the_bytes_that_it_has_in_a_batch(sequential):
    flat, encoder = np.arange(150_000, dtype=np.int32) * 200, VectorEncoder(LARGEST, sequential)
    alone = encoder.prepare(np.array([0, len(flat)]), flat, pa.array(["a"]))
    batch = encoder.prepare(np.array([0, len(flat), len(flat)]), flat, pa.array(["a", "b"]))
    assert alone.fill(flat / 3) == batch.fill(flat / 3)[:1]


def test_a_name_is_limited_by_its_length_in_java():
    def encode(name):
        return (
            VectorEncoder(1, False)
            .prepare(np.array([0, 0]), np.zeros(0, np.int32), pa.array([name]))
            .fill(np.zeros(0))
        )

    assert decoded(encode("x" * 65_535))[0].name == "x" * 65_535
    with pytest.raises(InputError, match=r"66,000 bytes.*-nv"):
        encode("😀" * 11_000)


@pytest.mark.parametrize(
    ("digits", "cause"),
    [
        ("", "too short"),
        ("10 05 00", "flags"),
        ("00 ffffffffff 00", "size"),
        ("01 ffffffff07", "more than its bytes can hold"),
        ("00 05 ffffffff07", "more than its bytes can hold"),
        ("00 05", "more than its bytes can hold"),
        ("08 05 02 01 3f800000", "past the end"),
        ("08 05 01 05 3f800000", "beyond its size"),
        ("0a 05 02 03 3f800000 03 3f800000", "beyond its size"),
        ("08 05 02 01 3f800000 01 3f800000", "repeated"),
        ("00 05 00 00", "length is wrong"),
        ("04 05 00", "length is wrong"),
        ("04 05 00 0001 ff", "modified UTF-8"),
        ("04 05 00 0001 ed", "modified UTF-8"),
    ],
)
@pytest.mark.parametrize("copies", [1, 100])
def test_malformed_vectors(digits, cause, copies):
    with pytest.raises(InputError, match=f"^in.seq at byte 9: .*{cause}"):
        decoded(binary([bytes.fromhex(digits)] * copies))


@quick
@given(st.data(), st.sampled_from([1, 100, 200, 20_000, 3_000_000, 2**28]), st.sampled_from([0, NAMED]))
def test_ordered_vectors_are_read_as_tables(data, size, flags):
    near_edges = st.sampled_from([0, *(edge for edge in EDGES if edge < size)])
    rows = data.draw(st.lists(st.dictionaries(st.integers(0, size - 1) | near_edges, weights), min_size=1))
    vectors = [Vector(flags, size, "n" if flags else None, dict(sorted(row.items()))) for row in rows]
    raw = binary(map(plain_bytes, vectors))
    offsets, stored = binary_parts(raw)
    assert read_ordered(stored, offsets[:-1] + 1 + len(varint(size)), offsets[1:], size)
    assert decoded(raw) == vectors
    unordered = [vector._replace(entries=row) for vector, row in zip(vectors, rows, strict=True)]
    assert decoded(binary(map(plain_bytes, unordered))) == vectors
