import os
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from seq2sparse.errors import OptionError, StorageError
from seq2sparse.storage.publish import lock
from seq2sparse.storage.publish.output import scratch_folder
from seq2sparse.storage.publish.single_files import publish_files
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.storage.resolve import Resolver
from tests.storage.trees import NEW, OLD, leftovers, names, output, publish_file, read, run, write

NOTES = {"notes.txt": b"mine", ".notes.txt.crc": b"mine"}


def mode(location):
    return stat.S_IMODE(os.stat(location.path).st_mode)


def test_a_rerun_replaces_every_artifact_and_only_overwrite_removes_the_rest(root):
    out = write(root / "out", OLD | NOTES | {".part-r-00007.crc": b"orphan"})
    with output(out) as running:
        write(running.staging, NEW)
        assert read(out).items() >= OLD.items()
        running.publish()
    assert read(out) == NEW | NOTES
    run(out, {"_SUCCESS": b""}, overwrite=True)
    assert names(out) == ["_SUCCESS"]
    assert os.listdir(tempfile.gettempdir()) == []


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_failed_run_leaves_nothing(root, error):
    with pytest.raises(error), output(root / "new/out", temp_dir=root / "temp/dir") as running:
        for folder in (running.staging, running.pending, running.scratch):
            write(folder, {"f": b""})
        raise error
    assert names(root) == []


def test_an_empty_folder_that_was_there_stays(local):
    with output(local):
        assert all(name.startswith(WORK_PREFIX) for name in names(local))
    assert names(local) == []


def test_scratch_is_private_and_the_result_follows_the_umask(local):
    before = os.umask(0o007)
    try:
        with output(local / "out") as inside, output(local / "b", temp_dir=local / "temp") as apart:
            assert (local / "out").contains(inside.scratch) and (local / "temp").contains(apart.scratch)
            assert mode(inside.scratch) == mode(apart.scratch) == 0o700
        with scratch_folder(None) as scratch:
            assert (mode(scratch), scratch.parent.path) == (0o700, tempfile.gettempdir())
        run(local / "out")
        with publish_file(local / "file"):
            pass
    finally:
        os.umask(before)
    assert [mode(local / name) for name in ("out", "out/vectors", "out/_SUCCESS", "file")] == [
        0o770,
        0o770,
        0o660,
        0o660,
    ]
    assert scratch.stat() is None


def test_a_second_run_is_refused_and_harms_nothing(root, monkeypatch):
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.1)
    with output(root / "out", temp_dir=root / "temp") as first:
        write(first.staging, {"_SUCCESS": b""})
        with pytest.raises(StorageError, match=r"another run is writing .*out"):
            run(root / "out", temp_dir=root / "temp")
        run(root / "other", {}, temp_dir=root / "temp")
        assert first.scratch.stat()
        first.publish()
    assert names(root / "out") == ["_SUCCESS"]


