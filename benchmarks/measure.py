"""Whole-process time, and the peak memory and disk of a command and all its children."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

Command = Sequence[object]


@dataclass(frozen=True)
class Peaks:
    seconds: float
    memory: int
    """Summed proportional set size, which counts a shared library once."""
    disk: int
    """The output folder at its fullest, scratch files included."""
    output: int


def best_times(commands: dict[str, Command], out: Path, rounds: int = 3) -> dict[str, float]:
    """The commands take turns, so that a slow minute of the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            _clear(out)
            started = time.perf_counter()
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
            times[name].append(time.perf_counter() - started)
            if done.returncode:
                raise SystemExit(f"{name} failed: {done.stderr[-2000:]}")
    _clear(out)
    return {name: min(found) for name, found in times.items()}


def peaks(command: Command, out: Path) -> Peaks:
    """A run of its own, since watching takes a little of the CPU."""
    _clear(out)
    memory = disk = samples = 0
    started = time.perf_counter()
    with psutil.Popen(list(map(str, command))) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                family = [process, *process.children(recursive=True)]
                memory = max(memory, sum(_pss(member.pid) for member in family))
                disk = disk if samples % 25 else max(disk, _size(out))
            samples += 1
            time.sleep(0.02)
    seconds, output = time.perf_counter() - started, _size(out)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    _clear(out)
    return Peaks(seconds, memory, max(disk, output), output)


def _pss(pid: int) -> int:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith("Pss:"))


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _clear(out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    os.sync()  # So that no run pays for writing or freeing the files of the one before.
