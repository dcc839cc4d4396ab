"""Checks that the options of an analyzer work together. It loads no arrays, so a refusal comes quickly."""

import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec

from seq2sparse.analysis.unicode_tables import unicode_tables
from seq2sparse.analysis.user_function import load_function
from seq2sparse.errors import OptionError, StorageError, missing_extra
from seq2sparse.options.keywords import Keywords
from seq2sparse.options.tokens import ANALYZER_NAMES, AnalyzerSpec

# A class is known by its last name, since Lucene moved classes between packages.
_LUCENE_CLASSES = {
    "standardanalyzer": "standard",
    "defaultanalyzer": "standard",
    "whitespaceanalyzer": "whitespace",
    "simpleanalyzer": "simple",
    "stopanalyzer": "stop",
    "englishanalyzer": "english",
    "cjkanalyzer": "cjk",
}
_CHINESE_CLASSES = ("smartchineseanalyzer", "ikanalyzer", "mmseganalyzer")
_COMMENT = re.compile(r"(^|\s)#.*")


def choose_analyzer(keywords: Keywords, default: AnalyzerSpec) -> AnalyzerSpec:
    """`default` as the keywords change it. It imports the user's function, if they name one."""
    if default.is_user_function and keywords.given.get("analyzer") != default.name:
        raise OptionError(
            f"the model was made with the function {default.name}, and a model never runs code by "
            f"itself: if you trust that function, give -a {default.name}"
        )
    words = keywords.given.get("stop_words", default.stop_words)
    if isinstance(words, str | os.PathLike):
        words = () if words == "none" else _read_stop_words(keywords, os.fsdecode(words))
    spec = keywords.take(default, stop_words=words)
    spec = replace(
        spec,
        name=spec.name if spec.is_user_function else _short_name(spec.name),
        stop_words=spec.stop_words and tuple(sorted(set(_lower_case(spec.stop_words)))),
        stem=spec.stem and spec.stem.lower(),
    )
    if spec.stem is not None:
        _check_stem(spec.stem, spec)
    if spec.token_pattern is not None:
        _check_pattern(spec.token_pattern, spec)
    if spec.name == "chinese" and find_spec("rjieba") is None:
        raise missing_extra("--analyzerName chinese", "chinese")
    if spec.is_user_function:
        load_function(spec.name)
    return spec


def _read_stop_words(keywords: Keywords, path: str) -> list[str]:
    file = keywords.resolver.locate_input(path)
    try:
        return parse_stop_words(file.read_bytes(), str(file))
    except StorageError as error:
        raise OptionError(f"--stopWords needs a file of words, or none: {error}") from None


def parse_stop_words(data: bytes, name: str) -> list[str]:
    """The words of the stop word file `name`, in lower case.

    A `#` begins a comment at the start of a line or after a space, so `c#` is a word.
    """
    import webencodings

    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise OptionError(
            f"--stopWords {name}: byte {error.start} is not valid {error.encoding}; save the file as UTF-8"
        ) from None
    if "\0" in text:
        raise OptionError(f"--stopWords {name} holds NUL bytes; save the file as plain text in UTF-8")
    words = []
    for number, line in enumerate(text.splitlines(), 1):
        found = _COMMENT.sub("", line).split()
        if len(found) > 1:
            raise OptionError(
                f"--stopWords {name}, line {number}: {line[:60]!r} is more than one word; "
                "give one word a line, and begin a comment with #"
            )
        words += found
    return _lower_case(words)


def _lower_case(words: Iterable[str]) -> list[str]:
    """As analyzers do it, which is not `str.lower`."""
    table = {upper: chr(lower) for upper, lower in unicode_tables()["lower_case"]}
    return [word.translate(table) for word in words]


def _short_name(name: str) -> str:
    if name.lower() in ANALYZER_NAMES:
        return name.lower()
    class_name = name.rpartition(".")[2].lower()
    if class_name in _LUCENE_CLASSES:
        return _LUCENE_CLASSES[class_name]
    if class_name in _CHINESE_CLASSES:
        raise OptionError(
            f"--analyzerName {name!r} needs Java: use -a chinese, which also segments words but finds "
            "somewhat different ones"
        )
    raise OptionError(
        f"--analyzerName {name!r} is not known: choose one of {', '.join(ANALYZER_NAMES)}, "
        "or give your own Python function as package.module:function"
    )


def _check_stem(language: str, spec: AnalyzerSpec) -> None:
    import Stemmer

    if language not in Stemmer.algorithms():
        raise OptionError(
            f"--stem {language!r} is not known: choose one of {', '.join(Stemmer.algorithms())}"
        )
    if spec.name == "english":
        raise OptionError(
            f"--stem {language} would stem twice, since -a english has Porter's stemmer: "
            "leave out --stem, or use -a standard"
        )


def _check_pattern(pattern: str, spec: AnalyzerSpec) -> None:
    if spec.is_user_function or spec.name in ("cjk", "chinese"):
        raise OptionError(f"--tokenPattern and -a {spec.name} both say how to split text: give one of them")
    if not pattern:
        raise OptionError(r"--tokenPattern is empty: give what a token looks like, such as '\w+'")
    try:
        # Python only warns of Java's [a&&b] and POSIX's [[:alpha:]], and then reads them as something else.
        with warnings.catch_warnings(action="error", category=FutureWarning):
            re.compile(pattern)
    except (re.error, FutureWarning, OverflowError, RecursionError) as error:
        raise OptionError(
            f"--tokenPattern {pattern!r}: {error}; use the syntax of Python's re module, "
            r"where a letter is [^\W\d_]"
        ) from None
