"""The table of analyzers, and `analyze`, which runs one: tokenize, then filter each distinct token once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.analysis import cjk, filters
from seq2sparse.analysis.filters import Filter
from seq2sparse.analysis.functions import TextFunction, call_on_each, chinese_words, pattern_function
from seq2sparse.analysis.interning import Interner
from seq2sparse.analysis.porter import porter_stems
from seq2sparse.analysis.runs import letter_spans, whitespace_spans
from seq2sparse.analysis.spec import AnalyzerSpec
from seq2sparse.analysis.standard import standard_spans
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.analysis.user_function import load_function
from seq2sparse.analysis.windows import WindowTokenizer
from seq2sparse.arrays import batches, binary_parts, to_arrow

ENGLISH_STOP_WORDS = frozenset(
    {
        *("a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it"),
        *("no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these"),
        *("they", "this", "to", "was", "will", "with"),
    }
)
CJK_STOP_WORDS = ENGLISH_STOP_WORDS - {"an"} | {"s", "t", "www"}

_BATCH_BYTES = 1 << 18
_BATCH_IDS = 1 << 16


@dataclass(frozen=True)
class Analyzer:
    """The steps from text to terms, in order."""

    tokenizer: WindowTokenizer | TextFunction
    normalizers: tuple[Filter, ...] = ()
    stop_words: frozenset[str] = frozenset()
    stemmer: Filter | None = None


ANALYZERS = {
    "standard": Analyzer(WindowTokenizer(standard_spans), (filters.lower_case,), ENGLISH_STOP_WORDS),
    "whitespace": Analyzer(WindowTokenizer(whitespace_spans)),
    "simple": Analyzer(WindowTokenizer(letter_spans), (filters.lower_case,)),
    "stop": Analyzer(WindowTokenizer(letter_spans), (filters.lower_case,), ENGLISH_STOP_WORDS),
    "english": Analyzer(
        WindowTokenizer(standard_spans),
        (filters.lower_case, filters.drop_possessive),
        ENGLISH_STOP_WORDS,
        porter_stems,
    ),
    "cjk": Analyzer(
        WindowTokenizer(standard_spans, cjk.character_pairs),
        (cjk.usual_widths, filters.lower_case),
        CJK_STOP_WORDS,
    ),
    "chinese": Analyzer(chinese_words, (filters.drop_punctuation, filters.lower_case), ENGLISH_STOP_WORDS),
}


def analyze(spec: AnalyzerSpec, texts: pa.StringArray, keys: pa.StringArray) -> Tokens:
    """The terms of each text. `keys` only names a text on which a Python tokenizer fails."""
    analyzer = Analyzer(load_function(spec.name)) if spec.is_user_function else ANALYZERS[spec.name]
    tokenizer = analyzer.tokenizer if spec.token_pattern is None else pattern_function(spec.token_pattern)
    term_filters = list(_filters(analyzer, spec))
    if isinstance(tokenizer, WindowTokenizer):
        tokens = tokenizer(texts)
        if not term_filters:
            return tokens
    else:
        tokens = call_on_each(tokenizer, spec.name, texts, keys)
    vocabulary, term_ids = _filter_vocabulary(tokens.vocabulary, term_filters)
    return Tokens(vocabulary, *_renumber(tokens, term_ids))


def _filters(analyzer: Analyzer, spec: AnalyzerSpec) -> Iterator[Filter]:
    yield from analyzer.normalizers
    if spec.stop_words:
        yield filters.stop_filter(spec.stop_words, filters.fold_case)
    elif spec.stop_words is None and analyzer.stop_words:
        yield filters.stop_filter(analyzer.stop_words)
    if analyzer.stemmer:
        yield analyzer.stemmer
    if spec.stem:
        yield filters.snowball_filter(spec.stem)


def _filter_vocabulary(
    vocabulary: pa.StringArray, term_filters: list[Filter]
) -> tuple[pa.StringArray, NDArray[np.int32]]:
    """The distinct terms, and for each token of the vocabulary its term's id, or -1 if it was removed."""
    interner = Interner()
    kept = np.zeros(len(vocabulary), np.bool_)
    for first, stop in batches(binary_parts(vocabulary)[0], _BATCH_BYTES):
        terms = vocabulary[first:stop]
        for term_filter in term_filters:
            terms = term_filter(terms)
        kept[first:stop] = np.diff(binary_parts(terms)[0]) > 0
        interner.add_strings(terms.take(to_arrow(np.flatnonzero(kept[first:stop]))))
    term_ids = np.full(len(vocabulary), -1, np.int32)
    terms, term_ids[kept] = interner.finish()
    return terms, term_ids


def _renumber(tokens: Tokens, term_ids: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The ids and offsets of the terms. To save memory, the ids are written over those of the tokens."""
    ids, count = tokens.ids, 0
    offsets = np.zeros_like(tokens.offsets)
    for start in range(0, len(ids), _BATCH_IDS):
        block = term_ids.take(ids[start : start + _BATCH_IDS])
        kept = np.flatnonzero(block >= 0)
        ending_here = slice(*tokens.offsets.searchsorted([start, start + len(block)], "right"))
        offsets[ending_here] = count + kept.searchsorted(tokens.offsets[ending_here] - start)
        ids[count : count + len(kept)] = block.take(kept)
        count += len(kept)
    return ids[:count], offsets
