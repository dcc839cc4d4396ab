"""A kill, a signal or a failure at each file operation of each command that writes."""

import errno
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

from tests.faults.commands import COMMANDS, leftovers, result
from tests.faults.forking import Child, at, at_every_step, fork
from tests.support.running import run


def outside_scratch(operation):
    """Leaves out scratch files, and the inside of a tree that is being removed, which are many and alike."""
    return operation.kind != "read" and operation.path.startswith("/") and "/scratch/" not in operation.path


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(operation):
    raise OSError(errno.EIO, os.strerror(errno.EIO), operation.path)


@pytest.fixture
def quick_disk(monkeypatch):
    """Flushing changes nothing that a dead process leaves."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def test_a_kill_at_any_step_leaves_no_mix_and_the_next_run_clears_up(quick_disk, case):
    def changes_names(operation):
        return operation.kind != "fsync" and outside_scratch(operation)

    states = []
    for outcome in at_every_step(case.arguments, kill, counts=changes_names):
        assert outcome.code == -signal.SIGKILL
        states.append(case.state())
        case.run_again()
    assert states == sorted(states, key=["old", "unfinished", "new"].index)
    assert (states[0], states[-1]) == ("old", "new")


def test_a_failure_at_any_step_is_one_line_and_keeps_a_whole_result(quick_disk, case):
    for outcome in at_every_step(case.arguments, fail, counts=outside_scratch):
        if outcome.code:
            assert outcome.refused(1, "cannot", "Input/output error") and not leftovers()
            # A lone file is replaced in one step, which a failure to flush its folder cannot undo.
            assert result() == case.old or (result() == case.new and "cannot flush" in outcome.err)
        else:
            assert result() == case.new and not outcome.err
        if not case.is_untouched():
            case.run_again()


def test_a_signal_at_any_step_ends_quietly_and_leaves_nothing(quick_disk, case):
    number = signal.SIGINT if list(COMMANDS).index(case.name) % 2 else signal.SIGTERM
    for outcome in at_every_step(case.arguments, lambda _: os.killpg(0, number), counts=outside_scratch):
        assert (outcome.code, outcome.err, leftovers()) == (128 + number, "", [])
        assert result() in (case.old, case.new)
        if result() != case.old:
            case.run_again()


def test_data_and_names_are_flushed_before_the_result_is_marked_complete(case, tmp_path):
    def log(operation):
        if operation.kind in ("fsync", "rename"):
            subject = os.stat(operation.path).st_ino if operation.kind == "fsync" else operation.path
            with open(tmp_path / "log", "a") as file:
                print(subject, file=file)

    assert fork(case.arguments, log).code == 0
    events = (tmp_path / "log").read_text().splitlines()
    paths = [Path(path).absolute() for path in case.new]
    markers = [events.index(str(Path(marker).absolute())) for marker in case.markers]
    for path in paths:
        if path.parent != Path.cwd():
            assert str(path.stat().st_ino) in events[: min(markers)], path
        if path.parent.parent == Path.cwd():
            arrival = events.index(str(path))
            next_marker = None if arrival in markers else min(markers)
            assert str(path.parent.stat().st_ino) in events[arrival:next_marker], path


def test_a_second_run_is_refused_and_the_first_goes_on(case):
    def pause(_):
        os.kill(os.getpid(), signal.SIGSTOP)

    first = Child(case.arguments, at(0, pause, lambda operation: operation.kind == "fsync"))
    assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
    try:
        second = run(*case.arguments)
    finally:
        os.kill(first.pid, signal.SIGCONT)
    assert first.wait().code == 0 and second.refused(1, "another run is writing out")
    assert result() == case.new and not leftovers()


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_scratch_is_private_and_the_result_follows_the_umask(case, umask):
    def check_private(operation):
        path = Path(operation.path)
        is_result = path.name == "new" or {"staging", "pending"} & set(path.parts)
        if operation.kind == "create" and not is_result and path.suffix != ".lock":
            assert any(folder.stat().st_mode & 0o077 == 0 for folder in path.parents[:2]), path

    for folder in os.listdir():  # What is replaced would keep its mode.
        shutil.rmtree(folder)
    outcome = fork(case.arguments, check_private, prepare=lambda: os.umask(umask))
    assert outcome.code == 0, outcome.err
    for path in (Path(path) for path in case.new if "/" in path):
        assert stat.S_IMODE(path.stat().st_mode) == (0o777 if path.is_dir() else 0o666) & ~umask, path
