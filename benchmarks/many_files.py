"""Up to a million small files in the least memory, and one `.jsonl.gz` against Parquet and `gzip -dc`."""

import gzip
import json
import random
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from corpora import Corpora
from measure import Command, best_times, peaks

Row = tuple[str, ...]


def many_files(
    corpora: Corpora, out: Path, ours: Callable[..., Command], counts: tuple[int, ...] = (300_000, 1_000_000)
) -> Iterator[Row]:
    """All the files lie in one folder, which is the hardest shape to list."""
    yield "Small files, `--memory 128M`", "Named as", "Time", "Peak memory"
    for count in counts:
        folder = corpora.once(f"flat-{count}", partial(_write_files, count))
        sources = {"a folder": folder}
        if count == counts[0]:
            sources["a glob"] = folder / "*.txt"
            sources["a `.tar.gz`"] = corpora.once(f"flat-{count}.tar.gz", partial(_pack, folder))
            sources["a `.zip`"] = corpora.once(f"flat-{count}.zip", partial(_zip, folder))
        for name, source in sources.items():
            found = peaks(ours(source, "--memory", "128M"), out)
            yield f"{count:,}", name, f"{found.seconds:.1f} s", f"{found.memory >> 20:,} MiB"


def one_gzip(
    corpora: Corpora, out: Path, ours: Callable[..., Command], megabytes: int = 200
) -> Iterator[Row]:
    table = corpora.grown(megabytes) / "text.parquet"
    packed = corpora.once(f"grown-{megabytes}.jsonl.gz", partial(_write_json, table))
    commands = {
        "`.jsonl.gz`": ours(packed, "--format", "npz"),
        "Parquet": ours(table, "--format", "npz"),
        "`gzip -dc`": ["sh", "-c", 'gzip -dc "$0" > /dev/null', packed],
    }
    times = best_times(commands, out)
    slower = max(times["Parquet"], times["`gzip -dc`"])
    yield f"{megabytes} MB to `--format npz`", "Time", "Against the slower of Parquet and `gzip -dc`"
    for name, seconds in times.items():
        yield name, f"{seconds:.2f} s", f"{seconds / slower:.2f} ×"


def _write_files(count: int, folder: Path) -> None:
    words, chance = [f"w{number}" for number in range(5000)], random.Random(0)
    folder.mkdir()
    for number in range(count):
        (folder / f"review-{number}.txt").write_text(" ".join(chance.choices(words, k=12)))


def _pack(folder: Path, path: Path) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        archive.add(folder, folder.name)


def _zip(folder: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in folder.iterdir():
            archive.write(file, file.name)


def _write_json(table: Path, path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=6) as file:
        for batch in pq.ParquetFile(table).iter_batches(1000):
            file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())