def test_of_runs_that_start_together_exactly_one_goes_on(local):
    def contend(folder, together, entered):
        together.wait()
        try:
            with output(folder):
                entered.append(True)
                together.wait()
        except StorageError:
            together.wait()

    for round_ in range(20):
        arguments = (local / str(round_), threading.Barrier(4), entered := [])
        threads = [threading.Thread(target=contend, args=arguments) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        assert entered == [True]


def test_a_run_that_lost_its_working_files_does_not_publish(root):
    with output(root) as running:
        for name in leftovers(root):
            (root / name).remove()
        write(running.staging, {"_SUCCESS": b""})
        with pytest.raises(StorageError, match=r"lock .* is gone"):
            running.publish()
    assert names(root) == []


def refused(folder, message, **options):
    before = names(folder), read(folder)
    with pytest.raises(OptionError, match=message):
        run(folder, **options)
    assert (names(folder), read(folder)) == before


def test_overwrite_spares_what_is_read(local, tmp_path):
    out = write(local / "out", OLD | {"in/text": b"x"})
    (tmp_path / "link").symlink_to("out/in")
    (tmp_path / "out/away").symlink_to(write(local / "far", {"text": b""}).path)
    (tmp_path / "alias").symlink_to("out")
    for path in ("out", "out/in", "out/in/text", "link", "link/text", "out/away/text"):
        refused(out, "-ow would clear .* reads", overwrite=True, reads=[local / path])
        refused(local / "alias", "-ow would clear .* reads", overwrite=True, reads=[local / path])
    run(out, overwrite=True, reads=[local, local / "far"])
    assert read(local / "far") == {"text": b""}


def test_overwrite_spares_the_home_and_the_working_folder(local, tmp_path, monkeypatch):
    write(local, {"home/me/f": b"", "work/f": b"", "home/vectors": b"old", "work/vectors": b"old"})
    monkeypatch.setenv("HOME", str(tmp_path / "home/me"))
    monkeypatch.chdir(tmp_path / "work")
    refused(local / "home", "home folder", overwrite=True)
    refused(Resolver().locate("."), "working folder", overwrite=True)
    run(Resolver().locate("."))
    assert read(local / "work") == NEW | {"f": b""}


def test_overwrite_spares_a_folder_with_no_trace_of_the_command(local):
    refused(write(local, NOTES | {"_SUCCESS": b""}), "no earlier run", overwrite=True)


def test_overwrite_keeps_a_temp_dir_inside_the_output(local):
    with output(local, overwrite=True, temp_dir=local / "tmp") as running:
        write(running.staging, NEW)
        running.publish()
        assert running.scratch.stat()
    assert read(local) == NEW


def test_generic_names_with_no_trace_are_somebody_elses(local):
    refused(write(local, {"part-r-00005": b"theirs"}), "would replace .*part-r-00005")


def test_an_unexpected_name_does_not_replace_somebody_elses_file(local):
    refused(write(local, NOTES), r"notes\.txt", files={"notes.txt": b"ours"})


def test_a_result_never_replaces_its_input(local):
    write(local, OLD)
    for path in ("vectors", "vectors/part-r-00001", "dictionary.file-1"):
        refused(local, "would replace .* reads", reads=[local / path])


def test_the_output_may_be_the_input_folder_or_inside_it_twice_over(local):
    text = {"part-m-00000": b"text"}
    write(local, text | {"_SUCCESS": b""})
    for _ in range(2):
        run(local, reads=[local, local / "part-m-00000"])
        assert read(local) == text | NEW
    for _ in range(2):
        run(local / "out", reads=[local, local / "part-m-00000"])
        assert read(local / "out") == NEW


def test_the_output_must_be_a_folder(local):
    with pytest.raises(OptionError, match="is a file"):
        output(write(local, {"f": b""}) / "f")


def test_a_file_appears_only_on_success_and_loses_its_checksum(root):
    old = {"f": b"old", ".f.crc": b"crc"}
    write(root, old)
    with pytest.raises(KeyboardInterrupt), publish_file(root / "f") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (read(root), leftovers(root)) == (old, [])
    with publish_file(root / "f") as file:
        file.write(b"new")
        assert read(root) == old
    assert (read(root), leftovers(root)) == ({"f": b"new"}, [])


def test_files_that_belong_together(root):
    write(root, {"keys": b"old"})
    with publish_files([root / "m.npz", root / "keys", root / "sub/labels"]) as files:
        for file, data in zip(files, [b"m", b"k", b"l"], strict=True):
            file.write(data)
    assert (read(root), leftovers(root)) == ({"m.npz": b"m", "keys": b"k", "sub/labels": b"l"}, [])


def test_a_file_is_written_through_a_link(local, tmp_path):
    (tmp_path / "link").symlink_to("real")
    with publish_file(local / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"


def test_a_file_replaces_neither_a_folder_nor_an_input(local):
    write(local, {"d/f": b"x"})
    with pytest.raises(OptionError, match="is a folder"), publish_file(local / "d"):
        pass
    with pytest.raises(OptionError, match="also read"), publish_file(local / "d/f", reads=[local / "d/f"]):
        pass


def test_standard_output_is_written_in_place():
    code = """
from seq2sparse.storage.resolve import Resolver
from seq2sparse.storage.publish.single_files import publish_files
with publish_files([Resolver().locate("/dev/stdout")]) as (file,):
    file.write(b"new")
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"new"
    Path("log").write_bytes(b"kept ")
    with open("log", "ab") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert (os.listdir(), Path("log").read_bytes()) == (["log"], b"kept new")


def test_a_closed_pipe_is_left_for_the_command_to_end_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with pytest.raises(BrokenPipeError), publish_file(Resolver().locate(f"/dev/fd/{writing}")) as file:
        file.write(b"x")
    os.close(writing)
