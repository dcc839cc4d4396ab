"""Reading a result back: `load`, `export` and `batches`, against the run that made it."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from figures import COMPARISON, as_long
from measure import OUT, PROGRAM, Bench, Command, Measured, Row, ours

_PYTHON = sys.executable, "-c"
_EPOCH = "import seq2sparse, sys; all(seq2sparse.batches(sys.argv[2], shuffle=0, temp_dir=sys.argv[1]))"
# Each takes the result as one more argument.
_READERS = {
    "`load`": (*_PYTHON, "import seq2sparse, sys; seq2sparse.load(sys.argv[1])"),
    "`export` to `.npz`": (PROGRAM, "export", "-o", f"{OUT}/x.npz", "--quiet", "-i"),
    "Shuffled `batches`": (*_PYTHON, _EPOCH, OUT),
}


def reading(bench: Bench) -> Iterator[Row]:
    yield "Reading a result", *COMPARISON
    text, table = bench.corpora.text(), bench.corpora.table()
    for name, source, options in [
        ("the run to Mahout's files", text, ()),
        ("the run to `--format npz`", table, ("--format", "npz")),
        ("the run to `--format parquet`", table, ("--format", "parquet")),
    ]:
        (run,) = bench.measure(ours(source, *options))
        for label, found in readers(bench, source, options, list(_READERS)):
            yield as_long(label, found, name, run)


def readers(
    bench: Bench, source: Path, options: Command, labels: Sequence[str]
) -> list[tuple[str, Measured]]:
    with tempfile.TemporaryDirectory(dir=bench.corpora.work) as result:
        subprocess.run(ours(source, *options, out=result), check=True)
        return list(
            zip(labels, bench.measure(*((*_READERS[label], result) for label in labels)), strict=True)
        )
