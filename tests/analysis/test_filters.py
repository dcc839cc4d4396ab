import pytest

from seq2sparse.options.tokens import AnalyzerSpec
from tests.analysis.plain import analyzed


@pytest.mark.parametrize(
    ("spec", "text", "terms"),
    [
        (AnalyzerSpec(stop_words=()), "The apple", ["the", "apple"]),
        (AnalyzerSpec(stop_words=("APPLE",)), "The Apple pie", ["the", "pie"]),
        (AnalyzerSpec(stop_words=("ΟΔΟΣ", "İyi")), "οδος ΟΔΟΣ iyi x", ["x"]),
        (AnalyzerSpec(stop_words=("x",)), "x X", []),
        (AnalyzerSpec("whitespace", stop_words=("apple",)), "Apple apple Pie", ["Pie"]),
        (AnalyzerSpec("english", stop_words=("running",)), "Running's runs the", ["run", "the"]),
        (AnalyzerSpec("cjk", stop_words=("中国",)), "中国人 www", ["国人", "www"]),
    ],
)
def test_stop_words_replace_the_list_and_match_in_any_case(spec, text, terms):
    assert analyzed(spec, [text]) == [terms]


@pytest.mark.parametrize(
    ("spec", "text", "terms"),
    [
        (AnalyzerSpec(stem="german"), "Häuser Haus", ["haus", "haus"]),
        (AnalyzerSpec(stem="russian"), "Книги книга", ["книг", "книг"]),
        (AnalyzerSpec(stem="english", stop_words=("cats",)), "cats cat dogs", ["cat", "dog"]),
        (AnalyzerSpec(stem="porter"), "s cats", ["cat"]),
    ],
)
def test_stemming_comes_last(spec, text, terms):
    assert analyzed(spec, [text]) == [terms]
