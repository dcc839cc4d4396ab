"""Rows and keys of odd shapes, in the least memory."""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from figures import duration, mebibytes
from measure import Bench, Row, ours


def _one_key(rows: int) -> Iterator[str]:
    # Multiplying by a number coprime to 10⁹ scatters the words and repeats none.
    for row in range(rows):
        yield "same," + " ".join(f"w{n * 387_420_489 % 10**9}" for n in range(50 * row, 50 * row + 50))


def _long_keys(rows: int) -> Iterator[str]:
    return (f"{row:030000d},tea jam w{row % 100}" for row in range(rows))


def _short_rows(rows: int) -> Iterator[str]:
    return (f"{row % (rows // 2)},tea w{row % 1000} w{row % 777}" for row in range(rows))


SHAPES: list[tuple[str, str, Callable[[int], Iterator[str]], int, list[object]]] = [
    (
        "One key over 100,000 records, with 5 million terms",
        "one-key.csv",
        _one_key,
        100_000,
        ["--repeatedKeys", "merge", "-s", 1],
    ),
    ("8,000 keys of 30 KB, `-nv`", "long-keys.csv", _long_keys, 8000, ["-nv"]),
    ("The same in key order", "long-keys.csv", _long_keys, 8000, ["-nv", "--rowOrder", "key"]),
    ("The same to `--format npz`", "long-keys.csv", _long_keys, 8000, ["--format", "npz"]),
    (
        "4 million short rows in one `.gz`",
        "short.csv.gz",
        _short_rows,
        4_000_000,
        ["--repeatedKeys", "number"],
    ),
    (
        "The same, with each key twice and `--repeatedKeys last`",
        "short.csv.gz",
        _short_rows,
        4_000_000,
        ["--repeatedKeys", "last"],
    ),
]


def row_shapes(bench: Bench) -> Iterator[Row]:
    yield "CSV, `--memory 128M`", "Time", "Peak memory"
    for label, name, lines, usual_rows, options in SHAPES:
        rows = bench.corpora.count(usual_rows)
        source = bench.corpora.once(f"rows-{rows}-{name}", partial(_write, name, lines(rows)))
        found = bench.once(ours(source, *options, "-x", 100, "--memory", "128M"))
        yield label, duration(found.seconds), mebibytes(found.memory)


def _write(name: str, lines: Iterator[str], path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=1) if name.endswith(".gz") else open(path, "w") as file:
        file.write("id,text\n")
        file.writelines(line + "\n" for line in lines)
