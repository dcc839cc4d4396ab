"""Kills and failures at every file operation of a run, and disks that refuse."""

import errno
import fcntl
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from seq2sparse.errors import StorageError
from seq2sparse.storage.local import LocalFileSystem
from seq2sparse.storage.location import Piece
from seq2sparse.storage.publish import lock
from seq2sparse.storage.publish.single_files import publish_files
from seq2sparse.storage.resolve import Resolver
from tests.storage.trees import NEW, OLD, leftovers, names, output, publish_file, read, run, write
from tests.support.paths import ROOT

NOTES = {"notes.txt": b"mine"}
FILES = ("main", "keys", "terms")

# The child dies with no clean-up just before its n-th change to the disk. It is forked from a fresh
# interpreter, since pytest's may hold threads, and starting one for each of the kills would be slow.
KILLER = """
import itertools, os, signal, sys
from tests.storage.publish.test_faults import CHANGES, JOBS, Resolver

for line in sys.stdin:
    job, folder, step = line.split()
    if (child := os.fork()) == 0:
        steps = itertools.count()
        def deadly(real):
            def call(*arguments, **options):
                if next(steps) == int(step):
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*arguments, **options)
            return call
        for name in CHANGES:
            setattr(os, name, deadly(getattr(os, name)))
        JOBS[job](Resolver().locate(folder))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
CHANGES = ("open", "mkdir", "replace", "unlink", "rmdir", "fsync")


def export(folder, files=FILES):
    with publish_files([folder / "out" / name for name in files]) as opened:
        for file in opened:
            file.write(b"new")


JOBS = {
    "rerun": lambda folder: run(folder / "out", temp_dir=folder / "temp"),
    "overwrite": lambda folder: run(folder / "out", overwrite=True),
    "export": export,
    "dump": lambda folder: export(folder, FILES[:1]),
}
OLD_EXPORT = dict.fromkeys([*FILES, ".main.crc"], b"old")
BEFORE_AND_AFTER = {
    "rerun": (OLD | NOTES, NEW | NOTES),
    "overwrite": (OLD | NOTES, NEW),
    "export": (OLD_EXPORT, dict.fromkeys(FILES, b"new")),
    "dump": ({"main": b"old"}, {"main": b"new"}),
}


def state(job, folder):
    """Old, new or unfinished. Anything else fails the test."""
    before, after = BEFORE_AND_AFTER[job]
    found = read(folder / "out")
    if found in (before, after):
        return "old" if found == before else "new"
    assert job != "dump" and not {"_SUCCESS", "main"} & found.keys()
    if "dictionary.file-0" in found:  # Between the two markers, all the rest is whole.
        assert found | {"_SUCCESS": b""} in (before, after)
    return "unfinished"


def prepare(job, folder):
    write(folder / "out", BEFORE_AND_AFTER[job][0])
    return folder


@pytest.fixture
def quick_disk(monkeypatch):
    """Hundreds of runs need not wait for the disk; the order of flushes has a test of its own."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def killed():
    """Runs a job until a step, and says whether it was killed or finished first."""
    command = [sys.executable, "-c", KILLER]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT
    ) as killer:

        def run_until(job, folder, step):
            print(job, folder, step, file=killer.stdin, flush=True)
            return {0: False, -9: True}[int(killer.stdout.readline())]

        yield run_until


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_any_step_leaves_no_mix_and_the_next_run_clears_up(job, local, killed, quick_disk):
    seen = set()
    for step in itertools.count():
        folder = prepare(job, local / str(step))
        if not killed(job, folder, step):
            break
        seen.add(state(job, folder))
        JOBS[job](folder)
        assert state(job, folder) == "new"
        assert leftovers(folder / "out") == leftovers(folder / "temp") == []
    assert seen == ({"old", "new"} if job == "dump" else {"old", "unfinished", "new"})


def test_a_dead_runs_scratch_is_cleared_even_under_another_temp_dir(local, killed):
    next(
        step for step in itertools.count(8) if killed("rerun", local, step) and leftovers(local / "temp")[1:]
    )
    run(local / "out")
    assert names(local / "temp") == []


