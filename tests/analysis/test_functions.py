import re
import sys

import pytest
import rjieba

from seq2sparse.analysis.tokenizers.segmenters import chinese_words
from seq2sparse.errors import OptionError, Seq2SparseError
from seq2sparse.options.tokens import AnalyzerSpec
from tests.analysis.plain import analyzed, spec_of

USER_MODULE = r"""
import sys

LIMIT = 3
def commas(text): return text.split(",")
def lazy(text): yield from text.split()
def raises(text): return [text] if text == "good" else int("two\nlines")
def raises_late(text):
    yield text
    assert text == "good"
def exits(text): return [] if text == "good" else sys.exit(0)
def no_result(text): return [] if text == "good" else None
def one_string(text): return [] if text == "good" else text
def numbers(text): return [] if text == "good" else ["a", 7]
def surrogates(text): return [] if text == "good" else ["\ud800"]
"""


@pytest.fixture
def user_module(tmp_path, monkeypatch):
    (tmp_path / "my_words.py").write_text(USER_MODULE)
    (tmp_path / "broken_words.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("my_words", None)


def test_a_users_tokens_are_kept_as_they_are(user_module):
    texts = ["The,New York,,The", "", "a\0,a"]
    assert analyzed("my_words:commas", texts) == [["The", "New York", "The"], [], ["a\0", "a"]]


def test_a_users_tokens_take_stop_words_and_stemming(user_module):
    spec = spec_of("my_words:lazy", stop_words=["the"], stem="english")
    assert analyzed(spec, ["The cats " * 70_000, "dogs"]) == [["cat"] * 70_000, ["dog"]]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("raises", "ValueError: invalid literal"),
        ("raises_late", "AssertionError"),
        ("exits", "SystemExit"),
        ("no_result", "returned NoneType"),
        ("one_string", "returned str"),
        ("numbers", "token 7"),
        ("surrogates", "surrogates not allowed"),
    ],
)
def test_a_failure_names_the_document(user_module, function, cause):
    with pytest.raises(Seq2SparseError, match=rf"\A.*my_words:{function} .* '/1': .*{cause}.*\Z"):
        analyzed(f"my_words:{function}", ["good", "bad"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent_words:f", "No module named 'absent_words'"),
        ("broken_words:f", "ZeroDivisionError"),
        ("my_words:absent", "no attribute 'absent'"),
        ("my_words:LIMIT", "not a function"),
        ("my_words:", "not a function"),
        ("./my_words.py:commas", "give module:function"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_refused(user_module, name, cause):
    with pytest.raises(OptionError, match=re.escape(cause)):
        spec_of(name)


@pytest.mark.parametrize(
    ("name", "pattern", "terms"),
    [
        ("standard", r"[#\w]+", ["#cats", "e", "mail"]),
        ("whitespace", r"[#\w]+", ["The", "#Cats", "e", "mail"]),
        ("english", r"\w+(-\w+)?", ["cat", "e-mail"]),
        ("simple", r"[A-Z]*", ["t", "c"]),
    ],
)
def test_a_pattern_replaces_only_the_tokenizer(name, pattern, terms):
    assert analyzed(AnalyzerSpec(name, token_pattern=pattern), ["The #Cats e-mail"]) == [terms]


def test_chinese_gives_words_without_punctuation():
    texts = ["我来到北京清华大学。 The Python，２！"]
    assert analyzed("chinese", texts) == [["我", "来到", "北京", "清华大学", "python", "２"]]


def test_a_long_chinese_text_is_cut_between_words():
    text = "我来到北京清华大学，他说 3.5 很好。" * 3000
    assert list(chinese_words(text)) == rjieba.cut(text)
