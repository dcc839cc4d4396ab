"""Reading a result back: `load`, `export` and `batches`, against the run that made it."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Command, best_times, peaks

PROGRAM = Path(sys.executable).with_name("seq2sparse")
_LOAD = "import seq2sparse, sys; seq2sparse.load(sys.argv[1])"
_EPOCH = "import seq2sparse, sys; all(seq2sparse.batches(sys.argv[1], shuffle=0, temp_dir=sys.argv[2]))"


def reading(text: Path, out: Path) -> Iterator[tuple[str, ...]]:
    """`text` is a SequenceFile, with the same documents in a Parquet file beside it."""
    yield "Reading a result", "Time", "Against the run", "Peak memory"
    result, table = out.with_name("result"), text.with_suffix(".parquet")
    for kind, source in ("sequencefile", text), ("npz", table), ("parquet", table):
        job: Command = [PROGRAM, "-i", source, "--format", kind, "--quiet", "-o"]
        subprocess.run([*map(str, job), result], check=True)
        commands: dict[str, Command] = {
            f"`--format {kind}`": [*job, out],
            "`load`": [sys.executable, "-c", _LOAD, result],
            "`export` to `.npz`": [PROGRAM, "export", "-i", result, "-o", out / "x.npz", "--quiet"],
            "shuffled `batches`": [sys.executable, "-c", _EPOCH, result, out],
        }
        times = best_times(commands, out)
        run_seconds = next(iter(times.values()))
        for name, seconds in times.items():
            memory = peaks(commands[name], out).memory >> 20
            yield name, f"{seconds:.2f} s", f"{seconds / run_seconds:.2f} ×", f"{memory:,} MiB"
        shutil.rmtree(result)
