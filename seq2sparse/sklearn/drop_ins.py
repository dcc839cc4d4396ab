"""scikit-learn's vectorizers, with the loop that counts each document's terms replaced by our arrays.

All else is inherited: parameters, checks, pruning and weights. The methods replaced are private to
scikit-learn, so pyproject.toml bounds its version, and the tests run its own tests on these classes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from copy import copy
from dataclasses import replace
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction import text

from seq2sparse.analysis.analyzer import analyze
from seq2sparse.analysis.filters import stop_filter
from seq2sparse.analysis.tokenizers.characters import from_utf8
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.api.counting import CountedBatch, Matrix, count, count_known, in_threads, stack
from seq2sparse.api.texts import text_batches
from seq2sparse.arrays.basics import Ints, to_arrow, to_numpy
from seq2sparse.arrays.sorting import byte_order
from seq2sparse.limits import MAX_NGRAM_SIZE
from seq2sparse.options.tokens import AnalyzerSpec

_TOKEN_PATTERN = r"(?u)\b\w\w+\b"
_SURROGATE = re.compile("[\ud800-\udfff]")
# To transform fewer than this, scikit-learn's loop is done before our arrays are set up.
_FEW_DOCUMENTS = 10
# A subclass that replaces one of these has an analysis of its own.
_ANALYSIS = ("build_analyzer", "build_preprocessor", "build_tokenizer", "_word_ngrams", "_char_wb_ngrams")


class CountVectorizer(text.CountVectorizer):  # type: ignore[misc]
    __doc__ = text.CountVectorizer.__doc__

    def _count_vocab(self, raw_documents: Iterable[Any], fixed_vocab: bool) -> tuple[dict[str, int], Matrix]:
        is_few = fixed_vocab and isinstance(raw_documents, Sized) and len(raw_documents) < _FEW_DOCUMENTS
        spec = None if is_few else self._analyzer_spec()
        if not spec:
            return super()._count_vocab(raw_documents, fixed_vocab)  # type: ignore[no-any-return]

        documents: Iterable[str] = self._texts(raw_documents)
        if spec.char_ngrams or spec.token_pattern:
            # Half of a surrogate pair could be part of such a term, and Arrow cannot hold one.
            documents = list(documents)
            if any(map(_has_surrogate, documents)):
                return self._count_in_python(documents, fixed_vocab)

        tokenize, batches = self._tokenizer(spec), text_batches(documents)
        shortest, longest = (1, 1) if spec.char_ngrams else map(int, self.ngram_range)
        if fixed_vocab:
            vocabulary = self.vocabulary_
            blocks = in_threads(
                lambda texts: count_known(tokenize(texts), shortest, longest, vocabulary), batches
            )
        else:
            counted = in_threads(lambda texts: count(tokenize(texts), shortest, longest), batches)
            if not any(len(batch.terms) for batch in counted):
                super()._count_vocab([], fixed_vocab)  # Raises the error for an empty vocabulary.
            terms, columns = _merge_terms(counted)
            vocabulary = dict(zip(terms, range(len(terms)), strict=True))
            blocks = in_threads(lambda pair: pair[0].in_columns(pair[1]), zip(counted, columns, strict=True))
        # With dtype=None, scikit-learn's counts stay C ints.
        return vocabulary, stack(blocks, len(vocabulary), np.intc if self.dtype is None else self.dtype)

    def _count_in_python(self, texts: Iterable[str], fixed_vocab: bool) -> tuple[dict[str, int], Matrix]:
        """scikit-learn's loop, without the steps that `_texts` has taken: a file cannot be read twice."""
        rest = copy(self)
        rest.decode, rest.preprocessor = str, str if self._preprocesses_in_python() else None
        return text.CountVectorizer._count_vocab(rest, texts, fixed_vocab)  # type: ignore[no-any-return]

    def _analyzer_spec(self) -> AnalyzerSpec | None:
        """Our analyzer for these parameters, or None if only scikit-learn's code will do."""
        if self.analyzer not in ("word", "char_wb") or any(map(self._replaces, _ANALYSIS)):
            return None
        self.build_analyzer()  # For its warnings and errors.
        shortest, longest = self.ngram_range
        are_whole = isinstance(shortest, Integral) and isinstance(longest, Integral)
        if not (are_whole and 1 <= shortest <= longest <= MAX_NGRAM_SIZE):
            return None
        spec = AnalyzerSpec("sklearn", keep_case=True)
        if not self._preprocesses_in_python():
            spec = replace(spec, keep_case=not self.lowercase, strip_accents=bool(self.strip_accents))
        if self.analyzer == "char_wb":
            return replace(spec, char_ngrams=f"{shortest:d}-{longest:d}")
        if self.tokenizer:
            return None
        if self.token_pattern == _TOKEN_PATTERN:
            return spec
        return replace(spec, token_pattern=self.token_pattern) if _is_plain(self.token_pattern) else None

    def _replaces(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(text.CountVectorizer, method)

    def _preprocesses_in_python(self) -> bool:
        return bool(self.preprocessor) or self.strip_accents not in (None, "unicode")

    def _tokenizer(self, spec: AnalyzerSpec) -> Callable[[pa.StringArray], Tokens]:
        # These are not given to the analyzer, which would put them in lower case as it does the text.
        given = () if spec.char_ngrams else self.get_stop_words() or ()
        stop_words = [word.encode() for word in given if isinstance(word, str) and not _has_surrogate(word)]
        drop_stop_words = stop_filter(from_utf8(stop_words))

        def tokenize(texts: pa.StringArray) -> Tokens:
            tokens = analyze(spec, texts, texts)
            return tokens.as_terms(drop_stop_words(tokens.vocabulary)) if stop_words else tokens

        return tokenize

    def _texts(self, raw_documents: Iterable[Any]) -> Iterator[str]:
        preprocess = self.build_preprocessor() if self._preprocesses_in_python() else lambda same: same
        for document in map(self.decode, raw_documents):
            if not isinstance(prepared := preprocess(document), str):
                self.build_analyzer()(document)  # Fails with scikit-learn's own error.
            yield prepared

    def _limit_features(
        self, matrix: Matrix, vocabulary: dict[str, int], high: Any = None, low: Any = None, limit: Any = None
    ) -> Any:
        """Spares a Python loop over the terms where no limit can remove one."""
        if limit is None and low is not None and high is not None and low <= 1 and high >= matrix.shape[0]:
            return matrix
        return super()._limit_features(matrix, vocabulary, high, low, limit)

    def _sort_features(self, matrix: Matrix, vocabulary: dict[str, int]) -> Any:
        """Spares another where the terms are in order already. Ids rise in the order of the dict."""
        terms, ids = list(vocabulary), list(range(len(vocabulary)))
        if terms != sorted(terms) or list(vocabulary.values()) != ids:
            return super()._sort_features(matrix, vocabulary)
        if ids and not isinstance(vocabulary[terms[0]], int):  # Pruning leaves NumPy's integers.
            vocabulary.update(zip(terms, ids, strict=True))
        return matrix


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):  # type: ignore[misc]
    __doc__ = text.TfidfVectorizer.__doc__


def _has_surrogate(string: str) -> bool:
    return not string.isascii() and bool(_SURROGATE.search(string))


def _is_plain(pattern: str) -> bool:
    """Whether each token is a whole match, and none is empty. `re` has no public way to tell the latter."""
    return not re.compile(pattern).groups and import_module("re._parser").parse(pattern).getwidth()[0] > 0


def _merge_terms(counted: list[CountedBatch]) -> tuple[list[str], list[Ints]]:
    """All the terms in order, and for each batch the places of its own among them."""
    encoded = pa.chunked_array([batch.terms for batch in counted]).dictionary_encode()
    terms = encoded.chunk(0).dictionary
    # The order of UTF-8's bytes is that of Python's strings.
    order = byte_order(terms)
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    columns = places.take(np.concatenate([to_numpy(chunk.indices) for chunk in encoded.chunks]))
    ends = np.cumsum([len(batch.terms) for batch in counted])
    return terms.take(to_arrow(order)).to_pylist(), np.split(columns, ends[:-1])
