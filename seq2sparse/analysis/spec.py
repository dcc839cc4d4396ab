"""Which analyzer to run, as checked, plain data. The command line imports this, so it loads no arrays."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec

from seq2sparse.analysis.unicode_tables import unicode_tables
from seq2sparse.analysis.user_function import load_function
from seq2sparse.errors import OptionError, missing_extra

ANALYZER_NAMES = ("standard", "whitespace", "simple", "stop", "english", "cjk", "chinese")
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


@dataclass(frozen=True)
class AnalyzerSpec:
    """Making one checks nothing and imports nothing: `analyzer_spec` does that."""

    # One of ANALYZER_NAMES, or "module:function".
    name: str = "standard"
    # Sorted, in lower case. None is the analyzer's own list.
    stop_words: tuple[str, ...] | None = None
    stem: str | None = None
    token_pattern: str | None = None

    @property
    def is_user_function(self) -> bool:
        return ":" in self.name


def analyzer_spec(
    name: str, *, stop_words: Iterable[str] | None, stem: str | None, token_pattern: str | None
) -> AnalyzerSpec:
    """Checks the options as the user gave them. It imports the user's function, if `name` is one."""
    if isinstance(stop_words, str):
        raise OptionError(f"stop_words is the one string {stop_words!r:.60}: give a list of words")
    spec = AnalyzerSpec(
        name if ":" in name else _short_name(name),
        None if stop_words is None else tuple(sorted(set(_lower_case(stop_words)))),
        None if stem is None else stem.lower(),
        token_pattern,
    )
    if any(re.search("[\ud800-\udfff]", word) for word in spec.stop_words or ()):
        raise OptionError("--stopWords holds a word that is not valid Unicode: remove it")
    if spec.stem is not None:
        _check_stem(spec.stem, spec)
    if spec.token_pattern is not None:
        _check_pattern(spec.token_pattern, spec)
    if spec.name == "chinese" and find_spec("rjieba") is None:
        raise missing_extra("--analyzerName chinese", "chinese")
    if spec.is_user_function:
        load_function(spec.name)
    return spec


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
