"""N-grams: proposes terms as tuples of integers, and scores them by their log-likelihood ratio.

The tuples must sort as the text would, so that ids come out in byte order without building any string.
So each word has two symbols: the rank of "word", for the last place, and of "word ", for the others.
Shorter tuples end in zeros. The tuple of an n-gram's head, with its space, then sorts just before all the
n-grams that begin with it, and carries their total (order inversion).
"""

from collections.abc import Sequence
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
    string_scalar,
    to_arrow,
    to_numpy,
)
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.runs import KeyRange, Run, write_run
from seq2sparse.stages.count import Shard
from seq2sparse.stages.ranks import rank_words, read_ranks
from seq2sparse.stages.replies import Reply, questions
from seq2sparse.stages.terms import LocalTerms, Occurrences
from seq2sparse.workspace import Job, Workspace

_SYMBOL = np.dtype(">u4")


def propose_words(number: int, found: Occurrences, counts: Ints, dfs: Ints) -> pa.RecordBatch:
    """Asks for both symbols of each word, and for the number of n-grams that end with it."""
    words = found.terms.words
    spaced = join_strings([words, string_scalar(" ")], "")
    weights = np.concatenate([found.tails, np.zeros_like(found.tails)])
    return questions(number, pa.concat_arrays([words, spaced]).view(pa.binary()), weight=weights)


def propose_ngrams(job: Job, shards: Sequence[Shard], words: Sequence[Run], max_size: int) -> list[Run]:
    """Turns the runs of `propose_words` into runs that propose every term to the dictionary."""
    symbols, _ = rank_words(job, words)
    items = [(shard, symbols.to(shard.number)) for shard in shards]
    runs = job.map("counting n-grams", partial(_propose, job.space, max_size), items)
    symbols.remove()
    return runs


def heads_before(candidates: Spill, rows: KeyRange, max_size: int) -> list[KeyRange]:
    """The head totals that a range needs from before its start, in key order."""
    if rows.low is None or max_size == 1:
        return []
    if max_size == 2:
        prefixes = [rows.low >> 32 << 32]
    else:
        width = _SYMBOL.itemsize
        prefixes = [rows.low[: width * n].ljust(width * max_size, b"\0") for n in range(1, max_size)]
    return [candidates.with_key(prefix) for prefix in sorted(set(prefixes)) if prefix < rows.low]


def sizes_of(keys: pa.Array, max_size: int) -> Ints:
    """How many words each tuple has."""
    if max_size == 2:
        return np.where(to_numpy(keys).astype(np.uint32), np.uint8(2), np.uint8(1))
    symbols = binary_parts(keys)[1].view(np.uint32).reshape(-1, max_size)
    return np.asarray(np.count_nonzero(symbols, axis=1), np.uint8)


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


def _propose(space: Workspace, max_size: int, item: tuple[Shard, Reply]) -> Run:
    """Rows for the terms, in their local order, and then for the heads, which have a DF of 0."""
    shard, reply = item
    terms = LocalTerms.load(shard.bundle, max_size)
    ranks, tail_totals, _ = read_ranks(reply)
    last, inner = np.split(ranks + np.uint32(1), 2)
    matrices = [np.arange(len(terms.words))[:, None], *terms.ngrams]
    head_counts = shard.bundle.numbers("heads")
    by_size = np.split(head_counts, np.cumsum([len(matrix) for matrix in matrices[:-1]]))
    heads = [matrix[counts > 0] for matrix, counts in zip(matrices, by_size, strict=True)]
    keys = [_tuples(matrix, inner, last, max_size) for matrix in matrices]
    keys += [_tuples(matrix, inner, inner, max_size) for matrix in heads]
    head_counts = head_counts[head_counts > 0]
    rows = questions(
        shard.number,
        pa.concat_arrays(keys),
        count=np.concatenate([shard.bundle.numbers("totals"), head_counts]),
        df=np.pad(shard.bundle.numbers("dfs"), (0, len(head_counts))),
        tail=np.concatenate([tail_totals.take(matrix[:, -1]) for matrix in matrices + heads]),
    )
    del keys, terms, matrices, heads
    return write_run(space, rows)


def _tuples(words: Ints, inner: Ints, last: Ints, max_size: int) -> pa.Array:
    """Spill keys for a matrix of words. Pairs fit in one integer, which sorts faster than bytes."""
    symbols = np.zeros((len(words), max_size), _SYMBOL)
    for place, column in enumerate(words.T, 1):
        symbols[:, place - 1] = (last if place == words.shape[1] else inner).take(column)
    if max_size == 2:
        return to_arrow(symbols.view(">u8").ravel().astype(np.uint64))
    return binary_array(
        np.arange(len(words) + 1) * max_size * _SYMBOL.itemsize, symbols.view(np.uint8).ravel()
    )
