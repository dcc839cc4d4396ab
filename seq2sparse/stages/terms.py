"""A shard's own terms, numbered from 0: its words in byte order, then its n-grams, size by size."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays import Ints, join_strings, offsets_of, run_starts, to_arrow
from seq2sparse.spill.bundles import Bundle
from seq2sparse.spill.order import integer_order


@dataclass(frozen=True)
class LocalTerms:
    words: pa.StringArray
    ngrams: list[Ints]
    """For each size from 2, a matrix with the words of one n-gram in each row."""

    def __len__(self) -> int:
        return len(self.words) + sum(map(len, self.ngrams))

    def spell(self, terms: Ints) -> pa.StringArray:
        """The text of the given terms, which are in rising order."""
        firsts = offsets_of(np.array([len(self.words), *map(len, self.ngrams)]))
        words, *by_size = np.split(terms, terms.searchsorted(firsts[1:-1]))
        texts = [self.words.take(to_arrow(words))]
        for ngrams, chosen, first in zip(self.ngrams, by_size, firsts[1:-1], strict=True):
            columns = ngrams.take(chosen - first, axis=0).T
            texts.append(join_strings([self.words.take(to_arrow(column)) for column in columns], " "))
        return pa.concat_arrays(texts)

    def arrays(self) -> dict[str, Ints | pa.StringArray]:
        return {"words": self.words} | {f"{ngrams.shape[1]}-grams": ngrams for ngrams in self.ngrams}

    @classmethod
    def load(cls, bundle: Bundle, max_ngram_size: int) -> Self:
        sizes = range(2, max_ngram_size + 1)
        return cls(bundle.strings("words"), [bundle.numbers(f"{n}-grams").reshape(-1, n) for n in sizes])


@dataclass(frozen=True)
class Occurrences:
    terms: LocalTerms
    by_size: list[tuple[Ints, Ints]]
    """For each size from 1: the term at each place in the text, and the offsets of the records."""
    heads: Ints
    """For each term, how many n-grams begin with it and have one word more."""
    tails: Ints
    """For each word, how many n-grams end with it."""


def find_terms(tokens: Tokens, max_ngram_size: int) -> Occurrences:
    """Finds each size of n-gram as pairs: an n-gram one word shorter, and the word after it.

    A pair of local ids always fits in 64 bits, whatever the size of the n-gram or the vocabulary.
    """
    word_count = len(tokens.vocabulary)
    by_size: list[tuple[Ints, Ints]] = [(tokens.ids, tokens.offsets)]
    matrices: list[Ints] = [np.arange(word_count, dtype=np.int32)[:, None]]
    heads, tails, first_term = [], np.zeros(word_count, np.int64), 0
    for size in range(2, max_ngram_size + 1):
        shorter, offsets = by_size[-1]
        head = _without(shorter, offsets[1:][np.diff(offsets) > 0] - 1) - np.int32(first_term)
        tail = _without_first(tokens, size - 1)
        heads.append(np.bincount(head, minlength=len(matrices[-1])))
        tails += np.bincount(tail, minlength=word_count)
        first_term += len(matrices[-1])
        terms, examples = _number(head.astype(np.int64) * word_count + tail, first_term)
        matrices.append(np.column_stack([matrices[-1].take(head[examples], axis=0), tail[examples]]))
        by_size.append((terms, offsets_of(np.maximum(np.diff(offsets) - 1, 0))))
    heads.append(np.zeros(len(matrices[-1]), np.int64))
    return Occurrences(LocalTerms(tokens.vocabulary, matrices[1:]), by_size, np.concatenate(heads), tails)


def _without(values: Ints, places: Ints) -> Ints:
    kept = np.ones(len(values), np.bool_)
    kept[places] = False
    return values[kept]


def _without_first(tokens: Tokens, count: int) -> Ints:
    """The tokens, less the first `count` of each record."""
    places = tokens.offsets[:-1, None] + np.arange(count)
    return _without(tokens.ids, places[places < tokens.offsets[1:, None]])


def _number(keys: Ints, first: int) -> tuple[Ints, Ints]:
    """Numbers the distinct keys in order, from `first`. Gives each key's number, and each number's place."""
    order = integer_order(keys)
    starts = run_starts(keys.take(order))
    numbers = np.empty(len(keys), np.int32)
    numbers[order] = np.cumsum(starts, dtype=np.int32) + np.int32(first - 1)
    return numbers, order[starts]
