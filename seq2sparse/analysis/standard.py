"""Lucene's StandardTokenizer, as masks over a window.

Nearly always, a character's two neighbours decide whether a word goes on. The masks find those
words, and leave the rest to the grammar in `word_break`.
"""

import numpy as np

from seq2sparse.analysis import word_break as wb
from seq2sparse.analysis.spans import MAX_TOKEN_UNITS, Spans, Utf16View, true_runs
from seq2sparse.analysis.word_break import among
from seq2sparse.arrays import Bytes, Ints, Mask


def standard_spans(window: bytes) -> Spans:
    classes = wb.word_break_classes().of_bytes(window, wb.CONTINUATION)
    if classes.max() <= wb.LETTER:
        spans, hebrew_quotes = true_runs(_in_word(classes)), np.zeros(0, np.intp)
    else:
        spans, hebrew_quotes = _spans_in_any_script(classes)
    doubtful = spans.ends - spans.starts > MAX_TOKEN_UNITS
    doubtful[spans.starts.searchsorted(hebrew_quotes) - 1] = True
    if not doubtful.any():
        return spans
    # A mark that is cut off from its word may begin the token that follows.
    doubtful[1:] |= doubtful[:-1] & (spans.ends[:-1] == spans.starts[1:])
    view = Utf16View(window)
    return view.replace(spans, doubtful, wb.scan(view, classes, spans.select(doubtful)))


def _in_word(classes: Bytes, hebrew_quotes: Mask | None = None) -> Mask:
    """Letters, digits and Katakana, and the punctuation and connectors that they hold on to."""
    letter, digit, middle = among(classes, wb.LETTER, wb.HANGUL), classes == wb.DIGIT, classes[1:-1]
    in_word = among(classes, wb.CONNECTOR, wb.KATAKANA)
    in_word[1:-1] |= letter[:-2] & among(middle, wb.MID_LETTER, wb.MID_BOTH) & letter[2:]
    in_word[1:-1] |= digit[:-2] & among(middle, wb.SINGLE_QUOTE, wb.MID_DIGIT) & digit[2:]
    if hebrew_quotes is not None:
        in_word |= hebrew_quotes
    connector = classes == wb.CONNECTOR
    rows = true_runs(connector)
    in_word[np.flatnonzero(connector)] = np.repeat(
        in_word[rows.starts - 1] | in_word[rows.ends], rows.ends - rows.starts
    )
    return in_word


def _spans_in_any_script(classes: Bytes) -> tuple[Spans, Ints]:
    """The words of any length, and where those have a double quote between Hebrew letters."""
    positions = np.flatnonzero(classes < wb.SOUTHEAST_ASIAN_MARK)
    bases = classes.take(positions)
    quotes = _hebrew_quotes(bases)
    starts, ends = _spans_of_bases(bases, quotes)
    spans = Spans(positions.take(starts), positions.take(ends))

    # Unlike other marks, a Thai or Khmer one that follows no word begins a word.
    marks = np.flatnonzero(classes == wb.SOUTHEAST_ASIAN_MARK)
    if len(strays := marks[~spans.cover(marks)]):
        classes = classes.copy()
        classes[strays] = wb.SOUTHEAST_ASIAN
        return _spans_in_any_script(classes)
    return spans, positions[quotes & (bases == wb.DOUBLE_QUOTE)]


def _hebrew_quotes(bases: Bytes) -> Mask:
    """A single quote after a Hebrew letter, or a double quote between two."""
    hebrew, middle = bases == wb.HEBREW, bases[1:-1]
    quotes = np.zeros_like(hebrew)
    quotes[1:-1] = hebrew[:-2] & ((middle == wb.SINGLE_QUOTE) | (middle == wb.DOUBLE_QUOTE) & hebrew[2:])
    return quotes


def _spans_of_bases(bases: Bytes, hebrew_quotes: Mask) -> Spans:
    """The tokens of a row of characters that has no marks."""
    in_word = _in_word(bases, hebrew_quotes)
    if bases.max() < wb.KATAKANA:
        return true_runs(in_word)
    katakana, connector, southeast_asian = (
        bases == c for c in (wb.KATAKANA, wb.CONNECTOR, wb.SOUTHEAST_ASIAN)
    )
    compatible = (katakana[:-1] == katakana[1:]) | connector[:-1] | connector[1:]
    joined = in_word[:-1] & in_word[1:] & compatible | southeast_asian[:-1] & southeast_asian[1:]
    in_token = in_word | (bases >= wb.IDEOGRAPH)
    return Spans(np.flatnonzero(in_token[1:] & ~joined) + 1, np.flatnonzero(in_token[:-1] & ~joined) + 1)
