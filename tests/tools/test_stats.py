import json
import shlex
import shutil
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from tests.support.matrices import MAHOUT, expected_matrix, write_run
from tests.support.paths import DATA, require
from tests.support.running import CORPUS_C, counts, dictionary, ok, records, run, write_corpus

OPTIONS = {case["name"]: case["options"] for case in json.loads((DATA / "small.json").read_text())}
CASES = ["default", "min-df", "max-df-percent", "max-df-sigma", "tf-pruned", "trigrams", "reducers-3"]
PRUNED = ["rare rare mid all", "mid top all", "top low all", "low all"]


def stats(folder, *options):
    return json.loads(ok("stats", "-i", folder, "--json", *options).out)


def terms_of(listed):
    return [entry["term"] for entry in listed]


@pytest.fixture
def out(tmp_path):
    ok("-i", write_corpus(tmp_path / "in.seq", PRUNED), "-o", tmp_path / "out", "-md", 2)
    return tmp_path / "out"


def test_text_of_a_run_that_can_be_counted_by_eye(out):
    lines = [" ".join(line.split()) for line in ok("stats", "-i", out, "--top", 2).out.splitlines()]
    assert [line.strip("- ") for line in lines if line] == [
        "documents 4",
        "vectors 4 (tfidf), of which 0 are empty",
        "terms 3 kept, of 5 in the dictionary",
        "entries 6, or 1.5 a vector",
        "sparsity 70.000%",
        "Most frequent terms",
        "DF share count term",
        "4 100.0% 4 all (removed)",
        "2 50.0% 2 low",
        "Removed as too common: 1",
        "DF share term",
        "4 100.0% all",
        "Removed as too rare: 1",
        "DF share term",
        "1 25.0% rare",
        "Terms by document frequency (DF)",
        "DF terms",
        "1 1 " + "░" * 14,
        "cut-off: DF below 2 is removed",
        "2 3 " + "█" * 40,
        "3 0",
        "cut-off: DF above 3 is removed",
        "4 1 " + "░" * 14,
    ]


@pytest.mark.parametrize("case", CASES)
def test_mahouts_output_and_ours_agree_with_direct_counting(tmp_path, case):
    ok("-i", DATA / "inputs/small.seq", "-o", tmp_path, *shlex.split(OPTIONS[case]))
    dense, _, terms = expected_matrix(
        MAHOUT / case, f"{'tf' if case == 'tf-pruned' else 'tfidf'}-vectors/part-*"
    )
    dfs, ids = dict(records(MAHOUT / case, "df-count/part-*")), dictionary(MAHOUT / case)
    absent = {term for term, used in zip(terms, dense.any(axis=0), strict=True) if not used}
    for folder, source in (MAHOUT / case, "vectors"), (tmp_path, "options"):
        found = stats(folder, "--top", 10_000)
        assert (found["documents"], found["vectors"], found["terms"]) == (dfs[-1], *dense.shape)
        assert found["entries"] == np.count_nonzero(dense)
        assert found["empty_vectors"] == (~dense.any(axis=1)).sum()
        assert found["kept_terms"] == counts(tmp_path)["kept_terms"]
        assert found["cutoffs_from"] == source
        assert set(terms_of(found["too_rare"]["terms"] + found["too_common"]["terms"])) == absent
        assert all(entry["df"] == dfs[ids[entry["term"]]] for entry in found["frequent_terms"])
        assert sum(bin_["terms"] for bin_ in found["df_histogram"]) == len(terms)
        for bin_ in found["df_histogram"]:
            inside = [term for term in terms if bin_["min_df"] <= dfs[ids[term]] <= bin_["max_df"]]
            assert len(inside) == bin_["terms"]
            assert all((term not in absent) == bin_["kept"] for term in inside)


def test_words_rank_by_count_and_collocations_by_llr():
    ranked = sorted(
        records(MAHOUT / "trigrams", "wordcount/ngrams/part-*"), key=lambda row: (-row[1], row[0])
    )
    found = stats(MAHOUT / "trigrams", "--top", 4)
    words = [(entry["term"], entry["occurrences"]) for entry in found["frequent_terms"]]
    ngrams = [(entry["term"], entry["llr"]) for entry in found["collocations"]]
    assert words == [row for row in ranked if " " not in row[0]][:4]
    assert ngrams == [row for row in ranked if " " in row[0]][:4]
    assert "Best collocations" in ok("stats", "-i", MAHOUT / "trigrams").out


