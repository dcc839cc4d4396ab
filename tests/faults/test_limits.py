"""A limit that the system sets is named as that, and never as damage or as a fault of ours."""

import os
import resource
from functools import partial
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seq2sparse.limits import MIB
from tests.faults.commands import leftovers
from tests.faults.forking import drop_capabilities, fork
from tests.support.running import run, spawn, write_corpus


def limit(kind, value):
    resource.setrlimit(kind, (value, value))


def names_the_limit(outcome, name):
    assert outcome.refused(1, name) and outcome.err.count("\n") == 1, outcome
    assert "damaged" not in outcome.err and "fault in" not in outcome.err
    return not os.listdir() and not leftovers()


@pytest.fixture
def corpus(tmp_path):
    """Enough for a second worker."""
    return write_corpus(tmp_path / "corpus.seq", [f"word{n % 50} " * 300 for n in range(1000)])


@pytest.mark.parametrize("mebibytes", [60, 150, 257, 270])
def test_too_little_address_space(corpus, mebibytes):
    confine = partial(limit, resource.RLIMIT_AS, mebibytes * MIB)
    outcome = spawn("-i", corpus, "-o", "out", "-q", "--workers", 2, preexec_fn=confine)
    # How much the libraries take differs between machines.
    assert (outcome.code == 0 and mebibytes > 256) or names_the_limit(outcome, f"{mebibytes} MiB (ulimit -v)")


def test_a_page_that_does_not_fit_is_not_damaged(tmp_path):
    pq.write_table(pa.table({"text": ["tea " * (40 * MIB)]}), tmp_path / "a.parquet", compression="zstd")

    def confine():
        limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + 20 * MIB)

    outcome = fork(["-i", tmp_path / "a.parquet", "-o", "out", "-q", "--memory", "4G"], prepare=confine)
    assert names_the_limit(outcome, "ulimit -v")


@pytest.mark.parametrize("workers", [1, 2])
def test_too_few_processes(corpus, workers):
    def confine():
        if not os.getuid():  # The limit does not bind root.
            os.setreuid(54321, 0)
            drop_capabilities()
        limit(resource.RLIMIT_NPROC, 1)

    outcome = fork(["-i", corpus, "-o", "out", "-q", "--workers", workers], prepare=confine)
    assert names_the_limit(outcome, "ulimit -u is 1")


def test_too_few_open_files(corpus):
    confine = partial(limit, resource.RLIMIT_NOFILE, 6)
    outcome = spawn("-i", corpus, "-o", "out", "-q", "--workers", 2, preexec_fn=confine)
    assert outcome.refused(1, "6 open files (ulimit -n)")


def test_a_users_words_are_not_taken_for_a_limit():
    Path("out of memory.seq").write_bytes(b"SEQ\x06\x01")
    assert run("-i", "out of memory.seq", "-o", "out").refused(1, "out of memory.seq")


def test_too_little_data_memory_to_load(corpus):
    outcome = spawn("-i", corpus, "-o", "out", preexec_fn=partial(limit, resource.RLIMIT_DATA, 40 * MIB))
    assert names_the_limit(outcome, "40 MiB (ulimit -d)")
