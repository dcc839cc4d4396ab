import io
import shutil
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from pyarrow.json import read_json
from scipy.io import mmread
from scipy.sparse import load_npz
from sklearn.datasets import load_svmlight_file

from seq2sparse.engines.budget import Budget
from seq2sparse.results.folder import Result
from seq2sparse.storage.resolve import Resolver
from seq2sparse.tools.export import ExportRequest, export
from tests.support.hdfs import hdfs, hdfs_path, hdfs_url  # noqa: F401
from tests.support.matrices import AWKWARD, MAHOUT, expected_matrix, names, write_run
from tests.support.paths import DATA
from tests.support.running import COMMAND, CORPUS_C, ok, run, snapshot, spawn, write_corpus

FORMATS = ("npz", "parquet", "mtx", "svm", "jsonl")
TINY = Budget(1, 1000, least_task_bytes=1, least_block_bytes=1, fan_in=2)


def read_back(file):
    """By the format's usual reader: a dense matrix, its keys and its terms."""
    keys, terms = names(file, "keys"), names(file, "terms")
    if file.suffix == ".npz":
        dense = load_npz(file).toarray()
    elif file.suffix == ".mtx":
        dense = mmread(file).toarray()
    elif file.suffix == ".svm":
        dense = load_svmlight_file(file, n_features=len(terms), zero_based=False)[0].toarray()
    else:
        rows = (read_json if file.suffix == ".jsonl" else pq.read_table)(file).to_pylist()
        assert [row["key"] for row in rows] == keys
        dense = np.zeros((len(rows), len(terms)))
        for number, row in enumerate(rows):
            dense[number, row["indices"]] = row["values"]
    return dense, keys, terms


def assert_exports(folder, file, expected, *options):
    ok("export", "-i", folder, "-o", file, *options)
    dense, keys, terms = read_back(file)
    np.testing.assert_array_equal(dense, expected[0], strict=True)
    assert (keys, terms) == expected[1:]


def folders_of(file):
    labels = names(file, "labels")
    return [labels[int(number)] for number in load_svmlight_file(file)[1]]


