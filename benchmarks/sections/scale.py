"""What a tiny run costs, what a second worker gains, and the disk that a run takes."""

import sys
from collections.abc import Iterator

from figures import COMPARISON, as_fast, as_long, duration, mebibytes, megabytes
from measure import HERE, PROGRAM, Bench, Row, ours


def startup(bench: Bench) -> Iterator[Row]:
    yield "Start-up", *COMPARISON
    for label, command, modules in [
        ("`--help`", (PROGRAM, "--help"), "click"),
        ("74 documents", ours(HERE.parent / "tests/data/inputs/small.seq"), "numpy, pyarrow.compute"),
    ]:
        mine, baseline = bench.measure(command, (sys.executable, "-c", f"import {modules}"))
        yield as_long(label, mine, f"`import {modules}`", baseline)


def workers(bench: Bench) -> Iterator[Row]:
    corpora = bench.corpora
    yield "Two workers", *COMPARISON
    for label, source, options in [
        (f"{corpora.megabytes} MB of Parquet to `--format npz`", corpora.table(), ("--format", "npz")),
        ("The same from a SequenceFile to Mahout's files", corpora.text(), ()),
        (f"{corpora.count(2e6):,} one-line documents", corpora.one_line_documents(0.1), ()),
    ]:
        two, one = bench.measure(*(ours(source, *options, "--workers", count) for count in (2, 1)))
        yield as_fast(label, two, "one worker", one)


def disk(bench: Bench) -> Iterator[Row]:
    yield f"{bench.corpora.megabytes} MB, `--memory 512M`", "Time", "Peak memory", "Peak disk", "Output"
    text, table = bench.corpora.text(), bench.corpora.table()
    for label, source, options in [
        ("Parquet to `--format npz`", table, "--format npz"),
        ("The same with `-ng 2`", table, "--format npz -ng 2"),
        ("Parquet to `--format parquet`", table, "--format parquet"),
        ("A SequenceFile to Mahout's files", text, ""),
        (
            "The same with `--skip tokenized-documents,tf-vectors`",
            text,
            "--skip tokenized-documents,tf-vectors",
        ),
    ]:
        found = bench.once(ours(source, *options.split(), "--memory", "512M"))
        yield (
            label,
            duration(found.seconds),
            mebibytes(found.memory),
            *map(megabytes, (found.disk, found.output)),
        )