def test_a_transformed_run_has_its_own_vectors_and_the_models_terms(out, tmp_path):
    new = write_corpus(tmp_path / "new.seq", ["top zebra", "zebra"])
    ok("transform", "--model", out, "-i", new, "-o", tmp_path / "new")
    found, model = stats(tmp_path / "new"), stats(out)
    assert (found["vectors"], found["empty_vectors"], found["entries"]) == (2, 1, 1)
    assert terms_of(found["frequent_terms"]) == ["all", "low", "mid", "top", "rare"]
    for field in ("documents", "kept_terms", "too_rare", "too_common", "df_histogram"):
        assert found[field] == model[field]


def test_without_df_files_the_vectors_are_counted(tmp_path):
    assert stats(MAHOUT / "tf-unpruned")["frequent_terms"][0] == stats(MAHOUT / "tf")["frequent_terms"][0]
    (tmp_path / "lines.txt").write_text("a b c d\n")
    ok("cooccur", "-i", tmp_path / "lines.txt", "-o", tmp_path / "out", "--format", "vectors")
    found = stats(tmp_path / "out")
    assert {row["term"]: row["df"] for row in found["frequent_terms"]} == {"a": 2, "b": 3, "c": 3, "d": 2}
    assert (found["weight"], found["kept_terms"]) == (None, 4)


def test_no_cut_off_is_shown_where_there_is_none(tmp_path):
    ok("-i", write_corpus(tmp_path / "c.seq", CORPUS_C), "-o", tmp_path / "out", "-x", 100)
    assert "cut-off" not in ok("stats", "-i", tmp_path / "out").out


def test_terms_cannot_control_the_terminal(tmp_path):
    folder = write_run(tmp_path / "run", {"\x1b[2J\n": 0, "unused": 1}, {"k": [1, 0]}, flags=9)
    assert "  '\\x1b[2J\\n'\n" in ok("stats", "-i", folder).out
    assert terms_of(stats(folder)["frequent_terms"]) == ["\x1b[2J\n"]


def test_mahout_may_have_pruned_everything(tmp_path):
    folder = shutil.copytree(MAHOUT / "default", tmp_path / "run")
    shutil.copy(write_run(tmp_path / "none", {}, {}) / "tfidf-vectors/part-r-00000", folder / "tfidf-vectors")
    assert "0 kept, of 215" in ok("stats", "-i", folder).out


@pytest.mark.parametrize(
    ("stray", "words"), [("df-count", "df-count"), ("wordcount", "its dictionary has not")]
)
def test_files_of_another_run_are_refused(tmp_path, stray, words):
    folder = shutil.copytree(MAHOUT / "default", tmp_path / "run")
    shutil.copy(MAHOUT / "support-1" / stray / "part-r-00000", folder / stray)
    assert run("stats", "-i", folder, "--top", 10_000).refused(1, words)


def test_plot_draws_both_kinds_of_bar_and_the_cut_offs(out, tmp_path):
    require(find_spec("matplotlib"), "needs the plot extra")
    from matplotlib.image import imread

    ok("stats", "-i", out, "--plot", tmp_path / "df.png")
    pixels = (imread(tmp_path / "df.png")[:500, :, :3] * 255).round().astype(np.uint8)
    colours = {bytes(colour).hex() for colour in np.unique(pixels.reshape(-1, 3), axis=0)}
    assert {"2b6cb0", "b8bec6", "c2410c"} <= colours


def test_bad_options(out, tmp_path, monkeypatch):
    assert run("stats", "-i", out, "--top", -1).refused(2, "--top")
    assert run("stats", "-i", out, "--plot", tmp_path / "df.svg").refused(2, ".png")
    assert run("stats", "-i", tmp_path).refused(1, "not a finished run")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run("stats", "-i", out, "--plot", tmp_path / "df.png").refused(2, "'plot' extra")
