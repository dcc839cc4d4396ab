"""Lists n-grams as candidates for the dictionary, as tuples of integers, so that none has to be spelled.

The tuples must sort as the text would, since ids follow byte order. So each word has two symbols: the rank
of "word", used in the last place, and the rank of "word ", used in the others. An n-gram's head is all but
its last word. The head's tuple sorts just before the n-grams that begin with it, and so can bring them the
total that their log-likelihood ratio needs. MapReduce calls this order inversion.

Only a word with a control character can sort between "word" and "word ". Without any, ranking the words
alone is enough.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, Mask, join_strings, string_scalar
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.spill.segments import Segment, write_segment, write_segments
from seq2sparse.stages.shared.rank_words import rank_words, read_ranks
from seq2sparse.stages.shared.replies import Reply, candidate_rows
from seq2sparse.stages.vectorize.count_terms import with_ids
from seq2sparse.stages.vectorize.local_terms import LocalTerms, Occurrences
from seq2sparse.stages.vectorize.shards import Shard
from seq2sparse.stages.vectorize.tuples import TupleKeys


def word_candidates(address: int, found: Occurrences, dfs: Ints) -> Iterator[pa.RecordBatch]:
    """The words, to be ranked, each with the number of n-grams that end with it."""
    assert isinstance(found.terms, LocalTerms)
    yield candidate_rows(address, found.terms.words.view(pa.binary()), weight=found.tails)


class NGrams(NamedTuple):
    """What the dictionary must know to read and score the tuples."""

    keys: TupleKeys
    total: int
    """T: the occurrences of all n-grams."""


class _Words(NamedTuple):
    """For each of a shard's words: its two symbols, and the n-grams of the corpus that end with it."""

    last: Ints
    inner: Ints
    tails: Ints


def ngram_candidates(
    driver: Driver, shards: Sequence[Shard], words: Sequence[Segment], max_size: int
) -> tuple[list[Segment], NGrams]:
    """Ranks the words of `word_candidates`, and spills every term of every shard as a tuple."""
    if with_spaced := any(shard.has_control_characters for shard in shards):
        words = [*words, *driver.map("spacing words", partial(_spaced_words, driver.space), shards)]
    ranks, count = rank_words(driver, words)
    symbols = count if with_spaced else 2 * count
    keys = TupleKeys(max_size, symbols.bit_length(), driver.space.budget.integer_key_bits)
    ngrams = NGrams(keys, sum(shard.ngrams for shard in shards))
    items = [(shard, ranks.to(shard.address)) for shard in shards]
    segments = driver.map("counting n-grams", partial(_spill, driver.space, ngrams, with_spaced), items)
    ranks.remove()
    return [segment for own in segments for segment in own], ngrams


def head_totals(sizes: Ints, is_head: Mask, counts: Ints, ngrams: Ints) -> Ints:
    """For the given rows of sorted tuples, the count of the last earlier head that is one word shorter."""
    totals = np.zeros(len(ngrams), np.int64)
    for size in range(2, int(sizes.max(initial=0)) + 1):
        heads = np.flatnonzero(is_head & (sizes == size - 1))
        chosen = sizes[ngrams] == size
        totals[chosen] = counts[heads[heads.searchsorted(ngrams[chosen]) - 1]]
    return totals


def _spaced_words(space: Workspace, shard: Shard) -> Segment:
    words = shard.arrays.strings("words")
    spaced = join_strings([words, string_scalar(" ")], "").view(pa.binary())
    return write_segment(
        space, candidate_rows(shard.address, spaced, len(words), weight=np.zeros(len(words), np.int64))
    )


def _spill(space: Workspace, ngrams: NGrams, with_spaced: bool, item: tuple[Shard, Reply]) -> list[Segment]:
    shard, reply = item
    terms = LocalTerms.load(shard.arrays, ngrams.keys.size)
    ranks, tails, _ = read_ranks(reply, len(terms.words) * (2 if with_spaced else 1))
    last, inner = np.split(ranks + 1, 2) if with_spaced else (2 * ranks + 1, 2 * ranks + 2)
    words = _Words(last, inner, tails.astype(np.min_scalar_type(ngrams.total)))
    candidates = _tuple_rows(ngrams.keys, shard, terms, words, space.budget.batch_entries)
    if "known_ids" in shard.arrays.contents:
        candidates = map(partial(with_ids, known_ids=shard.arrays.numbers("known_ids")), candidates)
    return write_segments(space, candidates, 2 * space.budget.task_bytes)


def _tuple_rows(
    keys: TupleKeys, shard: Shard, terms: LocalTerms, words: _Words, batch_rows: int
) -> Iterator[pa.RecordBatch]:
    """A row for each term, and a further one for each term that is the head of longer ones."""
    totals, dfs, head_counts = map(shard.arrays.numbers, ("totals", "dfs", "heads"))
    first = 0
    for matrix in (np.arange(len(terms.words))[:, None], *terms.ngrams):
        for batch in np.split(matrix, range(batch_rows, len(matrix), batch_rows)):
            rows, tail = slice(first, first + len(batch)), batch[:, -1].astype(np.intp)
            inner, tails = [words.inner.take(column) for column in batch.T[:-1]], words.tails.take(tail)
            tuples = keys.encode([*inner, words.last.take(tail)])
            columns = {"count": totals[rows], "df": dfs[rows], "tail": tails}
            yield candidate_rows(shard.address, tuples, first, **columns, is_head=np.zeros(len(tail), "u1"))
            heads = np.flatnonzero(head_counts[rows])
            tuples = keys.encode([words.inner[column] for column in batch[heads].T])
            columns = {"count": head_counts[rows][heads], "df": dfs[rows][heads], "tail": tails[heads]}
            yield candidate_rows(shard.address, tuples, **columns, is_head=np.ones(len(heads), "u1"))
            first += len(batch)
