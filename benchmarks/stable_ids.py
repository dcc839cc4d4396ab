"""What it costs to keep term ids: `--idsFrom` against a plain run, and `--hashBits` against scikit-learn."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from corpora import Corpora
from measure import Command, best_times

Row = tuple[str, ...]


def stable_ids(
    corpora: Corpora, out: Path, ours: Callable[..., Command], megabytes: int = 200
) -> Iterator[Row]:
    """The earlier run is of nine tenths as much text. All go from Parquet to one `.npz`."""
    table, before = (corpora.grown(size) / "text.parquet" for size in (megabytes, megabytes * 9 // 10))
    yield f"{megabytes} MB", "Time", "Baseline", "Ratio"
    for longest in (1, 2):
        options, earlier = ["--format", "npz", "-ng", longest], corpora.work / f"ids-{megabytes}-{longest}"
        subprocess.run(list(map(str, [*ours(before, *options), "-o", earlier])), check=True)
        commands = {"kept": ours(table, *options, "--idsFrom", earlier), "plain": ours(table, *options)}
        kept, plain = best_times(commands, out).values()
        yield (
            f"`--idsFrom -ng {longest}`",
            f"{kept:.2f} s",
            f"{plain:.2f} s, a plain run",
            f"{kept / plain:.2f} × as long",
        )
    commands = {
        "ours": ours(table, "--preset", "sklearn", "-wt", "tf", "-x", 0, "--hashBits", 20, "--format", "npz"),
        "peer": [
            sys.executable,
            Path(__file__).with_name("peers.py"),
            "scikit-learn-hashing",
            table,
            out / "peer",
        ],
    }
    mine, theirs = best_times(commands, out).values()
    yield (
        "`--hashBits 20`",
        f"{mine:.2f} s",
        f"{theirs:.2f} s, `HashingVectorizer`",
        f"{theirs / mine:.1f} × as fast",
    )
