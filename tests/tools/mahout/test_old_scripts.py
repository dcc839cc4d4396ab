"""Whole scripts, the commands that are handed to Mahout, and the neighbours on HDFS."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.dumps import write_texts
from tests.support.hdfs import hdfs, hdfs_path, hdfs_url  # noqa: F401
from tests.support.running import CORPUS_C, ok, spawn

PROGRAM = Path(sys.executable).with_name("seq2sparse")
NEIGHBOURS = ["seqdirectory", "seqdumper", "vectordump", "rowid", "split"]


@pytest.fixture
def texts(tmp_path):
    return write_texts(tmp_path / "texts", {key[1:]: text for key, text in CORPUS_C.items()})


@pytest.fixture
def mahout(tmp_path, monkeypatch):
    """A stand-in that prints its arguments."""
    script = tmp_path / "mahout home" / "bin" / "mahout"
    script.parent.mkdir(parents=True)
    script.write_text('#!/bin/sh\nprintf "<%s>" "$@"; echo; exit ${STATUS:-0}\n')
    script.chmod(0o755)
    monkeypatch.setenv("MAHOUT_HOME", str(script.parents[1]))
    return script


def test_an_old_script_runs_twice(tmp_path, texts, mahout):
    command = ["bash", Path(__file__).with_name("old_script.sh"), texts, "work"]
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"MAHOUT": "seq2sparse", "PATH": path}
    for _ in range(2):
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).splitlines() == [
            "<trainnb><-i><work/train><-o><work/model><-li><work/labelindex><-ow><-c>",
            "held out 2",
            "<cvb><-i><work/matrix/matrix><-o><work/lda><-k><2>",
            "0\t{apple:1.8210574388504028}",
            "/b/4",
        ]


def test_mahout_gets_the_arguments_as_typed_and_gives_the_exit_code(mahout, monkeypatch):
    monkeypatch.setenv("STATUS", "7")
    assert spawn("-Da=b", "kmeans", "-i", "a b", "$HOME *", "") == (
        7,
        "<-Da=b><kmeans><-i><a b><$HOME *><>\n",
        "",
    )


def test_our_own_commands_are_not_handed_over(mahout):
    assert spawn("rowid").refused(2, "--input")


def test_without_mahout_the_message_says_what_we_cover(mahout, monkeypatch):
    mahout.chmod(0o644)
    assert spawn("kmeans").refused(2, "kmeans", "MAHOUT_HOME", *NEIGHBOURS)
    monkeypatch.delenv("MAHOUT_HOME")
    assert spawn("kmeans").refused(2, "kmeans", "MAHOUT_HOME", *NEIGHBOURS)


def test_an_empty_mahout_home_is_not_the_working_folder(mahout, monkeypatch):
    monkeypatch.setenv("MAHOUT_HOME", "")
    assert spawn("kmeans", cwd=mahout.parents[1]).refused(2, "MAHOUT_HOME")


def test_mahout_gets_the_users_environment(mahout, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    monkeypatch.delenv("ARROW_DEFAULT_MEMORY_POOL", raising=False)
    mahout.write_text('#!/bin/sh\necho "<$OPENBLAS_NUM_THREADS$ARROW_DEFAULT_MEMORY_POOL>"\n')
    assert spawn("kmeans").out == "<>\n"


@pytest.mark.parametrize("name", ["PIPE", "XFSZ"])
def test_mahout_ignores_no_signal_of_pythons(mahout, name):
    mahout.write_text(f"#!/bin/sh\nulimit -c 0; kill -s {name} $$\n")
    assert spawn("kmeans").code == -signal.Signals[f"SIG{name}"]


def test_a_mahout_that_is_a_link_to_us_does_not_loop(mahout):
    mahout.unlink()
    mahout.symlink_to(PROGRAM)
    assert spawn("kmeans", timeout=30).refused(2, "kmeans")


@pytest.mark.parametrize("word", NEIGHBOURS)
def test_help_has_an_example_and_needs_no_numpy(word):
    outcome = spawn(word, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"  seq2sparse {word} -i " in outcome.out and "--tempDir" in outcome.out
    assert "click" in outcome.err and "numpy" not in outcome.err


def test_every_neighbour_on_hdfs(tmp_path, texts, hdfs_url):  # noqa: F811
    def results(root):
        ok("seqdirectory", "-i", texts, "-o", f"{root}/seq", "-ow")
        for _ in range(2):
            ok("split", "-i", f"{root}/seq", "-tr", f"{root}/train", "-te", f"{root}/test", "-rp", 50, "-ow")
        ok("-i", f"{root}/seq", "-o", f"{root}/out")
        ok("rowid", "-i", f"{root}/out/tf-vectors", "-o", f"{root}/out")
        ok("seqdumper", "-i", f"{root}/test", "-q", "-fa", "-o", f"{root}/dump/test.txt")
        ok("seqdirectory", "-i", f"{root}/dump", "-o", f"{root}/packed")
        return (
            ok("seqdumper", "-i", f"{root}/packed", "-q").out,
            ok("vectordump", "-i", f"{root}/out/matrix", "-d", f"{root}/out/dictionary.file-*", "-p").out,
        )

    packed, vectors = results(hdfs_url)
    assert (packed, vectors) == results(tmp_path)
    assert "Facets" in packed and vectors.startswith("0\t{apple:2.0,banana:1.0}\n")
    path = "/" + hdfs_url.split("/", 3)[3]
    ok("seqdumper", "-fs", hdfs_url, "-i", f"{path}/seq", "-c", "-o", tmp_path / "local.txt")
    assert (tmp_path / "local.txt").read_text().startswith(f"Input Path: {hdfs_url}/seq/part-m-00000\n")
