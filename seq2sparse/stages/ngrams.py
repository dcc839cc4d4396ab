"""N-grams: proposes terms as tuples of integers, and scores them by their log-likelihood ratio.

The tuples must sort as the text would, so that ids come out in byte order without building any string.
So each word has two symbols: the rank of "word", for the last place, and of "word ", for the others.
The tuple of an n-gram's head, with its space, then sorts just before all the n-grams that begin with it,
and carries their total (order inversion).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from seq2sparse.arrays import (
    Floats,
    Ints,
    Mask,
    binary_array,
    binary_parts,
    join_strings,
    offsets_of,
    string_scalar,
)
from seq2sparse.buffers import lengths_of
from seq2sparse.spill.runs import Run, write_runs
from seq2sparse.stages.count import Shard
from seq2sparse.stages.ranks import rank_words, read_ranks
from seq2sparse.stages.replies import Reply, questions
from seq2sparse.stages.terms import LocalTerms, Occurrences
from seq2sparse.stages.tuples import TupleKeys
from seq2sparse.workspace import Job, Workspace


def propose_words(number: int, found: Occurrences, dfs: Ints) -> Iterator[pa.RecordBatch]:
    """Asks for both symbols of each word, and for the number of n-grams that end with it.

    Each word is followed by its form with a space, which is nearly always their order.
    """
    _, data = binary_parts(join_strings([found.terms.words, found.terms.words, string_scalar(" ")], ""))
    lengths = lengths_of(found.terms.words)
    symbols = binary_array(offsets_of(np.column_stack([lengths, lengths + 1]).ravel()), data)
    yield questions(
        number, symbols, weight=np.column_stack([found.tails, np.zeros_like(found.tails)]).ravel()
    )


@dataclass(frozen=True)
class NGrams:
    """What the dictionary must know to read and score proposed tuples."""

    keys: TupleKeys
    total: int
    """T: the occurrences of all n-grams."""


def propose_ngrams(
    job: Job, shards: Sequence[Shard], words: Sequence[Run], max_size: int
) -> tuple[list[Run], NGrams]:
    """Turns the runs of `propose_words` into runs that propose every term to the dictionary."""
    symbols, count = rank_words(job, words)
    ngrams = NGrams(TupleKeys(max_size, count.bit_length()), sum(shard.ngrams for shard in shards))
    items = [(shard, symbols.to(shard.number)) for shard in shards]
    runs = job.map("counting n-grams", partial(_propose, job.space, ngrams), items)
    symbols.remove()
    return [run for own in runs for run in own], ngrams


def head_totals(sizes: Ints, is_head: Mask, counts: Ints, ngrams: Ints) -> Ints:
    """For the given rows of sorted tuples, the count of the last earlier head that is one word shorter."""
    totals = np.zeros(len(ngrams), np.int64)
    for size in range(2, int(sizes.max(initial=0)) + 1):
        heads = np.flatnonzero(is_head & (sizes == size - 1))
        chosen = sizes[ngrams] == size
        totals[chosen] = counts[heads[heads.searchsorted(ngrams[chosen]) - 1]]
    return totals


def log_likelihood_ratio(f: Ints, h: Ints, t: Ints, total: int) -> Floats:
    """`2·(H(h, T−h) + H(t, T−t) − H(f, h−f, t−f, T−h−t+f))`, where `H(k…) = (Σk)·ln(Σk) − Σ k·ln k`.

    Of T n-grams, h have this head, t this tail and f both. With f = h = t = 2 and T = 4 it is 5.545.
    """

    def entropy(*counts: Ints) -> Floats:
        result = np.full(len(f), total * np.log(max(total, 1)))
        for k in counts:
            result -= k * np.log(np.maximum(k, 1))
        return result

    matrix = entropy(f, h - f, t - f, total - h - t + f)
    return np.maximum(2.0 * (entropy(h, total - h) + entropy(t, total - t) - matrix), 0.0)


def _propose(space: Workspace, ngrams: NGrams, item: tuple[Shard, Reply]) -> list[Run]:
    proposals = _proposals(ngrams, *item, space.budget.batch_entries)
    return write_runs(space, proposals, 2 * space.budget.task_bytes)


def _proposals(ngrams: NGrams, shard: Shard, reply: Reply, batch_rows: int) -> Iterator[pa.RecordBatch]:
    """A row for each term, and one with a DF of 0 for each term that is the head of others."""
    keys, terms = ngrams.keys, LocalTerms.load(shard.bundle, ngrams.keys.size)
    totals, dfs, head_counts = map(shard.bundle.numbers, ("totals", "dfs", "heads"))
    ranks, tail_totals, _ = read_ranks(reply, 2 * len(terms.words))
    last, inner = (ranks[place::2] + np.uint32(1) for place in range(2))
    tail_totals = tail_totals[::2].astype(np.min_scalar_type(ngrams.total))
    first = 0
    for matrix in (np.arange(len(terms.words))[:, None], *terms.ngrams):
        for words in np.split(matrix, range(batch_rows, len(matrix), batch_rows)):
            rows, tail = slice(first, first + len(words)), words[:, -1].astype(np.intp)
            columns = [inner.take(column) for column in words.T[:-1]]
            tuples, tails = keys.encode([*columns, last.take(tail)]), tail_totals.take(tail)
            yield questions(shard.number, tuples, first, count=totals[rows], df=dfs[rows], tail=tails)
            heads = np.flatnonzero(head_counts[rows])
            tuples, no_dfs = (
                keys.encode([inner[column] for column in words[heads].T]),
                np.zeros_like(dfs[heads]),
            )
            yield questions(
                shard.number, tuples, count=head_counts[rows][heads], df=no_dfs, tail=tails[heads]
            )
            first += len(words)
