"""Whole scripts, the commands that are handed to Mahout, and Mahout's tools on HDFS."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.dumps import write_texts
from tests.support.hdfs import hdfs, hdfs_path, hdfs_url  # noqa: F401
from tests.support.paths import ROOT
from tests.support.running import CORPUS_C, dictionary, ok, run, spawn, write_corpus

PROGRAM = Path(sys.executable).with_name("seq2sparse")
TOOLS = ["seqdirectory", "seqdumper", "vectordump", "rowid", "split"]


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
    assert spawn("kmeans").refused(2, "kmeans", "MAHOUT_HOME", *TOOLS)
    monkeypatch.delenv("MAHOUT_HOME")
    assert spawn("kmeans").refused(2, "kmeans", "MAHOUT_HOME", *TOOLS)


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


def test_a_mahout_that_is_a_wrapper_around_us_does_not_loop(mahout):
    mahout.write_text(f'#!/bin/sh\nexec "{PROGRAM}" "$@"\n')
    assert spawn("kmeans", timeout=60).refused(2, "kmeans", "mahout.real")


@pytest.mark.parametrize("knows_home", [False, True])
def test_scripts_that_call_bin_mahout_by_its_path(knows_home, texts, mahout, monkeypatch):
    """As cluster-reuters.sh and classify-20newsgroups.sh do. The set-up is that of the docs."""
    home = mahout.parents[1]
    (set_up,) = re.findall(
        r"^cd \"\$MAHOUT_HOME.*?(?=^```)", (ROOT / "docs/mahout-commands.md").read_text(), re.M | re.S
    )
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["sh", "-ec", set_up], check=True)
    if not knows_home:
        monkeypatch.delenv("MAHOUT_HOME")
    (texts / "b" / "5").write_bytes(b"egg caf\xe9")
    script = home / "examples" / "bin" / "by_path.sh"
    script.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("by_path.sh"), script)
    refusal = subprocess.run(["bash", script, texts, home / "work"], capture_output=True, text=True)
    assert refusal.returncode == 1 and "SEQ2SPARSE_CHARSET or SEQ2SPARSE_DECODE_ERRORS" in refusal.stderr
    variable, value, term = (
        ("CHARSET", "windows-1252", "café") if knows_home else ("DECODE_ERRORS", "replace", "caf")
    )
    monkeypatch.setenv(f"SEQ2SPARSE_{variable}", value)
    assert subprocess.check_output(["bash", script, texts, home / "work"], text=True).splitlines() == [
        "<kmeans><-k><2>",
        f"/b/5\t{{{term}:1.0,egg:1.0}}",
        "<org.apache.mahout.classifier.sgd.TrainNewsGroups>",
    ]


def test_a_typed_charset_still_applies_to_a_sequencefile(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SPARSE_CHARSET", "windows-1252")
    source = write_corpus(tmp_path / "in.seq", {"1": b"caf\xe9", "2": "tea"})
    ok("-i", source, "-o", tmp_path / "out", "-s", 1, "-c", "windows-1252")
    assert list(dictionary(tmp_path / "out")) == ["café", "tea"]


def test_hadoops_generic_options(tmp_path, texts):
    def conf(name, **properties):
        rows = "".join(
            f"<property><name>{k}</name><value>{v}</value></property>" for k, v in properties.items()
        )
        (tmp_path / name).write_text(f"<configuration>{rows}</configuration>")
        return tmp_path / name

    def is_compressed(*arguments):
        ok(*arguments, "-i", texts, "-o", tmp_path / "seq", "-ow")
        return b"DefaultCodec" in (tmp_path / "seq" / "part-m-00000").read_bytes()

    on = conf("on.xml", **{"mapred.output.compress": "${switch}", "switch": "true"})
    assert is_compressed("seqdirectory", "-conf", on)
    assert not is_compressed("seqdirectory", "-conf", on, "-conf", conf("off.xml", switch="false"))
    assert not is_compressed(
        "seqdirectory", "-Dmapreduce.output.fileoutputformat.compress=false", "-conf", on
    )
    assert run("rowid", "-conf", "none.xml", "-i", texts, "-o", tmp_path).refused(2, "-conf none.xml")
    assert run("rowid", "-i", texts, "-libjars").refused(2, "-libjars needs a value")
    ignored = ["-libjars", "a.jar,b.jar", "--startPhase", 0, "--endPhase=9"]
    for command in ("seq2sparse", "seqdirectory"):
        outcome = ok(command, "-i", texts, *ignored, "-o", tmp_path / command)
        assert "no effect here: -libjars, --startPhase, --endPhase" in outcome.err
        assert ok(command, "-i", texts, *ignored, "-o", tmp_path / command, "-q").err == ""


def test_conf_names_the_cluster(tmp_path, texts, hdfs_url):  # noqa: F811
    file = tmp_path / "cluster.xml"
    file.write_text(f'<configuration><property name="fs.defaultFS" value="{hdfs_url}"/></configuration>')
    ok("seqdirectory", "-conf", file, "-i", texts.as_uri(), "-o", f"/{hdfs_url.split('/', 3)[3]}/seq")
    assert "Count: 4" in ok("seqdumper", "-i", f"{hdfs_url}/seq", "-c").out


@pytest.mark.parametrize("word", TOOLS)
def test_help_has_an_example_and_needs_no_numpy(word):
    outcome = spawn(word, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"  seq2sparse {word} -i " in outcome.out and "--tempDir" in outcome.out
    assert "click" in outcome.err and "numpy" not in outcome.err


def test_every_tool_on_hdfs(tmp_path, texts, hdfs_url):  # noqa: F811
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
