"""The sections `memory` and `bm25`: Model and the drop-in beside scikit-learn, and BM25 beside bm25s."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from corpora import SHARED
from measure import best_times

Row = tuple[str, ...]


def in_memory(bench, megabytes: int = 200) -> Iterator[Row]:
    """Calls in one process, with the texts in a list. The sides take turns."""
    import pyarrow.parquet as pq
    from sklearn.feature_extraction.text import TfidfVectorizer as Theirs

    import seq2sparse
    from seq2sparse.sklearn import TfidfVectorizer as Ours

    news = [text for _, text in seq2sparse.read_sequencefile(SHARED / "corpora" / "20news.seq")]
    grown = pq.read_table(bench.corpora.grown(megabytes) / "text.parquet")["text"].to_pylist()
    yield "In memory", "Ours", "scikit-learn", "Times as fast", "Bar"

    model = seq2sparse.Model.fit(news, preset="sklearn", max_ngram_size=2)
    fitted = Theirs(ngram_range=(1, 2)).fit(news)
    pairs = [
        [_median_seconds(side.transform, news[start::30]) for side in (model, fitted)] for start in range(3)
    ]
    yield _row("`Model.transform`, one text, bigrams, median", *map(min, zip(*pairs, strict=True)), 0.5)
    del model, fitted

    for label, texts, rounds, bar in [
        (f"{megabytes} MB", grown, 2, 6),
        ("20 Newsgroups", news, 3, 3),
        ("100 documents", news[:100], 10, 0.5),
    ]:
        pairs = [
            [_seconds(partial(side().fit_transform, texts)) for side in (Ours, Theirs)] for _ in range(rounds)
        ]
        yield _row(f"`TfidfVectorizer.fit_transform`, {label}", *map(min, zip(*pairs, strict=True)), bar)


def bm25(bench) -> Iterator[Row]:
    """Whole processes, from Parquet to one stored matrix."""
    source = bench.corpora.grown(200) / "text.parquet"
    ours = bench.ours(source, "-wt", "bm25", "-s", 1, "-x", 100, "--format", "npz")
    times = best_times({"ours": ours, "peer": bench.peer("bm25s")}, bench.out, rounds=2)
    yield "200 MB", "Ours", "bm25s", "Times as fast", "Bar"
    yield _row("`-wt bm25 --format npz`", *times.values(), 8)


def _median_seconds(transform: Callable[[list[str]], object], texts: list[str]) -> float:
    return statistics.median(_seconds(partial(transform, [text])) for text in texts)


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _row(label: str, ours: float, theirs: float, bar: float) -> Row:
    times = (
        f"{seconds:.2f} s" if seconds > 0.1 else f"{1000 * seconds:.2f} ms" for seconds in (ours, theirs)
    )
    return label, *times, f"{theirs / ours:.2f} ×", f"{bar} ×"
