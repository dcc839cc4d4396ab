"""The table of analyzers, and `analyze`, which tokenizes and then filters each distinct token once."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from seq2sparse.analysis import filters
from seq2sparse.analysis.filters import Filter
from seq2sparse.analysis.porter import porter_stems
from seq2sparse.analysis.tokenizers import cjk
from seq2sparse.analysis.tokenizers.functions import (
    TextFunction,
    call_on_each,
    chinese_words,
    pattern_function,
)
from seq2sparse.analysis.tokenizers.simple import letter_spans, whitespace_spans
from seq2sparse.analysis.tokenizers.standard import standard_spans
from seq2sparse.analysis.tokenizers.windows import WindowTokenizer
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.analysis.user_function import load_function
from seq2sparse.arrays.basics import batches, binary_parts
from seq2sparse.options.tokens import AnalyzerSpec

ENGLISH_STOP_WORDS = frozenset(
    {
        *("a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it"),
        *("no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these"),
        *("they", "this", "to", "was", "will", "with"),
    }
)
CJK_STOP_WORDS = ENGLISH_STOP_WORDS - {"an"} | {"s", "t", "www"}

# Text is worked on in pieces of this size, which fit the CPU's cache.
WINDOW_BYTES = 1 << 19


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


def analyze(
    spec: AnalyzerSpec, texts: pa.StringArray, keys: pa.StringArray, window_bytes: int = WINDOW_BYTES
) -> Tokens:
    """The terms of each text, numbered in byte order. `keys` names a text if a Python tokenizer fails."""
    analyzer = Analyzer(load_function(spec.name)) if spec.is_user_function else ANALYZERS[spec.name]
    tokenizer = analyzer.tokenizer if spec.token_pattern is None else pattern_function(spec.token_pattern)
    if isinstance(tokenizer, WindowTokenizer):
        tokens = tokenizer(texts, window_bytes, fold_ascii=filters.lower_case in analyzer.normalizers)
    else:
        tokens = call_on_each(tokenizer, spec.name, texts, keys, window_bytes)
    term_filters, terms = list(_filters(analyzer, spec)), [tokens.vocabulary[:0]]
    for first, stop in batches(binary_parts(tokens.vocabulary)[0], window_bytes // 2):
        terms.append(tokens.vocabulary[first:stop])
        for term_filter in term_filters:
            terms[-1] = term_filter(terms[-1])
    return tokens.as_terms(pa.concat_arrays(terms), window_bytes // 8)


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
