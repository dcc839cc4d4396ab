"""The table of languages. The command line imports this, so it loads no arrays.

A language's Snowball stemmer and its list in `stop_lists.py`, where it has them, go by the same name.
"""

from typing import NamedTuple


class Language(NamedTuple):
    clitics: str | None = None
    """A pattern for what is joined to a word by an apostrophe, and is taken off."""
    segmenter_module: str | None = None
    """For a script without spaces. The extra that brings it is named after the language."""


def _elision(articles: str) -> str:
    return f"^(?:{articles.replace(' ', '|')})['’]"


_WITHOUT_RULES = """arabic armenian basque czech danish dutch esperanto estonian finnish german greek hindi
hungarian indonesian lithuanian nepali norwegian persian polish portuguese romanian russian serbian sesotho
spanish swedish tamil yiddish"""

LANGUAGES = dict.fromkeys(_WITHOUT_RULES.split(), Language()) | {
    "catalan": Language(_elision("d l m n s t")),
    "chinese": Language(segmenter_module="rjieba"),
    "english": Language("['’]s$"),
    "french": Language(_elision("c d j l m n qu s t jusqu lorsqu puisqu quoiqu")),
    "irish": Language(_elision("b d m")),
    "italian": Language(
        _elision("agl all c coll d dagl dall degl dell gl l m negl nell pell quell quest s sugl sull t un v")
    ),
    "japanese": Language(segmenter_module="sudachidict_small"),
    "thai": Language(segmenter_module="icu4py"),
    "turkish": Language("['’].*"),
}
