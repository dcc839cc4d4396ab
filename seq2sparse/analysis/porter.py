"""Porter's stemmer as in his reference code and in Lucene, on all words at once.

It departs from the paper, and from Snowball's `porter`, in three ways: words of one or two UTF-16
units are left alone, "bli" becomes "ble", and "logi" becomes "log".
"""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from seq2sparse.analysis.tokenizers.characters import from_utf8, keep_code_points, to_code_points
from seq2sparse.arrays.basics import Bytes, Ints, Mask, offsets_of

_STEP_1A = {"sses": "ss", "ies": "i", "ss": "ss", "s": ""}
_STEP_2 = {
    "ational": "ate",
    "tional": "tion",
    "enci": "ence",
    "anci": "ance",
    "izer": "ize",
    "bli": "ble",
    "alli": "al",
    "entli": "ent",
    "eli": "e",
    "ousli": "ous",
    "ization": "ize",
    "ation": "ate",
    "ator": "ate",
    "alism": "al",
    "iveness": "ive",
    "fulness": "ful",
    "ousness": "ous",
    "aliti": "al",
    "iviti": "ive",
    "biliti": "ble",
    "logi": "log",
}
_STEP_3 = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_STEP_4 = dict.fromkeys(
    (
        *("al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou"),
        *("ism", "ate", "iti", "ous", "ive", "ize"),
    ),
    "",
)
_TAIL_BYTES = 8
_NOT_ASCII = 0x80
_MAX_UTF16_UNIT = 0xFFFF
# For fewer terms than this, the several hundred array calls cost more than their work.
_FEW_TERMS = 1000
# Snowball may give another stem for these: bli, logi, a double letter that it keeps, a Y, or beyond ASCII.
_UNLIKE_SNOWBALL = re.compile(
    rb"(?:(?<!a)bl|log)[iy](?:e?s|ed|ing)*$|([^a-bd-gil-pr-uz])\1(?:ed|ing)s?$|[Y\x80-\xff]"
)

# Whether a rule applies, given the words that have its suffix and where their stems end.
Condition: TypeAlias = Callable[[Ints, Ints], Mask]


def porter_stems(terms: pa.StringArray) -> pa.StringArray:
    return _stem_few(terms) if len(terms) < _FEW_TERMS else _stem_all(terms)


def _stem_few(terms: pa.StringArray) -> pa.StringArray:
    """Snowball stems nearly every word alike, and is much quicker on the words of one text."""
    import Stemmer

    words = terms.view(pa.binary()).to_pylist()
    if any(map(_UNLIKE_SNOWBALL.search, words)):
        return _stem_all(terms)
    stems = Stemmer.Stemmer("porter", 0).stemWords(words)
    return from_utf8([stem if len(word) > 2 else word for word, stem in zip(words, stems, strict=True)])


def _stem_all(terms: pa.StringArray) -> pa.StringArray:
    words = _Words(terms)
    words.replace(_STEP_1A, lambda rows, _: np.ones(len(rows), np.bool_))
    _step_1b(words)
    words.replace({"y": "i"}, words.has_vowel)
    for rules in (_STEP_2, _STEP_3):
        words.replace(rules, lambda rows, ends: words.measure(rows, ends) > 0)
    _step_4(words)
    _step_5(words)
    return words.to_strings()


def _step_1b(words: "_Words") -> None:
    """agreed → agree, hopping → hop, hoping → hope, rated → rate."""
    words.replace({"eed": "ee"}, lambda rows, ends: words.measure(rows, ends) > 0)
    rows = words.replace(
        {"ed": "", "ing": ""}, lambda rows, ends: words.has_vowel(rows, ends) & ~words.has_at(ends - 1, "eed")
    )
    ends = words.ends[rows]
    lost_e = np.logical_or.reduce([words.has_at(ends - 2, ending) for ending in ("at", "bl", "iz")])
    lost_e &= ends - words.starts[rows] >= 2
    words.append(rows[lost_e | (words.measure(rows, ends) == 1) & words.ends_cvc(rows, ends)], "e")
    words.ends[rows[words.ends_double_consonant(rows, ends) & ~words.is_one_of(ends - 1, "lsz")]] -= 1


def _step_4(words: "_Words") -> None:
    """adjustment → adjust, adoption → adopt, but not opinion."""
    words.replace(
        _STEP_4,
        lambda rows, ends: (
            (words.measure(rows, ends) > 1) & (words.is_one_of(ends - 1, "st") | ~words.has_at(ends, "ion"))
        ),
    )


def _step_5(words: "_Words") -> None:
    """probate → probat, but not rate; controll → control."""
    words.replace({"e": ""}, lambda rows, ends: words.measure(rows, ends) > words.ends_cvc(rows, ends))
    words.replace({"ll": "l"}, lambda rows, ends: words.measure(rows, ends + 1) > 1)


