"""What `export` makes of labels and fields, and the JSON Lines format."""

import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.sparse import load_npz
from sklearn.datasets import load_svmlight_file

import seq2sparse
from tests.support.matrices import AWKWARD, names, write_run
from tests.support.running import ok, run


def result(tmp_path, name="out", **fields):
    source = tmp_path / f"{name}.parquet"
    pq.write_table(pa.table({"id": ["b", "a", "c"], "text": ["x y y z z", "z", ""], **fields}), source)
    kept = [f"--keepField={field}" for field in fields if field != "label"]
    ok("-i", source, "-o", tmp_path / name, "-wt", "tf", "-s", 1, "-x", 100, *kept)
    return tmp_path / name


def objects(folder, *options):
    ok("export", "-i", folder, "-o", file := folder.with_suffix(".jsonl"), *options)
    return [json.loads(line, parse_constant=pytest.fail) for line in file.read_text("utf-8").splitlines()]


def test_jsonl_has_an_object_for_each_row(tmp_path):
    assert objects(result(tmp_path, label=["é\u2028", None, '"'], score=[0.5, np.nan, None])) == [
        {"key": "b", "label": "é\u2028", "score": 0.5, "indices": [0, 1, 2], "values": [1, 2, 2]},
        {"key": "a", "label": None, "score": None, "indices": [2], "values": [1]},
        {"key": "c", "label": '"', "score": None, "indices": [], "values": []},
    ]


def test_top_names_the_heaviest_terms(tmp_path):
    assert objects(result(tmp_path), "--top", 2) == [
        {"key": "b", "terms": ["y", "z"], "values": [2, 2]},
        {"key": "a", "terms": ["z"], "values": [1]},
        {"key": "c", "terms": [], "values": []},
    ]


def test_top_escapes_any_term(tmp_path):
    ids = {name: number for number, name in enumerate(AWKWARD)}
    (row,) = objects(write_run(tmp_path / "run", ids, {"k": np.arange(1, len(ids) + 1) / 3}), "--top", 99)
    assert (row["terms"], row["values"][0]) == (AWKWARD[::-1], len(ids) / 3)


@pytest.mark.parametrize(
    ("labels", "numbers", "listed"),
    [
        ([5, -1, 5], [5, -1, 5], []),
        ([0.25, 3.0, 1e-9], [0.25, 3.0, 1e-9], []),
        ([Decimal("1.5"), Decimal(2), Decimal(0)], [1.5, 2, 0], []),
        ([True, False, True], [1, 0, 1], []),
        (["spam", None, "spam"], [0, 1, 0], ["spam", ""]),
    ],
)
def test_svm_keeps_numbers_and_numbers_names(tmp_path, labels, numbers, listed):
    ok("export", "-i", result(tmp_path, label=labels), "-o", file := tmp_path / "x.svm")
    assert (load_svmlight_file(file)[1].tolist(), names(file, "labels")) == (numbers, listed)


def test_names_that_look_like_numbers_follow_the_training_sets_list(tmp_path):
    ok("export", "-i", result(tmp_path, "train", label=["7", "x", "3"]), "-o", tmp_path / "train.svm")
    test, listed = result(tmp_path, "test", label=[3, 7, 7]), tmp_path / "train.svm.labels.jsonl"
    ok("export", "-i", test, "-o", tmp_path / "test.svm", "--labels", listed)
    assert load_svmlight_file(tmp_path / "test.svm")[1].tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("labels", "words"),
    [([1, None, 2], "'a' has none"), ([1, float("nan"), 2], "'a' has none"), ([["x"], [], []], "parquet")],
)
def test_svm_refuses_labels_that_it_cannot_hold(tmp_path, labels, words):
    assert run("export", "-i", result(tmp_path, label=labels), "-o", tmp_path / "x.svm").refused(1, words)


def test_dtype_halves_the_values(tmp_path):
    folder = write_run(tmp_path / "run", {"x": 0}, {"k": [0.1]})
    for kind in ("npz", "parquet", "svm"):
        ok("export", "-i", folder, "-o", tmp_path / f"x.{kind}", "--dtype", "float32")
    expected = seq2sparse.load(folder).matrix.data.astype(np.float32)
    np.testing.assert_array_equal(load_npz(tmp_path / "x.npz").data, expected, strict=True)
    assert pq.read_schema(tmp_path / "x.parquet").field("values").type == pa.list_(pa.float32())
    assert (tmp_path / "x.svm").read_text() == "0 1:0.1\n"


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("x.npz", ["--top", 3], "jsonl"),
        ("x.jsonl", ["--top", 0], "--top"),
        ("x.npz", ["--dtype", "int"], "float32"),
    ],
)
def test_bad_options_are_refused(tmp_path, name, options, words):
    assert run("export", "-i", tmp_path, "-o", tmp_path / name, *options).refused(2, words)
