"""Tables as pandas, Polars and DuckDB save them give the rows and labels of the data frame."""

import duckdb
import pandas as pd
import polars as pl
import pytest

import seq2sparse
from tests.inputs.reading import refusal
from tests.support.labelled import counted
from tests.support.running import ok

FRAME = pl.DataFrame(
    {
        "id": [10, 9, 1, 2, 30, 4],
        "text": [None, "tea pot", None, "", "pot\n\npot", "tea"],
        "label": ["b", "a", None, "a", None, "b"],
    }
)
WRITERS = {
    "pandas.csv": lambda frame, path: frame.to_pandas().to_csv(path, index=False),
    "index.tsv": lambda frame, path: frame.to_pandas().to_csv(path, sep="\t"),
    "excel.csv": lambda frame, path: frame.write_csv(
        path, separator=";", include_bom=True, line_terminator="\r\n"
    ),
    "pandas.xlsx": lambda frame, path: frame.to_pandas().to_excel(path, index=False),
    "pandas.json": lambda frame, path: frame.to_pandas().to_json(path, orient="records"),
    "polars.csv": pl.DataFrame.write_csv,
    "polars.parquet": pl.DataFrame.write_parquet,
    "categories.arrow": lambda frame, path: frame.cast({pl.String: pl.Categorical}).write_ipc(path),
    "duckdb.csv": lambda frame, path: duckdb.from_arrow(frame.to_arrow()).write_csv(str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("columns", ["id text label", "text label", "text"])
def test_row_i_in_is_row_i_out(tmp_path, name, columns):
    WRITERS[name](FRAME.select(columns.split()), tmp_path / name)
    ok("-i", tmp_path / name, "-o", tmp_path / "out", "--format", "npz", "-wt", "tf", "-x", 100)
    loaded = seq2sparse.load(tmp_path / "out")
    assert loaded.matrix.toarray().tolist() == counted(FRAME.fill_null("").to_dicts(), ["pot", "tea"])
    assert loaded.labels.tolist() == FRAME["label"].to_list() if "label" in columns else not loaded.labels


def test_polars_lists_keep_their_type(tmp_path):
    pl.DataFrame({"text": ["tea", "tea"], "tags": [["a", "b"], None]}).write_ipc(tmp_path / "f.arrow")
    ok("-i", tmp_path / "f.arrow", "-o", tmp_path / "out", "--keepField", "tags", "-x", 100)
    assert seq2sparse.load(tmp_path / "out").fields["tags"].tolist() == [["a", "b"], None]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_whole_table_in_one_json_object_is_refused_with_the_form_that_works(tmp_path, orient):
    pd.DataFrame({"text": ["tea", "pot"]}).to_json(tmp_path / "f.json", orient=orient)
    assert 'orient="records"' in refusal(tmp_path / "f.json")
