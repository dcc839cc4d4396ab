"""Measures seq2sparse beside its peers, prints Markdown tables, and draws docs/speed.png.

    python benchmarks/run.py [SECTION ...] [--work FOLDER]

It needs ../shared and Linux. `cluster` also needs Java, and WEBHDFS_URL from scripts/local-hdfs;
`s3` needs the variables of scripts/local-s3.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from corpora import SHARED, Corpora
from in_memory import bm25, in_memory
from many_files import many_files, one_gzip
from measure import Command, best_times, peaks
from object_storage import s3_beside_local
from reading import reading
from row_shapes import row_shapes
from stable_ids import stable_ids
from table_shapes import one_csv, table_shapes
from token_options import character_ngrams, token_options

HERE = Path(__file__).resolve().parent
PROGRAM = Path(sys.executable).with_name("seq2sparse")
BUDGET = ("--memory", "512M")
Row = tuple[str, ...]


class Bench:
    def __init__(self, work: Path) -> None:
        self.corpora, self.out = Corpora(work), work / "out"

    def ours(self, source: Path, *options: object) -> Command:
        return [PROGRAM, *options, "-i", source, "-o", self.out, "--quiet"]

    def peer(self, name: str, script: Path = SHARED / "bench" / "peer") -> Command:
        return [sys.executable, script, name, self.corpora.grown(200) / "text.parquet", self.out / "peer"]

    def speed(self) -> Iterator[Row]:
        text = self.corpora.text(1)
        commands = {
            "seq2sparse": self.ours(text),
            "seq2sparse, one worker": self.ours(text, "--workers", 1),
            "Polars": self.peer("polars"),
            "scikit-learn": self.peer("scikit-learn"),
        }
        times = best_times(commands, self.out)
        memory = {name: peaks(command, self.out).memory for name, command in commands.items()}
        _draw(times, memory, HERE.parent / "docs" / "speed.png")
        yield "200 MB, default options", "Time", "Against ours", "Bar", "Peak memory"
        for name, bar in zip(times, ["", "1.7 ×", "2 ×", "7 ×"], strict=True):
            yield name, _s(times[name]), _x(times[name], times["seq2sparse"]), bar, _mib(memory[name])

    def counting(self) -> Iterator[Row]:
        text, peers = self.corpora.text(1), HERE / "peers.py"
        yield "200 MB", "Ours", "Peer", "Ratio", "Bar", "Our peak memory", "Peer's"
        for label, ours, peer, bar in [
            ("`-ng 2`, scikit-learn with bigrams", ["-ng", 2], "scikit-learn-bigrams", "8 ×"),
            ("`cooccur --format parquet`, DuckDB", ["cooccur", "--format", "parquet"], "duckdb-pairs", "1 ×"),
        ]:
            commands = {"ours": self.ours(text, *ours), "peer": self.peer(peer, peers)}
            mine, theirs = best_times(commands, self.out).values()
            memory = [_mib(peaks(command, self.out).memory) for command in commands.values()]
            yield label, _s(mine), _s(theirs), _x(theirs, mine), bar, *memory

    def inputs(self) -> Iterator[Row]:
        text = self.corpora.text(1)
        commands = {
            "default": self.ours(text),
            "`-a english`": self.ours(text, "-a", "english"),
            "Parquet input": self.ours(text.with_suffix(".parquet")),
            "UDHR in 530 translations": self.ours(self.corpora.udhr()),
            "`--skip tokenized-documents,tf-vectors`": self.ours(
                text, "--skip", "tokenized-documents,tf-vectors"
            ),
        }
        times = best_times(commands, self.out)
        yield "200 MB", "Time", "Against the default", "Bar"
        for name, bar in zip(times, ["", "at most 1.5 ×", "at most 1.5 ×", "at most 3 ×", ""], strict=True):
            yield name, _s(times[name]), _x(times[name], times["default"]), bar

    def startup(self) -> Iterator[Row]:
        sample = HERE.parent / "tests" / "data" / "inputs" / "small.seq"
        yield "Start-up", "Time", "Baseline", "Ratio", "Bar"
        for label, command, modules, bar in [
            ("`--help`", [PROGRAM, "--help"], "click", "at most 3 ×"),
            ("74 documents", self.ours(sample), "numpy, pyarrow.compute", "at most 2 ×"),
        ]:
            commands = {"ours": command, "import": [sys.executable, "-c", f"import {modules}"]}
            mine, base = best_times(commands, self.out).values()
            yield label, f"{mine:.3f} s", f"{base:.3f} s, `import {modules}`", _x(mine, base), bar

    def records(self) -> Iterator[Row]:
        yield "One-line documents, `--memory 512M`", "One worker", "Two", "Ratio", "Peak memory"
        for count in (20_000, 1_000_000, 2_000_000):
            source = self.corpora.one_line_documents(count / 20e6)
            commands = {str(n): self.ours(source, *BUDGET, "--workers", n) for n in (1, 2)}
            one, two = best_times(commands, self.out).values()
            yield f"{count:,}", _s(one), _s(two), _x(one, two), _mib(peaks(commands["2"], self.out).memory)

    def scale(self) -> Iterator[Row]:
        commands = {
            size: self.ours(self.corpora.text(scale), *BUDGET)
            for size, scale in [("200 MB", 1), ("2 GB", 10)]
        }
        commands["2 GB, one worker in 256M"] = self.ours(
            self.corpora.text(10), "--workers", 1, "--memory", "256M"
        )
        times = best_times(commands, self.out)
        yield "`--memory 512M`", "Time", "Against 200 MB", "Bar", "Peak memory", "Peak disk", "Output"
        for name, bar in zip(times, ["", "at most 12 ×", ""], strict=True):
            found = peaks(commands[name], self.out)
            sizes = _mib(found.memory), _mb(found.disk), _mb(found.output)
            yield name, _s(times[name]), _x(times[name], times["200 MB"]), bar, *sizes

    def shapes(self) -> Iterator[Row]:
        corpora, everything = self.corpora, ["-s", 1, "-x", 100]
        shapes: list[tuple[str, Callable[[float], Path], list[object]]] = [
            ("20 million one-line documents", corpora.one_line_documents, []),
            ("10 million distinct terms", corpora.distinct_terms, ["-s", 1]),
            ("100,000 small files", corpora.small_files, []),
            ("one 100 MB document", corpora.one_document, [*everything]),
            ("one key a million times", corpora.one_key, [*everything]),
            ("50 MB with no white space", corpora.no_white_space, [*everything]),
            ("50 MB of `_`", corpora.underscores, [*everything]),
            ("200 MB of Chinese", corpora.chinese, []),
            ("200 MB of Cyrillic", corpora.cyrillic, []),
            ("200 MB, block-compressed", corpora.compressed, []),
            ("200 MB, `-nr 200`", corpora.text, ["-nr", 200]),
            ("200 MB, `-ng 3`", corpora.text, ["-ng", 3]),
            ("200 MB, `cooccur --window 5`", corpora.text, ["cooccur", "--window", 5]),
        ]
        yield "`--memory 512M`, one run", "A tenth", "Whole", "Growth", "Peak memory", "One worker in 256M"
        for label, make, options in shapes:
            tenth, whole = (peaks(self.ours(make(scale), *options, *BUDGET), self.out) for scale in (0.1, 1))
            alone = peaks(self.ours(make(1), *options, "--workers", 1, "--memory", "256M"), self.out)
            memory = _mib(max(tenth.memory, whole.memory)), _mib(alone.memory)
            yield label, _s(tenth.seconds), _s(whole.seconds), _x(whole.seconds, tenth.seconds), *memory

    def tables(self) -> Iterator[Row]:
        return table_shapes(self.corpora.work, self.out, self.ours)

    def reading(self) -> Iterator[Row]:
        return reading(self.corpora.text(1), self.out)

    def csv(self) -> Iterator[Row]:
        return one_csv(self.corpora.grown(200) / "text.parquet", self.out, self.ours)

    def gzip(self) -> Iterator[Row]:
        return one_gzip(self.corpora, self.out, self.ours)

    def files(self) -> Iterator[Row]:
        return many_files(self.corpora, self.out, self.ours)

    def tokens(self) -> Iterator[Row]:
        return token_options(self)

    def characters(self) -> Iterator[Row]:
        return character_ngrams(self)

    def rows(self) -> Iterator[Row]:
        return row_shapes(self.corpora, self.out, self.ours)

    def ids(self) -> Iterator[Row]:
        return stable_ids(self.corpora, self.out, self.ours)

    def memory(self) -> Iterator[Row]:
        return in_memory(self)

    def bm25(self) -> Iterator[Row]:
        return bm25(self)

    def huge(self) -> Iterator[Row]:
        found = peaks(self.ours(self.corpora.text(50), *BUDGET), self.out)
        yield "`--memory 512M`, one run", "Time", "Peak memory", "Peak disk", "Output"
        yield "10 GB", _s(found.seconds), _mib(found.memory), _mb(found.disk), _mb(found.output)

    def s3(self) -> Iterator[Row]:
        return s3_beside_local(PROGRAM, self.corpora.text(1), self.out)

    def cluster(self) -> Iterator[Row]:
        from seq2sparse.storage.location import Piece
        from seq2sparse.storage.resolve import Resolver

        text, root = self.corpora.text(1), os.environ["WEBHDFS_URL"].replace("http", "webhdfs", 1) + "/bench"
        Resolver().locate(f"{root}/in").concatenate(
            [Piece(Resolver().locate(str(text)), 0, text.stat().st_size)]
        )
        commands = {
            "local": self.ours(text),
            "webhdfs": [PROGRAM, "-i", f"{root}/in", "-o", f"{root}/out", "--quiet"],
            "spark": self.ours(text, "--engine", "spark"),
            "peer": self.peer("spark"),
        }
        local, remote, spark, peer = best_times(commands, self.out).values()
        Resolver().locate(root).remove()
        yield "200 MB", "Time", "Baseline", "Ratio", "Bar"
        yield (
            "Input and output over WebHDFS",
            _s(remote),
            f"{_s(local)}, local",
            _x(remote, local),
            "at most 2 ×",
        )
        yield "`--engine spark`", _s(spark), f"{_s(peer)}, Spark ML", _x(spark, peer), "under 1 ×"


SECTIONS = (
    "speed",
    "counting",
    "inputs",
    "startup",
    "records",
    "scale",
    "shapes",
    "tables",
    "csv",
    "gzip",
    "reading",
    "tokens",
    "characters",
    "memory",
    "bm25",
    "rows",
    "ids",
)
ON_REQUEST = ("huge", "files", "cluster", "s3")


def _s(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def _x(one: float, other: float) -> str:
    return f"{one / other:.2f} ×"


def _mib(size: int) -> str:
    return f"{size >> 20:,} MiB"


def _mb(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def _draw(times: dict[str, float], memory: dict[str, int], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.2), layout="constrained")
    figure.suptitle(f"TF-IDF vectors for 200 MB of text, {len(os.sched_getaffinity(0))} cores")
    colours = ["#1f6fb2" if name.startswith("seq2sparse") else "#a0a6ad" for name in times]
    panels = [("Time", times, map(_s, times.values())), ("Peak memory", memory, map(_mib, memory.values()))]
    for axes, (title, values, labels) in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
        axes.bar_label(axes.barh(list(values), list(values.values()), color=colours), list(labels), padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.3 * max(values.values())), ylim=(len(values) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", help=f"by default {', '.join(SECTIONS)}; also {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "seq2sparse-bench"))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, *ON_REQUEST}:
        parser.error(f"no such section: {', '.join(unknown)}")
    arguments.work.mkdir(parents=True, exist_ok=True)
    for section in arguments.sections or SECTIONS:
        for number, row in enumerate(getattr(Bench(arguments.work), section)()):
            print(
                "| " + " | ".join(row) + " |" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True
            )
        print()


if __name__ == "__main__":
    main()