@pytest.fixture
def out(tmp_path):
    ok("-i", write_corpus(tmp_path / "c.seq", CORPUS_C), "-o", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("case", ["default", "reducers-3", "trigrams", "tf-pruned", "tf-unpruned"])
def test_mahouts_output_reads_back_exactly(tmp_path, case, kind):
    parts = "tf-vectors/part-*" if case.startswith("tf-") else "tfidf-vectors/part-*"
    assert_exports(MAHOUT / case, tmp_path / f"x.{kind}", expected_matrix(MAHOUT / case, parts))


@pytest.mark.parametrize("flags", range(16))
def test_every_kind_of_vector_in_any_order(tmp_path, flags):
    rows = {"c": [0, 0, 0], "a": [0.5, 0, -2], "b": [0, 3, 0.25]}
    folder = write_run(tmp_path / "run", {"z": 2, "x": 0, "y": 1}, rows, flags)
    dense = np.array([rows[key] for key in "abc"], float)
    assert_exports(folder, tmp_path / "x.npz", (dense, list("abc"), list("xyz")))


@pytest.mark.parametrize("kind", FORMATS)
def test_files_do_not_depend_on_parts_or_memory(tmp_path, kind):
    for parts in (1, 7):
        ok("-i", DATA / "inputs/small.seq", "-o", tmp_path / f"run{parts}", "-nr", parts, "--keepEmpty")
    expected = expected_matrix(tmp_path / "run1")
    assert_exports(tmp_path / "run1", tmp_path / f"x.{kind}", expected)
    locate, file = Resolver().locate, tmp_path / f"y.{kind}"
    result, temp = Result(locate(str(tmp_path / "run7"))), locate(str(tmp_path / "temp"))
    export([result], locate(str(file)), ExportRequest(kind), temp, TINY)
    np.testing.assert_equal(read_back(file), expected)
    assert not list(tmp_path.rglob(".seq2sparse-*"))


@pytest.mark.parametrize("kind", FORMATS)
def test_awkward_keys_and_terms_stay_aligned(tmp_path, kind):
    rows = {f"/{name}/{name}": row for name, row in zip(AWKWARD, np.eye(len(AWKWARD)), strict=True)}
    folder = write_run(tmp_path / "run", {name: n for n, name in enumerate(AWKWARD)}, rows)
    assert_exports(folder, tmp_path / f"x.{kind}", expected_matrix(folder))
    if kind == "svm":
        assert folders_of(tmp_path / "x.svm") == sorted(AWKWARD, key=str.encode)


def test_weight_picks_the_vectors(out, tmp_path):
    assert_exports(out, tmp_path / "x.npz", expected_matrix(out, "tf-vectors/part-*"), "-wt", "TF")
    missing = run("export", "-i", MAHOUT / "tf", "-o", tmp_path / "y.npz", "-wt", "tfidf")
    assert missing.refused(1, "no tfidf-vectors", "leave out -wt")


@pytest.mark.parametrize("kind", FORMATS)
def test_transformed_rows_may_all_be_empty(out, tmp_path, kind):
    ok("transform", "--model", out, "-i", write_corpus(tmp_path / "q.seq", ["zebra"]), "-o", tmp_path / "new")
    expected = np.zeros((1, 4)), ["0"], ["apple", "banana", "cherry", "date"]
    assert_exports(tmp_path / "new", tmp_path / f"x.{kind}", expected)


def test_cooccurrence_vectors(tmp_path):
    (tmp_path / "lines.txt").write_text("a b c\n")
    ok("cooccur", "-i", tmp_path / "lines.txt", "-o", tmp_path / "out", "--format", "vectors", "-nr", 2)
    assert_exports(tmp_path / "out", tmp_path / "x.npz", ((1 - np.eye(3)) / 2, list("abc"), list("abc")))
    assert run("export", "-i", tmp_path / "out", "-o", tmp_path / "x.npz", "-wt", "tf").refused(2, "cooccur")


def test_labels_make_train_and_test_agree(out, tmp_path):
    new = write_corpus(tmp_path / "q.seq", {"/0/1": "date", "/b/c/2": "date", "/top": "apple", "b/9": "date"})
    ok("transform", "--model", out, "-i", new, "-o", tmp_path / "new")
    train, test, labels = tmp_path / "train.svm", tmp_path / "test.svm", tmp_path / "train.svm.labels.jsonl"
    ok("export", "-i", out, "-o", train)
    outcome = ok("export", "-i", tmp_path / "new", "-o", test, "--labels", labels)
    assert load_svmlight_file(train)[1].tolist() == [0, 0, 1, 1]
    assert load_svmlight_file(test)[1].tolist() == [2, 1, 3, 1]
    assert folders_of(test) == ["0", "b", "", "b"]
    assert "2 that are not in" in outcome.err
    labels.write_bytes(b'\xef\xbb\xbf"b"\r\n"a"\r\n\r\n')
    ok("export", "-i", out, "-o", train, "--labels", labels)
    assert load_svmlight_file(train)[1].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "no such file"), (b'"a"\nb\n', "line 2"), (b"3\n", "line 1"), (b'"a"\n"a"\n', "2 times")],
)
def test_bad_labels_are_refused(out, tmp_path, content, words):
    if content:
        (tmp_path / "labels").write_bytes(content)
    assert run("export", "-i", out, "-o", tmp_path / "x.svm", "--labels", tmp_path / "labels").refused(
        1, words
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "x.csv"], ["x.csv", "--format"]),
        (["-o", "npz"], ["--format"]),
        (["-o", "x.npz", "--format", "csv"], ["npz, parquet, mtx, svm"]),
        (["-o", "x.npz", "-wt", "bogus"], ["tf, tfidf"]),
        (["-o", "x.npz", "--labels", "l"], ["--labels", "svm"]),
        (["-o", "out/dictionary.file-0", "--format", "npz"], ["would replace"]),
        (["-o", "out", "--format", "npz"], ["is a folder"]),
    ],
)
def test_bad_options_touch_nothing(out, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    before = snapshot(tmp_path)
    assert run("export", "-i", "out", *options).refused(2, *words)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda part: part.unlink(), "part-r-00001 is missing"),
        (lambda part: part.write_bytes(part.read_bytes()[:-3]), "part-r-00001 at byte"),
        (lambda part: part.with_name(f".{part.name}.crc").write_bytes(b"crc\0\0\0\2\0abcd"), "checksum"),
    ],
)
def test_a_damaged_run_leaves_the_old_export_whole(tmp_path, damage, words):
    folder = shutil.copytree(MAHOUT / "reducers-3", tmp_path / "run")
    ok("export", "-i", MAHOUT / "bigrams", "-o", tmp_path / "x.svm")
    damage(folder / "tfidf-vectors/part-r-00001")
    before = snapshot(tmp_path)
    assert run("export", "-i", folder, "-o", tmp_path / "x.svm").refused(1, words)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("ids", "words"), [({"x": 0, "z": 2}, "missing or repeated at 1"), ({"x": 0, "y": 1}, "3 columns")]
)
def test_an_incomplete_dictionary_is_refused(tmp_path, ids, words):
    folder = write_run(tmp_path / "run", ids, {"a": [1, 0, 0]})
    assert run("export", "-i", folder, "-o", tmp_path / "x.npz").refused(1, words)


