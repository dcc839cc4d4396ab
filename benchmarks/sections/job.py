"""The whole job, from a table to one matrix: beside the peers, from other inputs, and at scale."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from corpora import USUAL_MEGABYTES
from figures import COMPARISON, as_fast, as_long, draw, duration, mebibytes, megabytes, ratio
from measure import HERE, Bench, Command, CommandError, Row, ours, peer

from sections.reading import readers

NPZ = "--format", "npz"


def job(bench: Bench) -> Iterator[Row]:
    yield f"{bench.corpora.megabytes} MB, to `--format npz`", *COMPARISON
    yield from _beside_peers(bench)
    yield from _variations(bench)
    yield from _at_scale(bench)
    yield from _serial_share(bench)


def _beside_peers(bench: Bench) -> Iterator[Row]:
    corpora, table = bench.corpora, bench.corpora.table()
    plain, mahouts, polars, scikit_learn = bench.measure(
        ours(table, *NPZ), ours(corpora.text()), peer("polars", table), peer("scikit-learn", table)
    )
    if corpora.megabytes == USUAL_MEGABYTES:
        runs = {"seq2sparse": plain, "Polars": polars, "scikit-learn": scikit_learn}
        title = f"From {corpora.megabytes} MB of text in Parquet to a stored TF-IDF matrix"
        draw(title, runs, HERE.parent / "docs" / "speed.png")
    yield as_fast("Parquet", plain, "scikit-learn", scikit_learn)
    yield as_fast("Parquet", plain, "Polars", polars)
    bigrams, theirs = bench.measure(ours(table, *NPZ, "-ng", 2), peer("scikit-learn-bigrams", table))
    yield as_fast("Parquet, `-ng 2`", bigrams, "scikit-learn with bigrams", theirs)
    yield as_fast("A SequenceFile to Mahout's files", mahouts, "scikit-learn", scikit_learn)


def _variations(bench: Bench) -> Iterator[Row]:
    corpora, table = bench.corpora, bench.corpora.table()
    plain, packed, unpacking = bench.measure(
        ours(table, *NPZ), ours(corpora.jsonl_gz(), *NPZ), ("gzip", "-dc", corpora.jsonl_gz())
    )
    slower = ("Parquet", plain) if plain.seconds > unpacking.seconds else ("`gzip -dc`", unpacking)
    yield as_long("One `.jsonl.gz`", packed, *slower)
    commands = {
        "One CSV file": ours(corpora.csv("id", "text"), *NPZ),
        "One CSV file without ids": ours(corpora.csv("text"), *NPZ),
        **{
            f"`--tokenPattern '{pattern}'`": ours(table, *NPZ, "--tokenPattern", pattern)
            for pattern in ("[a-z]{2,}", r"[#\w]+")
        },
    }
    for label, found in zip(commands, bench.measure(*commands.values()), strict=True):
        yield as_long(label, found, "Parquet", plain)
    for label, found in readers(bench, table, NPZ, ["`load`", "`export` to `.npz`"]):
        yield as_long(label, found, "the run", plain)


def _at_scale(bench: Bench) -> Iterator[Row]:
    corpora, budget = bench.corpora, ("--memory", "512M")
    small, large = bench.measure(
        *(ours(table, *NPZ, *budget) for table in (corpora.table(), corpora.large(50)))
    )
    yield as_long(f"{_size(bench, 50)} in `--memory 512M`", large, _size(bench, 1), small)
    for scale, table, workers in (1, corpora.table(), 64), (10, corpora.large(10), 16):
        many, two = bench.measure(*(_with_workers(table, count) for count in (workers, 2)))
        yield (
            f"CPU time on {_size(bench, scale)}, `--workers {workers}`",
            *(duration(many.cpu_seconds), mebibytes(many.memory)),
            *("`--workers 2`", duration(two.cpu_seconds), mebibytes(two.memory)),
            f"{ratio(many.cpu_seconds, two.cpu_seconds)} as much",
        )


def _with_workers(table: object, count: int) -> Command:
    """The memory is stated, since the default would give a small machine fewer workers."""
    return ours(table, *NPZ, "--workers", count, "--memory", f"{512 * count}M")


def _serial_share(bench: Bench) -> Iterator[Row]:
    table = bench.corpora.large(10)
    with tempfile.TemporaryDirectory(dir=bench.corpora.work) as out:
        command = [sys.executable, HERE / "serial_share.py", *ours(table, *NPZ, out=out)[1:]]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        whole = time.perf_counter() - started
    if done.returncode:
        raise CommandError(done.stderr)
    in_tasks, joining = map(float, done.stdout.split())
    for label, seconds in [
        (f"Serial time on {_size(bench, 10)}, in which no task runs", whole - in_tasks),
        ("CPU time to join its files, beside the tasks", joining),
    ]:
        yield label, duration(seconds), "", "`--workers 1`", duration(whole), "", f"{seconds / whole:.1%}"


def _size(bench: Bench, scale: int) -> str:
    return megabytes(1e6 * scale * bench.corpora.megabytes)
