"""Patterns on the array path against Python's re, and `-a sklearn` against scikit-learn."""

import random
import re
import sys

import pytest
from sklearn.feature_extraction.text import CountVectorizer

from seq2sparse.analysis.tokenizers.patterns import class_tokenizer
from seq2sparse.options.tokens import AnalyzerSpec
from tests.analysis.plain import analyzed

ON_ARRAYS = [
    *(r"[a-z]{2,}", r"[#\w]+", r"\w\w+", r"(?u)\b\w\w+\b", r"\S+", r"\d{3,}", r"[^\W\d_]+", r"[a\]-]+"),
    *(r"\b[a-z]{2,}\b", r"\b\w{2,4}\b", r"\b[^\W\d]+\b", r"(?a)\b\w+\b", r"(?i)[a-z]+", r"[a-z][a-z]{2,}"),
]
ON_RE = [r"[^,]+", r"[a-z]{2,3}", r"\b[#\w]+\b", r"\w+?", r"\w*", r"[a-z]\w+", r"\w+\b-", r"[^]]+", r"\w{0,}"]
CHARACTERS = "abzAZ19_#-], \n\t\x1c\xa0\0éÉİΣςſK™ﬁ٣²\u0301\u0345中𐐀😀"


def random_texts(seed, count=300):
    rng = random.Random(seed)
    return ["".join(rng.choices(rng.sample(CHARACTERS, 5), k=rng.randrange(14))) for _ in range(count)]


@pytest.mark.parametrize("pattern", ON_ARRAYS + ON_RE)
def test_tokens_are_the_matches(pattern):
    assert (class_tokenizer(pattern) is not None) == (pattern in ON_ARRAYS)
    texts = [*random_texts(pattern), "x " + "aé" * 3000 + " b" + "z" * 9000]
    expected = [list(filter(None, re.findall(pattern, text))) for text in texts]
    spec = AnalyzerSpec("whitespace", token_pattern=pattern)
    assert analyzed(spec, texts, window_bytes=500) == expected
    assert analyzed(spec, texts[:50]) == expected[:50]


def test_sklearn_on_every_character():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]
    texts = ["a" + " a".join(characters[start : start + 9999]) for start in range(0, len(characters), 9999)]
    assert analyzed("sklearn", texts) == list(map(CountVectorizer().build_analyzer(), texts))


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("accents", [None, "unicode"])
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({}, {}),
        ({"token_pattern": "[a-z]+"}, {"token_pattern": "[a-z]+"}),
        ({"token_pattern": "[a-z]."}, {"token_pattern": "[a-z]."}),
        ({"stop_words": ["aa", "zz"]}, {"stop_words": ("aa", "zz")}),
        ({"analyzer": "char_wb", "ngram_range": (3, 5)}, {"char_ngrams": "3-5"}),
        ({"analyzer": "char_wb", "ngram_range": (1, 2)}, {"char_ngrams": "1-2"}),
        ({"analyzer": "char_wb", "ngram_range": (6, 9)}, {"char_ngrams": "6-9"}),
    ],
)
def test_sklearn_with_its_options(lowercase, accents, theirs, ours):
    texts = [*random_texts(1), "AA aa ZZ ΟΔΟΣ ΟΔΟΣ.Α"]
    analyzer = CountVectorizer(lowercase=lowercase, strip_accents=accents, **theirs).build_analyzer()
    spec = AnalyzerSpec("sklearn", keep_case=not lowercase, strip_accents=bool(accents), **ours)
    assert analyzed(spec, texts) == analyzed(spec, texts, window_bytes=500) == list(map(analyzer, texts))


def test_character_ngrams_are_cut_from_the_analyzers_terms():
    spec = AnalyzerSpec(char_ngrams="3-4")
    assert analyzed(spec, ["The Ox!", "", "the"]) == [[" ox", "ox ", " ox "], [], []]
    assert analyzed(spec, ["the"]) == [[]]