def failing(monkeypatch, error, should_fail):
    steps = itertools.count()

    def wrap(real):
        def call(*arguments, **options):
            if should_fail(next(steps)):
                raise error
            return real(*arguments, **options)

        return call

    for name in CHANGES:
        monkeypatch.setattr(os, name, wrap(getattr(os, name)))
    return steps


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("fault", ["once", "for good", "interrupt"])
def test_a_failure_at_any_step_puts_the_old_result_back_if_it_can(job, fault, local, quick_disk):
    error = KeyboardInterrupt() if fault == "interrupt" else OSError(errno.ENOSPC, "No space left on device")
    for step in itertools.count():
        folder, caught = prepare(job, local / str(step)), None
        with pytest.MonkeyPatch.context() as patch:
            steps = failing(patch, error, step.__le__ if fault == "for good" else step.__eq__)
            try:
                JOBS[job](folder)
            except (StorageError, KeyboardInterrupt) as raised:
                caught = raised
        if next(steps) <= step:
            break
        found = state(job, folder)
        if caught is None:
            assert found == "new"
        elif fault == "interrupt" or job == "dump":
            assert found != "unfinished"
        elif fault == "once":
            assert (found, leftovers(folder / "out")) == ("old", [])
            assert "No space left" in str(caught) and str(folder) in str(caught)
        JOBS[job](folder)
        assert (state(job, folder), leftovers(folder / "out")) == ("new", [])
    assert step > 8


def test_data_is_flushed_before_it_is_marked_complete(local, monkeypatch):
    out, events = write(local, OLD), []
    fsync, replace = os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: (events.append(os.fstat(fd).st_ino), fsync(fd)))
    monkeypatch.setattr(os, "replace", lambda a, b: (events.append(os.path.basename(b)), replace(a, b)))
    with output(out) as running:
        for name, data in NEW.items():
            (running.staging / name).concatenate([data])
        running.publish()
    folder = Path(out.path).stat().st_ino
    swap = events.index("_SUCCESS")
    assert {path.stat().st_ino for path in Path(out.path).rglob("*")} <= set(events[:swap])
    assert events[swap : swap + 4] == ["_SUCCESS", folder, "dictionary.file-0", folder]
    assert events[-5:] == [folder, "dictionary.file-0", folder, "_SUCCESS", folder]


def test_a_full_disk_is_named(local):
    full = Resolver().locate("/dev/full")
    for size in (1, 1 << 20):
        with (
            pytest.raises(StorageError, match=r"/dev/full: No space left.*--tempDir"),
            publish_file(full) as file,
        ):
            file.write(bytes(size))
    with pytest.raises(StorageError, match="cannot write /dev/full: No space left"):
        full.concatenate([Piece(write(local, {"f": b"abc"}) / "f", 0, 3)])


@pytest.fixture
def ordinary_user(tmp_path, monkeypatch):
    """A folder where permissions count, which they do not for root."""
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o777)
    user = os.geteuid()
    os.seteuid(user or 65534)
    # By way of the working folder, since the folders above it are closed to other users.
    yield Resolver().locate("/proc/self/cwd")
    os.seteuid(user)


def test_denied_is_never_taken_for_missing(ordinary_user):
    folder = write(ordinary_user, {"closed/f": b"", "secret": b""})
    for name in ("closed", "secret"):
        Path((folder / name).path).chmod(0)
    for action in ((folder / "closed/f").stat, (folder / "closed").list, (folder / "secret").read_bytes):
        with pytest.raises(StorageError, match="Permission denied"):
            action()
    Path((folder / "closed").path).chmod(0o700)


@pytest.mark.parametrize("read_only", ["out", "out/vectors"])
def test_a_read_only_folder_keeps_its_result(ordinary_user, read_only):
    out = write(ordinary_user / "out", OLD)
    Path((ordinary_user / read_only).path).chmod(0o555)
    with pytest.raises(StorageError, match=f"{read_only}.*Permission denied"):
        run(out)
    Path((ordinary_user / read_only).path).chmod(0o755)
    assert (read(out), leftovers(out)) == (OLD, [])


def test_a_mount_without_locks_gets_a_lease(local, monkeypatch):
    def no_locks(descriptor, operation):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.05)
    with output(local), pytest.raises(StorageError, match="another run"):
        run(local)
    run(local)
    assert (read(local), leftovers(local)) == (NEW, [])


def test_a_rename_that_took_effect_and_still_failed_is_undone(local, monkeypatch):
    def rename(self, source, target):
        os.replace(source, target)
        if source.endswith("staging/_SUCCESS"):
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(LocalFileSystem, "rename", rename)
    with pytest.raises(StorageError, match="Input/output error"):
        run(write(local, OLD))
    assert (read(local), leftovers(local)) == (OLD, [])
