import json

import pytest

from seq2sparse import InputError, OptionError, Vector, read_sequencefile, write_sequencefile
from seq2sparse.formats.writables.classes import CODEC_NAMES
from tests.support.mahout_files import SequenceFile
from tests.support.matrices import AWKWARD, MAHOUT
from tests.support.paths import DATA
from tests.support.running import records, snapshot

VALUES = {
    "Text": ["", *AWKWARD],
    "BytesWritable": [b"", b"\xff\0"],
    "LongWritable": [0, -(2**63), 2**63 - 1],
    "DoubleWritable": [0.1, float("inf")],
    "BooleanWritable": [True, False],
    "NullWritable": [None, None],
    "StringTuple": [[], AWKWARD, [""]],
    "VectorWritable": [Vector(300, {299: 0.5, 0: -1.0}), Vector(0, {}), Vector(2, {1: 1.0}, "é\0😀")],
}


@pytest.mark.parametrize("name", VALUES)
def test_each_type_picks_its_class_and_comes_back(tmp_path, name):
    pairs = list(zip(VALUES[name], reversed(VALUES[name]), strict=True))
    assert write_sequencefile(tmp_path / "f", iter(pairs)) == len(pairs)
    assert [found.rpartition(".")[2] for found in SequenceFile(tmp_path / "f").classes] == [name, name]
    assert list(read_sequencefile(tmp_path / "f")) == pairs


def test_the_independent_reader_agrees(tmp_path):
    pairs = [(n - 5, Vector(3, {2: n, 0: 0.5}, f"n{n}")) for n in range(2500)]
    write_sequencefile(tmp_path / "f", pairs, key_class="IntWritable", codec="GzipCodec")
    assert [(key, Vector(v.size, v.entries, v.name)) for key, v in SequenceFile(tmp_path / "f")] == pairs


@pytest.mark.parametrize("codec", CODEC_NAMES)
def test_each_codec(tmp_path, codec):
    write_sequencefile(
        tmp_path / "f", [("k", 0.5)], value_class="org.apache.hadoop.io.FloatWritable", codec=codec
    )
    assert codec.encode() in (tmp_path / "f").read_bytes()
    assert list(read_sequencefile(tmp_path / "f")) == [("k", 0.5)]


def test_no_records(tmp_path):
    assert write_sequencefile(tmp_path / "f", []) == 0
    assert list(read_sequencefile(tmp_path / "f")) == list(SequenceFile(tmp_path / "f")) == []


def test_files_folders_and_globs_that_java_wrote():
    rows = [json.loads(line) for line in (DATA / "inputs/small.jsonl").read_bytes().splitlines()]
    assert list(read_sequencefile(DATA / "hadoop/block-snappy.seq")) == [tuple(row.values()) for row in rows]
    folder = MAHOUT / "reducers-3"
    assert list(read_sequencefile(folder / "dictionary.file-*")) == records(folder, "dictionary.file-*")
    assert list(read_sequencefile(folder / "tokenized-documents")) == records(folder, "tokenized-*/part-*")
    expected = [(key, Vector(v.size, v.entries, v.name)) for key, v in records(folder, "tfidf-*/part-*")]
    assert list(read_sequencefile(folder / "tfidf-vectors")) == expected


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("a", b"a"),
        ("a", None),
        ("a", "\ud800"),
        (1, 1.5),
        (1, 2**63),
        (0.5, "1"),
        (None, 0),
        (["a"], "a"),
        (["a"], ["a", None]),
        (["a"], [1]),
        (Vector(2, {}), Vector(2, {2: 1.0})),
        (Vector(2, {}), Vector(2, {-1: 1.0})),
        (Vector(2, {}), {0: 1.0}),
    ],
)
def test_an_unsuitable_value_is_named_and_the_old_file_stays(tmp_path, good, bad):
    write_sequencefile(tmp_path / "f", [("old", "file")])
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="record 1,235 has"):
        write_sequencefile(tmp_path / "f", [("k", good)] * 1234 + [("k", bad), ("k", good)])
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("pairs", "keywords", "error", "message"),
    [
        ({"ab": "c"}, {}, InputError, "items"),
        ([("k", {})], {}, InputError, "no Writable"),
        ([(2**31, "v")], {"key_class": "IntWritable"}, InputError, "record 1 has"),
        (None, {}, OptionError, "records is None"),
        ([], {"key_class": "Bogus"}, OptionError, "IntWritable"),
        ([], {"codec": "LzoCodec"}, OptionError, "GzipCodec"),
        ([], {"compression": "gzip"}, OptionError, "no keyword"),
    ],
)
def test_bad_arguments(tmp_path, pairs, keywords, error, message):
    with pytest.raises(error, match=message):
        write_sequencefile(tmp_path / "f", pairs, **keywords)


def test_what_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_sequencefile(tmp_path / "missing")
    (tmp_path / "_SUCCESS").touch()
    with pytest.raises(InputError, match="no files to read"):
        read_sequencefile(tmp_path)
    (tmp_path / "f").write_bytes((DATA / "inputs/small.seq").read_bytes()[:-1])
    with pytest.raises(InputError, match="f at byte"):
        list(read_sequencefile(tmp_path))


def test_a_glob_skips_markers(tmp_path):
    write_sequencefile(tmp_path / "part-0", [("k", "v")])
    (tmp_path / "_SUCCESS").touch()
    assert list(read_sequencefile(tmp_path / "*")) == [("k", "v")]


@pytest.mark.parametrize("value", [1e300, -1e39])
def test_a_float_that_would_become_infinite_is_refused(tmp_path, value):
    with pytest.raises(InputError, match=r"record 2 .* too large"):
        write_sequencefile(tmp_path / "f", [("a", float("inf")), ("b", value)], value_class="FloatWritable")
