"""Character n-grams within words, as scikit-learn's `char_wb`. Each distinct word is cut up once."""

import numpy as np

from seq2sparse.analysis.tokenizers.characters import starts_character
from seq2sparse.analysis.tokenizers.interning import Interner
from seq2sparse.analysis.tokenizers.key_table import PADDING
from seq2sparse.analysis.tokenizers.spans import Spans
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays.basics import (
    Ints,
    batches,
    binary_array,
    binary_parts,
    join_strings,
    offsets_of,
    string_scalar,
    to_arrow,
)
from seq2sparse.arrays.buffers import bytes_of

_NOTHING = string_scalar("")


def character_ngrams(words: Tokens, shortest: int, longest: int, window_bytes: int) -> Tokens:
    """Replaces each word by its n-grams. With 3 to 4, "ox" gives " ox", "ox " and " ox "."""
    padded = join_strings([_NOTHING, words.vocabulary, _NOTHING], " ")
    interner = Interner(padded.nbytes, window_bytes)
    counts: list[Ints] = [np.zeros(0, np.int64)]
    for first, stop in batches(binary_parts(padded)[0], window_bytes // 16):
        offsets, data = binary_parts(padded[first:stop])
        window = np.frombuffer(data.tobytes() + PADDING, np.uint8)
        spans, per_word = _ngram_spans(np.flatnonzero(starts_character(window)), offsets, shortest, longest)
        interner.add_spans(window, spans)
        counts.append(per_word)
    ngrams = interner.finish(offsets_of(np.concatenate(counts)))
    ngrams = ngrams.as_terms(ngrams.vocabulary)

    # With a word's ids as one row of bytes, Arrow copies them all at once.
    ids_by_word = binary_array(ngrams.offsets * ngrams.ids.itemsize, ngrams.ids.view(np.uint8))
    places = offsets_of(np.diff(ngrams.offsets).take(words.ids))
    ids = np.empty(places[-1], np.int32)
    for first, stop in batches(places, window_bytes):
        taken = ids_by_word.take(to_arrow(words.ids[first:stop]))
        ids[places[first] : places[stop]] = np.frombuffer(bytes_of(taken), np.int32)
    return Tokens(ngrams.vocabulary, ids, places.take(words.offsets))


def _ngram_spans(characters: Ints, word_offsets: Ints, shortest: int, longest: int) -> tuple[Spans, Ints]:
    """The n-grams, by word, size and place, and how many each word has. `characters` are byte positions."""
    edges = characters.searchsorted(word_offsets)
    firsts, lengths = edges[:-1, None], np.diff(edges)[:, None]
    # These have a row for each word and a column for each size.
    sizes = np.arange(shortest, max(shortest, min(longest, lengths.max())) + 1)
    counts = np.maximum(lengths - sizes + 1, 0)
    # A word that is shorter than any n-gram stands for itself.
    counts[:, 0] = np.maximum(counts[:, 0], 1)
    before = offsets_of(counts.ravel())
    starts = np.arange(before[-1]) + np.repeat(firsts - before[:-1].reshape(counts.shape), counts.ravel())
    ends = starts + np.repeat(np.minimum(sizes, lengths), counts.ravel())
    spans = Spans.between(characters.take(starts).astype(np.intp), characters.take(ends).astype(np.intp))
    return spans, counts.sum(axis=1)
