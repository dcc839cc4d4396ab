"""A run never destroys a file that it reads, however that file is reached."""

import pytest

from tests.support.running import CORPUS_C, ok, run, snapshot, spawn, write_corpus


@pytest.fixture
def out(tmp_path):
    """A finished result."""
    ok("-i", write_corpus(tmp_path / "first.seq", CORPUS_C), "-o", tmp_path / "out")
    (tmp_path / "in").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("target", "options"), [("mine.seq", ["-ow"]), ("tokenized-documents/part-m-00000", [])]
)
def test_a_link_from_the_input_into_the_output(target, options, out, tmp_path):
    write_corpus(out / "mine.seq", CORPUS_C)
    (tmp_path / "in" / "link").symlink_to(out / target)
    before = snapshot(out)
    outcome = run("-i", tmp_path / "in", "-o", out, *options)
    assert outcome.refused(2, tmp_path / "in" / "link") and outcome.err.count("\n") == 1
    assert snapshot(out) == before


def test_a_link_to_a_file_that_stays(out, tmp_path):
    (tmp_path / "in" / "link").symlink_to(write_corpus(out / "mine.seq", CORPUS_C))
    ok("-i", tmp_path / "in", "-o", out)
    assert (out / "mine.seq").exists()


def test_the_copy_of_standard_input_is_not_taken_for_a_users_file(out):
    outcome = spawn("-i", "-", "-o", out, "-ow", input="\n".join(CORPUS_C.values()))
    assert outcome.code == 0, outcome.err
