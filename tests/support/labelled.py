"""A small labelled table, and what a result of it must hold in any format."""

import csv
import random

import numpy as np
import pyarrow.parquet as pq
from scipy.sparse import load_npz

import seq2sparse
from tests.support.remote_runs import download, upload
from tests.support.running import ok

OUTPUT_FORMATS = ("sequencefile", "npz", "parquet")
WORDS = ["apple", "banana", "cherry", "date", "elder", "fig", "grape", "hazel"]
COUNTS = ("-wt", "tf", "-x", 100, "--keepField", "year")


def labelled_rows(count=24):
    """The ids are in no order, and some texts are empty."""
    rng = random.Random(count)
    return [
        {
            "id": number,
            "text": " ".join(rng.choices(WORDS, k=number % 6)),
            "label": rng.choice(["spam", "ham"]),
            "year": 1990 + number,
        }
        for number in rng.sample(range(count), count)
    ]


def write_table(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def counted(rows, terms):
    return [[row["text"].split().count(term) for term in terms] for row in rows]


def assert_holds(loaded, rows):
    """That `loaded` is a result of `COUNTS` on these rows, in this order."""
    matrix, keys, terms = loaded
    assert keys == [str(row["id"]) for row in rows]
    assert matrix.toarray().tolist() == counted(rows, terms) and matrix.nnz
    assert loaded.labels.tolist() == [row["label"] for row in rows]
    assert list(loaded.fields) == ["year"] and loaded.fields["year"].dtype == np.int64
    assert loaded.fields["year"].tolist() == [row["year"] for row in rows]


def check_remote_format(kind, url, tmp_path, *more):
    rows = labelled_rows()
    source = upload(write_table(tmp_path / "in.csv", rows), url)
    ok("-i", source, "-o", f"{url}/out", "--format", kind, *COUNTS, *more)
    assert_holds(seq2sparse.load(f"{url}/out"), rows)
    copy = download(f"{url}/out", tmp_path / "copy")
    if kind != "sequencefile":
        assert (load_npz(copy / "vectors.npz") if kind == "npz" else pq.read_table(copy)).shape[0] == len(
            rows
        )
