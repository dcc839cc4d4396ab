"""Tokenizers for the scripts that put no spaces between words. Each library's wheel holds its dictionary."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

from seq2sparse.analysis.tokenizers.functions import TextFunction

# No word crosses white space or these marks, so a long text can be cut before them.
_PASSAGE = re.compile(r".{1,10000}[^\s。，、；！？]*", re.DOTALL)
# Sudachi refuses more than 48 KiB, also where that is the size only once it has expanded ligatures.
_SHORT_PASSAGE = re.compile(r".{1,1000}[^\s。，、；！？]{0,900}", re.DOTALL)


def chinese_words(text: str) -> Iterable[str]:
    import rjieba

    return chain.from_iterable(rjieba.cut(passage[0]) for passage in _PASSAGE.finditer(text))


def japanese_words(text: str) -> Iterable[str]:
    """In their dictionary forms, which takes the place of a stemmer: 食べました gives 食べる, ます and た."""
    # A tokenizer is cheap to make, and cannot be shared between threads.
    tokenize = _japanese_dictionary().tokenizer().tokenize
    words = chain.from_iterable(tokenize(passage[0]) for passage in _SHORT_PASSAGE.finditer(text))
    # The dictionary would change the case of words in Latin letters.
    return (word.surface() if word.surface().isascii() else word.dictionary_form() for word in words)


def thai_words(text: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    # NFKC splits the vowel ำ in two, which ICU's dictionary does not know.
    passages = (passage[0].replace("\u0e4d\u0e32", "\u0e33") for passage in _PASSAGE.finditer(text))
    return chain.from_iterable(WordBreaker(passage, "th") for passage in passages)


@cache
def _japanese_dictionary() -> Any:
    from sudachipy import Dictionary

    return Dictionary(dict="small")


SEGMENTERS: dict[str, TextFunction] = {
    "chinese": chinese_words,
    "japanese": japanese_words,
    "thai": thai_words,
}
