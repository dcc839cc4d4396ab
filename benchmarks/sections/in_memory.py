"""`Model` and the drop-in beside scikit-learn: calls in one process, with the texts in a list."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pyarrow.parquet as pq
from corpora import SHARED
from figures import duration, ratio
from measure import Bench, Row

import seq2sparse


def in_memory(bench: Bench) -> Iterator[Row]:
    """The sides take turns."""
    from sklearn.feature_extraction.text import TfidfVectorizer as Theirs

    from seq2sparse.sklearn import TfidfVectorizer as Ours

    news = [text for _, text in seq2sparse.read_sequencefile(SHARED / "corpora" / "20news.seq")]
    yield "In memory", "Time", "scikit-learn's", "Times as fast"

    fitted = Theirs(ngram_range=(1, 2)).fit(news)
    for keyword, value in ("preset", "sklearn"), ("analyzer", "standard"), ("analyzer", "english"):
        model = seq2sparse.Model.fit(news, max_ngram_size=2, **{keyword: value})
        pairs = [
            [_seconds(partial(side.transform, [text])) for side in (model, fitted)] for text in news[::10]
        ]
        yield _row(f'`Model.transform`, one text, bigrams, `{keyword}="{value}"`', pairs, statistics.median)
    del model, fitted

    for label, texts, rounds in [
        (f"{bench.corpora.megabytes} MB", pq.read_table(bench.corpora.table())["text"].to_pylist(), 1),
        ("20 Newsgroups", news, 3),
        ("100 documents", news[:100], 10),
    ]:
        pairs = [
            [_seconds(partial(side().fit_transform, texts)) for side in (Ours, Theirs)] for _ in range(rounds)
        ]
        yield _row(f"`TfidfVectorizer.fit_transform`, {label}", pairs, min)


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _row(label: str, pairs: list[list[float]], pick: Callable[[Iterable[float]], float]) -> Row:
    mine, theirs = map(pick, zip(*pairs, strict=True))
    return label, duration(mine), duration(theirs), ratio(theirs, mine)
