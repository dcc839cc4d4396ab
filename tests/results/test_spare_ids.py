"""`--idsFrom` the output folder itself, after a kill at each step of publishing."""

import os
import shutil
from unittest import mock

import pytest

import seq2sparse
from seq2sparse.results.spare_ids import SPARE
from tests.support.running import ok, write_corpus


@pytest.fixture
def night(tmp_path):
    def run_night(out, texts, *flags):
        source = write_corpus(tmp_path / "in", texts)
        ok("-i", source, "-o", out, "--idsFrom", out, "-s", 1, "--workers", 1, *flags)
        assert not list(out.glob(".seq2sparse-*"))
        return seq2sparse.load(out).terms

    return run_night


def kills(out, run_night):
    """Copies of the folder as a kill would leave it, before each rename into it or out of it."""
    copies, replace = [], os.replace

    def copy_first(*paths):
        if str(out) in map(os.path.dirname, paths):
            copies.append(shutil.copytree(out, f"{out}-{len(copies)}"))
        replace(*paths)

    with mock.patch("os.replace", copy_first):
        run_night()
    return [out.parent / os.path.basename(copy) for copy in copies]


@pytest.mark.parametrize("flags", [[], ["--format", "npz", "-ow"]])
def test_the_ids_outlive_any_number_of_kills(flags, night, tmp_path):
    out, later = tmp_path / "out", ["egg tea", "bun"]
    night(out, ["tea", "jam"], *flags)
    first = kills(out, lambda: night(out, later, *flags))
    halfway = first.pop(len(first) // 2)
    assert (halfway / SPARE).exists() and not (halfway / "_SUCCESS").exists()
    second = kills(halfway, lambda: night(halfway, later, *flags))
    for killed in [*first, *second, out, halfway]:
        assert night(killed, later, *flags) == ["jam", "tea", "bun", "egg"]


def test_a_first_night_that_is_killed_can_be_repeated(night, tmp_path):
    out = tmp_path / "out"
    killed = kills(out, lambda: night(out, ["tea", "jam"]))
    assert len(killed) > 5 and all(night(each, ["tea", "jam"]) == ["jam", "tea"] for each in killed)
