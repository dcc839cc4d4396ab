"""Signals, workers and standard streams, with the program as a process of its own."""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.faults.commands import COMMANDS, leftovers
from tests.faults.forking import PATIENCE_SECONDS, at, fork
from tests.support.running import COMMAND, Outcome, ok, run, write_corpus

# It holds each worker inside a task, and lets the parent go on once one is held.
ANALYZER = """
import os, pathlib, sys, time

def hold(text):
    held = pathlib.Path("..", "held")
    if "seq2sparse-worker" in sys.argv:
        held.touch()
        time.sleep(600)
    while not held.exists():
        time.sleep(0.01)
    return text.split()
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def started(*arguments, **settings):
    settings = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | settings
    with subprocess.Popen([*COMMAND, *map(str, arguments)], start_new_session=True, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome_of(process):
    code = process.wait(PATIENCE_SECONDS)
    return Outcome(code, "", process.stderr.read() if process.stderr else "")


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Just enough for a second worker."""
    words = random.Random(0).choices([f"word{n}" for n in range(500)], k=300_000)
    texts = [" ".join(words[start : start + 300]) for start in range(0, len(words), 300)]
    return write_corpus(tmp_path_factory.mktemp("corpus") / "corpus.seq", texts)


@pytest.fixture
def busy(corpus, tmp_path, monkeypatch, request):
    """A job, and its worker, which is in the middle of a task."""
    (tmp_path / "holding.py").write_text(ANALYZER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    command = [getattr(request, "param", "seq2sparse"), "-i", corpus, "-o", "out", "--workers", 2, "-q"]
    with started(*command, "-a", "holding:hold") as process:
        wait_until((tmp_path / "held").exists)
        (server,) = psutil.Process(process.pid).children()
        (worker,) = server.children()
        yield process, worker, command


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGTERM, os.killpg)],
    ids=["ctrl-c", "kill", "kill-group"],
)
def test_a_signal_ends_the_workers_and_leaves_nothing(busy, number, send):
    process, worker, _ = busy
    send(process.pid, number)
    assert outcome_of(process) == (128 + number, "", "")
    assert has_ended(worker) and not os.listdir() and not leftovers()


def test_workers_end_with_a_killed_parent_and_the_next_run_clears_up(busy):
    process, worker, command = busy
    process.kill()
    wait_until(lambda: has_ended(worker))
    assert outcome_of(process) == (-signal.SIGKILL, "", "") and leftovers()
    ok(*command)
    assert not leftovers()


@pytest.mark.parametrize("busy", ["seq2sparse", "cooccur"], indirect=True)
def test_a_killed_worker_is_named(busy):
    process, worker, _ = busy
    worker.kill()
    assert outcome_of(process).refused(1, worker.pid, "SIGKILL", "--memory") and not os.listdir()


def test_a_killed_fork_server_is_named_and_takes_its_workers_along(busy):
    process, worker, _ = busy
    server = worker.parent()
    server.kill()
    assert outcome_of(process).refused(1, server.pid, "SIGKILL") and not os.listdir()
    wait_until(lambda: has_ended(worker))


@pytest.mark.parametrize("case", ["main"], indirect=True)
@pytest.mark.parametrize("fate", ["swallowed", "in a destructor", "made another error"])
def test_a_signal_is_not_lost_in_a_librarys_code(case, fate):
    class Doomed:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def signal_and_wait(_):
        try:
            Doomed() if fate == "in a destructor" else signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt as error:
            if fate != "swallowed":
                raise ImportError("as NumPy's start does") from error
        time.sleep(PATIENCE_SECONDS)

    outcome = fork(case.arguments, at(0, signal_and_wait, lambda operation: operation.kind == "fsync"))
    assert (outcome.code, outcome.err) == (143, "") and case.is_untouched()


def test_sigterm_keeps_its_exit_code_inside_exec(inputs):
    Path("mine.py").write_text("def words(text): exec('import signal; signal.raise_signal(signal.SIGTERM)')")
    with started("-i", inputs / "new/corpus.seq", "-o", "out", "-a", "mine:words", "-q") as process:
        assert outcome_of(process) == (143, "", "")


def test_a_signal_ends_a_dump_whose_reader_has_stalled(inputs):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    with started("seqdumper", "-i", inputs / "new/corpus.seq", "-fa", stdout=writer) as process:
        wait_until(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text())
        process.terminate()
        assert outcome_of(process) == (143, "", "") and not leftovers()
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "stats -i {}/run",
        "seqdumper -i {}/corpus.seq",
        "vectordump -i {}/run/tfidf-vectors",
        "export -i {}/run -o /dev/stdout --format svm",
    ],
)
def test_a_full_disk_behind_standard_output_is_named(inputs, line):
    with (
        open("/dev/full", "w") as full,
        started(*line.format(inputs / "new").split(), stdout=full) as process,
    ):
        outcome = outcome_of(process)
    assert outcome.refused(1, "No space left") and outcome.err.count("\n") == 1


@pytest.mark.parametrize("trouble", ["broken pipe", "full disk", "closed"])
def test_trouble_with_the_log_does_not_cost_the_result(inputs, trouble):
    def break_streams():
        reader, writer = os.pipe()
        os.close(reader)
        for stream in (1, 2):
            os.dup2(os.open("/dev/full", os.O_WRONLY) if trouble == "full disk" else writer, stream)
        if trouble == "closed":
            os.closerange(0, 3)

    with started("-i", inputs / "new/corpus.seq", "-o", "out", stderr=None, preexec_fn=break_streams) as job:
        assert job.wait(PATIENCE_SECONDS) == 0
    assert Path("out/_SUCCESS").exists()


def test_a_dump_to_a_closed_standard_output_fails(inputs):
    with started("seqdumper", "-i", inputs / "new/corpus.seq", preexec_fn=lambda: os.close(1)) as process:
        assert outcome_of(process).refused(1, "standard output")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_working_folder_that_was_deleted_is_named(inputs, name):
    Path.cwd().rmdir()
    assert run(*COMMANDS[name].arguments(inputs / "new")).refused(1, "working folder")


@pytest.mark.parametrize("case", ["main"], indirect=True)
def test_an_error_that_nobody_foresaw_is_one_line_too(case):
    def go_wrong(_):
        raise IndexError("out of\nbounds")

    outcome = fork(case.arguments, at(0, go_wrong, lambda operation: operation.kind == "fsync"))
    assert outcome.refused(1, "IndexError", "PYTHONDEVMODE") and case.is_untouched()
