"""Filters, which map an array of distinct tokens to as many terms. An empty term is a removed token."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.analysis.tokenizers import word_break as wb
from seq2sparse.analysis.tokenizers.characters import (
    from_code_points,
    from_utf8,
    map_code_points,
    to_code_points,
)
from seq2sparse.analysis.tokenizers.simple import letters
from seq2sparse.arrays.basics import offsets_of, to_arrow

Filter: TypeAlias = Callable[[pa.StringArray], pa.StringArray]

_REMOVED = from_utf8([b""])[0]


def lower_case(terms: pa.StringArray) -> pa.StringArray:
    """One code point for one, as in Java. `str.lower` differs on İ and on a final Σ."""
    return _where(pc.invert(pc.string_is_ascii(terms)), _lower_code_points, pc.ascii_lower(terms))


def drop_possessive(terms: pa.StringArray) -> pa.StringArray:
    """Lucene's EnglishPossessiveFilter, on terms in lower case."""
    return _where(
        pc.ends_with(terms, "s"), lambda some: pc.replace_substring_regex(some, "['’＇]s$", ""), terms
    )


def drop_punctuation(terms: pa.StringArray) -> pa.StringArray:
    """Removes the terms that have neither a letter nor a digit."""
    offsets, codes = to_code_points(terms)
    is_digit = wb.word_break_classes().by_code_point[codes] == wb.DIGIT
    counts = np.diff(offsets_of(letters().by_code_point[codes] | is_digit)[offsets])
    return pc.if_else(to_arrow(counts).cast(pa.bool_()), terms, _REMOVED)


def stop_filter(words: Iterable[str], fold: Filter = lambda terms: terms) -> Filter:
    """Removes the terms that equal one of the words, once `fold` has been applied to both."""
    stop_words = fold(from_utf8([word.encode() for word in words]))
    return lambda terms: pc.if_else(pc.is_in(fold(terms), value_set=stop_words), _REMOVED, terms)


def fold_case(terms: pa.StringArray) -> pa.StringArray:
    """A form in which a word is the same in any case."""
    return pc.replace_substring(lower_case(terms), "ς", "σ")


def snowball_filter(language: str) -> Filter:
    import Stemmer

    # No cache, since no term comes twice.
    stemmer = Stemmer.Stemmer(language, 0)
    return lambda terms: from_utf8(stemmer.stemWords(terms.view(pa.binary()).to_pylist()))


def _lower_code_points(terms: pa.StringArray) -> pa.StringArray:
    offsets, codes = to_code_points(terms)
    return from_code_points(offsets, map_code_points("lower_case", codes))


def _where(chosen: pa.BooleanArray, change: Filter, terms: pa.StringArray) -> pa.StringArray:
    """Applies a costly filter only to the terms that it may change."""
    if not chosen.true_count:
        return terms
    return pc.replace_with_mask(terms, chosen, change(terms.filter(chosen)))