def test_a_pipe_gets_the_matrix_alone_and_may_close(out, tmp_path):
    arguments = ["export", "-q", "-i", out, "-o", "/dev/stdout", "--format", "svm", "-wt", "tf"]
    assert spawn(*arguments) == (0, "0 1:2 2:1\n0 2:1 3:1\n1 1:1 3:1 4:1\n1 4:1\n", "")
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_every_path_on_hdfs(hdfs_url):  # noqa: F811
    ok("-i", DATA / "inputs/small.seq", "-o", f"{hdfs_url}/out", "-nr", 3)
    ok("export", "-i", f"{hdfs_url}/out", "-o", f"{hdfs_url}/x.npz", "--tempDir", f"{hdfs_url}/temp")
    folder = Resolver().locate(hdfs_url)
    dense = load_npz(io.BytesIO((folder / "x.npz").read_bytes())).toarray()
    np.testing.assert_array_equal(dense, expected_matrix(MAHOUT / "default")[0])
    listed = [entry.location.name for entry in folder.list()]
    assert listed == ["out", "x.npz", "x.npz.keys.jsonl", "x.npz.terms.jsonl"]


@pytest.mark.parametrize(
    "name",
    ["_run.json", "_SUCCESS", "df-count/part-r-00000", "frequency.file-0", "tf-vectors/new", "../link"],
)
def test_the_run_is_never_written_over(out, name):
    (out.parent / "link").symlink_to(out / "frequency.file-0")
    before = snapshot(out)
    assert run("export", "-i", out, "-o", out / name, "--format", "svm").refused(2, name, "choose another")
    assert snapshot(out) == before
    ok("export", "-i", out, "-o", out / "beside.svm")


@pytest.mark.parametrize("weight", ["tf", "tfidf"])
def test_mahouts_last_part_is_missed(tmp_path, weight):
    folder = shutil.copytree(MAHOUT / "reducers-3", tmp_path / "run")
    (part := folder / f"{weight}-vectors/part-r-00002").unlink()
    assert run("export", "-i", folder, "-o", tmp_path / "x.npz", "-wt", weight).refused(1, part, "missing")


def test_a_dash_is_standard_output(out, tmp_path):
    ok("export", "-i", out, "-o", tmp_path / "x.svm")
    outcome = spawn("export", "-q", "-i", out, "-o", "-", "--format", "svm", cwd=tmp_path)
    assert outcome == (0, (tmp_path / "x.svm").read_text(), "") and not (tmp_path / "-").exists()


@pytest.mark.parametrize("name", ["a.svm.gz", "a.BZ2", "a.zst"])
def test_a_compressed_name_is_refused(out, tmp_path, name):
    assert run("export", "-i", out, "-o", tmp_path / name, "--format", "svm").refused(2, "does not compress")


def test_runs_are_stacked_and_each_counts_once(out, tmp_path):
    (tmp_path / "latest").symlink_to(out)
    shutil.copytree(out, tmp_path / "copy")
    for other, rows in ("latest", len(CORPUS_C)), ("copy", 2 * len(CORPUS_C)):
        ok("export", "-i", out, "-i", tmp_path / other, "-o", tmp_path / "all.npz")
        assert load_npz(tmp_path / "all.npz").shape[0] == rows
