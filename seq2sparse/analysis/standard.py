"""Lucene's StandardTokenizer, as masks over a window.

Nearly always, a character's two neighbours decide whether a word goes on. The masks find those
words, and leave the rest to the grammar in `word_break`.
"""

from functools import cache

import numpy as np

from seq2sparse.analysis import word_break as wb
from seq2sparse.analysis.spans import MAX_TOKEN_UNITS, Positions, Spans, Utf16View, true_runs
from seq2sparse.arrays import Bytes, Mask, offsets_of

# Below one byte in this many, it is faster to count the bytes that are skipped than to list the others.
_FEW = 32
# The number of classes that are not marks.
_BASES = wb.SOUTHEAST_ASIAN_MARK


def standard_spans(window: bytes) -> Spans:
    classes = wb.word_break_classes().of_bytes(window, wb.CONTINUATION)
    highest = classes.max()
    spans = _spans_of_bases(classes) if highest < wb.SOUTHEAST_ASIAN_MARK else _spans_with_marks(classes)
    doubtful = spans.ends - spans.starts > MAX_TOKEN_UNITS
    if highest >= wb.HEBREW and (classes == wb.HEBREW).any():
        # The Hebrew letter after a word's double quote holds no punctuation, which the masks cannot tell.
        quotes = np.flatnonzero(classes == wb.DOUBLE_QUOTE)
        doubtful[spans.starts.searchsorted(quotes[spans.cover(quotes)]) - 1] = True
    if not doubtful.any():
        return spans
    # A mark that is cut off from its word may begin the token that follows.
    doubtful[1:] |= doubtful[:-1] & (spans.ends[:-1] == spans.starts[1:])
    view = Utf16View(window)
    return view.replace(spans, doubtful, wb.scan(view, classes, spans.select(doubtful)))


def _spans_with_marks(classes: Bytes) -> Spans:
    """Marks and continuation bytes go with their base, the last other character before them."""
    is_base = classes < wb.SOUTHEAST_ASIAN_MARK
    if np.count_nonzero(is_base) > len(classes) - len(classes) // _FEW:
        skipped = np.flatnonzero(~is_base)
        spans = Spans(*(_before_skipping(edges, skipped) for edges in _spans_of_bases(_only_bases(classes))))
    else:
        positions = np.flatnonzero(is_base)
        spans = Spans(*(positions.take(edges) for edges in _spans_of_bases(classes.take(positions))))

    # Unlike other marks, a Thai or Khmer one that follows no word begins a word.
    marks = np.flatnonzero(classes == wb.SOUTHEAST_ASIAN_MARK)
    if len(strays := marks[~spans.cover(marks)]):
        classes = classes.copy()
        classes[strays] = wb.SOUTHEAST_ASIAN
        return _spans_with_marks(classes)
    return spans


def _only_bases(classes: Bytes) -> Bytes:
    """`classes[is_base]`, several times faster where nearly all are bases."""
    kept = classes.tobytes()
    for mark in (wb.SOUTHEAST_ASIAN_MARK, wb.MARK, wb.CONTINUATION):
        kept = kept.replace(bytes([mark]), b"")
    return np.frombuffer(kept, np.uint8)


def _before_skipping(indices: Positions, skipped: Positions) -> Positions:
    """Where sorted `indices` were before the positions `skipped` were taken out of their array."""
    steps = indices.searchsorted(skipped - np.arange(len(skipped)))
    return indices + np.repeat(np.arange(len(skipped) + 1), np.diff(steps, prepend=0, append=len(indices)))


def _spans_of_bases(bases: Bytes) -> Spans:
    """The tokens, of any length, in a row of characters without marks."""
    highest = bases.max()
    in_word = _in_word(bases, has_hebrew=highest >= wb.HEBREW)
    if highest < wb.KATAKANA:
        return true_runs(in_word)
    katakana, connector = bases == wb.KATAKANA, bases == wb.CONNECTOR
    compatible = (katakana[:-1] == katakana[1:]) | connector[:-1] | connector[1:]
    southeast_asian = bases == wb.SOUTHEAST_ASIAN
    joined = (in_word[:-1] & in_word[1:] & compatible) | (southeast_asian[:-1] & southeast_asian[1:])
    in_token = in_word | (bases >= wb.IDEOGRAPH)
    return Spans(np.flatnonzero(in_token[1:] & ~joined) + 1, np.flatnonzero(in_token[:-1] & ~joined) + 1)


def _in_word(bases: Bytes, has_hebrew: bool) -> Mask:
    """Letters, digits and Katakana, and the punctuation and connectors that they hold on to."""
    in_word = wb.among(bases, wb.DIGIT, wb.KATAKANA)
    candidates = wb.among(bases[1:-1], wb.DOUBLE_QUOTE, wb.MID_DIGIT)
    candidates &= in_word[:-2]
    candidates &= in_word[2:] | (bases[:-2] == wb.HEBREW) if has_hebrew else in_word[2:]
    before = np.flatnonzero(candidates)
    trios = bases.take(before) * np.intp(_BASES**2) + bases[1:].take(before) * np.intp(_BASES)
    in_word[1:][before] = _holds_punctuation().take(trios + bases[2:].take(before))

    # A row of connectors counts only if it touches a word.
    starts, ends = true_runs(bases == wb.CONNECTOR)
    held = in_word.take(starts - 1) | in_word.take(ends)
    starts, lengths = starts[held], (ends - starts)[held]
    in_word[np.repeat(starts - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())] = True
    return in_word


@cache
def _holds_punctuation() -> Mask:
    """By the classes of three characters in a row, whether the middle one belongs to a word."""
    holds = np.zeros((_BASES,) * 3, np.bool_)
    letters = slice(wb.LETTER, wb.HANGUL + 1)
    holds[letters, [wb.MID_LETTER, wb.MID_BOTH, wb.SINGLE_QUOTE], letters] = True
    holds[wb.DIGIT, [wb.MID_DIGIT, wb.MID_BOTH, wb.SINGLE_QUOTE], wb.DIGIT] = True
    holds[wb.HEBREW, wb.DOUBLE_QUOTE, wb.HEBREW] = True
    holds[wb.HEBREW, wb.SINGLE_QUOTE, :] = True
    return holds