class _Words:
    """Words laid end to end and edited in place, which works because no step makes a word longer.

    Vowels and measures are found once: no replacement changes them for a stem that a later step tests.
    """

    def __init__(self, terms: pa.StringArray) -> None:
        self._offsets, self._codes = to_code_points(terms)
        self.starts, self.ends = self._offsets[:-1], self._offsets[1:].copy()
        padded = np.pad(np.minimum(self._codes, _NOT_ASCII).astype(np.uint8), _TAIL_BYTES)
        self._letters = padded[_TAIL_BYTES:]
        # The 8 letters before each position, as a number with the last letter in its highest byte.
        self._tails: Ints = np.ndarray(len(self._codes) + 1, "<u8", padded, strides=(1,))
        self._vowels = _vowels(self._letters, self.starts)
        self._vowels_before = offsets_of(self._vowels.view(np.uint8))
        self._syllables_before = offsets_of((self._vowels[:-1] & ~self._vowels[1:]).view(np.uint8))
        surrogate_pairs = np.diff(np.flatnonzero(self._codes > _MAX_UTF16_UNIT).searchsorted(self._offsets))
        self._stemmed = np.flatnonzero(self.ends - self.starts + surrogate_pairs > 2)

    def replace(self, rules: Mapping[str, str], condition: Condition) -> Ints:
        """Applies to each word the first rule whose suffix it has, if the condition holds. Returns those."""
        last_letters = "".join(suffix[-1] for suffix in rules)
        candidates = self._stemmed[self.is_one_of(self.ends[self._stemmed] - 1, last_letters)]
        tails, lengths = self._tails[self.ends[candidates]], self.ends[candidates] - self.starts[candidates]
        changed = [candidates[:0]]
        for suffix, replacement in rules.items():
            ending = tails >> 8 * (_TAIL_BYTES - len(suffix))
            found = (ending == int.from_bytes(suffix.encode(), "little")).nonzero()[0]
            if not len(found):  # As for most rules, in one short text.
                continue
            found = found[lengths[found] >= len(suffix)]
            tails[found] = 0  # No later rule may match these.
            rows = candidates[found]
            rows = rows[condition(rows, self.ends[rows] - len(suffix))]
            self.ends[rows] -= len(suffix)
            self.append(rows, replacement)
            changed.append(rows)
        return np.concatenate(changed)

    def append(self, rows: Ints, suffix: str) -> None:
        for letter in suffix.encode():
            self._letters[self.ends[rows]] = letter
            self.ends[rows] += 1

    def has_at(self, positions: Ints, text: str) -> Mask:
        matches: list[Mask] = [
            self._letters[positions + i] == letter for i, letter in enumerate(text.encode())
        ]
        return reduce(np.logical_and, matches)

    def is_one_of(self, positions: Ints, letters: str) -> Mask:
        return _is_one_of(self._letters[positions], letters)

    def measure(self, rows: Ints, ends: Ints) -> Ints:
        """Porter's m: how often a consonant follows a vowel in the stem."""
        starts = self.starts[rows]
        return self._syllables_before[np.maximum(ends - 1, starts)] - self._syllables_before[starts]

    def has_vowel(self, rows: Ints, ends: Ints) -> Mask:
        return self._vowels_before[ends] > self._vowels_before[self.starts[rows]]

    def ends_double_consonant(self, rows: Ints, ends: Ints) -> Mask:
        same: Mask = self._codes[ends - 1] == self._codes[ends - 2]
        return (ends - self.starts[rows] >= 2) & same & self._is_consonant_unit(ends - 1)

    def ends_cvc(self, rows: Ints, ends: Ints) -> Mask:
        """Whether the stem ends in a consonant, a vowel, and a consonant other than w, x or y."""
        last = self._is_consonant_unit(ends - 1) & ~self.is_one_of(ends - 1, "wxy")
        return (ends - self.starts[rows] >= 3) & ~self._vowels[ends - 3] & self._vowels[ends - 2] & last

    def to_strings(self) -> pa.StringArray:
        letters = self._letters[: len(self._codes)]
        kept = np.arange(len(letters)) < np.repeat(self.ends, np.diff(self._offsets))
        return keep_code_points(self._offsets, np.where(letters == _NOT_ASCII, self._codes, letters), kept)

    def _is_consonant_unit(self, positions: Ints) -> Mask:
        """Lucene sees a surrogate pair as two different consonants."""
        return ~self._vowels[positions] & (self._codes[positions] <= _MAX_UTF16_UNIT)


def _is_one_of(letters: Bytes, choices: str) -> Mask:
    matches: list[Mask] = [letters == choice for choice in set(choices.encode())]
    return reduce(np.logical_or, matches)


def _vowels(letters: Bytes, word_starts: Ints) -> Mask:
    """a, e, i, o, u, and a y that follows a consonant. So in a row of y's they alternate."""
    vowels = _is_one_of(letters, "aeiou")
    begins_word = np.zeros_like(vowels)
    begins_word[word_starts] = True
    ys = np.flatnonzero(letters == ord("y"))
    first_ys = np.maximum.accumulate(np.where(begins_word[ys] | (letters[ys - 1] != ord("y")), ys, 0))
    first_is_vowel = ~begins_word[first_ys] & ~vowels[first_ys - 1]
    vowels[ys] = first_is_vowel == ((ys - first_ys) % 2 == 0)
    return vowels
