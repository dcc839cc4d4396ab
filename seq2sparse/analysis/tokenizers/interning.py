"""Interning: turns a stream of tokens into a vocabulary and, for each token, its place there.

Most tokens fit in 8 bytes, and are looked up as integers, called keys. Arrow hashes the others as strings.
"""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.analysis.tokenizers.spans import Spans
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays.basics import Bytes, Ints, batches, binary_array, binary_parts, offsets_of, to_numpy
from seq2sparse.arrays.buffers import unaligned

Keys: TypeAlias = NDArray[np.uint64]

_KEY_BYTES = 8
# A window ends in this, so that a key can be read at the start of any token.
PADDING = b"\n" * _KEY_BYTES
# A key is a token's bytes, filled up with 0xFF, which UTF-8 never holds. `_FILLERS[n]` fills up n bytes.
# An empty token, and one that is too long for a key, become `_UNPACKED`.
_UNPACKED = np.uint64(2**64 - 1)
_FILLERS = np.array([2**64 - 256**length for length in range(_KEY_BYTES + 1)] + [_UNPACKED], np.uint64)
# No token has these keys, which are filler followed by text.
_FREE, _RESERVED = np.uint64(0xFF), np.uint64(0x1FF)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# That is under 2**19 strings, past which Arrow's hash table takes 64 MB at once.
_MOST_STRING_BYTES = 3 << 20
_NO_STRINGS = binary_array(np.zeros(1, np.int32), b"")


class Interner:
    """Holds 4 bytes for a token, 8 more for one that is hashed as a string, and each distinct token once."""

    def __init__(self, text_bytes: int, window_bytes: int) -> None:
        self._window_bytes = window_bytes
        # A vocabulary grows with about the square root of its text.
        self._keys = _KeyTable(bits=6 + text_bytes.bit_length() // 2)
        self._strings = _StringTable(batch_bytes=min(6 * window_bytes, _MOST_STRING_BYTES))
        # Each token's slot in `_keys`, which means nothing for a string. A bytearray grows in place.
        self._ids = bytearray()
        self._string_places = bytearray()

    def __len__(self) -> int:
        return len(self._ids) // 4

    def add_spans(self, window: Bytes, spans: Spans) -> None:
        slots, left_out = self._keys.add(_pack(window, spans))
        if len(left_out):
            self._strings.add(spans.select(left_out).cut(window))
            self._string_places += (left_out + len(self)).astype(np.uint32).data
        self._ids += slots.astype(np.int32).data

    def add_strings(self, strings: pa.StringArray) -> None:
        offsets, data = binary_parts(strings)
        for first, stop in batches(offsets, self._window_bytes // 2):
            edges = (offsets[first : stop + 1] - offsets[first]).astype(np.intp)
            window = np.frombuffer(data[offsets[first] : offsets[stop]].tobytes() + PADDING, np.uint8)
            self.add_spans(window, Spans(edges[:-1], np.diff(edges)))

    def finish(self, offsets: NDArray[np.int64]) -> Tokens:
        """The added tokens, of which each text begins at its offset. A string may rarely stand twice."""
        keys, place_of_slot = self._keys.finish()
        strings, string_ids = self._strings.finish()
        vocabulary = pa.concat_arrays([_unpack(keys), *strings]).view(pa.string())
        # The ids of the strings follow those of the slots.
        places = np.append(place_of_slot, np.arange(len(keys), len(vocabulary), dtype=np.int32))
        string_ids += len(place_of_slot)
        ids = np.frombuffer(self._ids, np.int32)
        ids[np.frombuffer(self._string_places, np.uint32)] = string_ids
        return Tokens(vocabulary, ids, offsets, places)


class _KeyTable:
    """A hash table that takes an array of keys at a time. The first key to want a slot keeps it.

    There is no probing: a key whose slot is taken is left out. Frequent keys come early, so few tokens are.
    """

    def __init__(self, bits: int) -> None:
        self._bits, self._keys = bits, np.full(1 << bits, _FREE)
        self._keys[self._slots(np.array([_UNPACKED]))] = _RESERVED

    def add(self, keys: Keys) -> tuple[Ints, Ints]:
        """The slot of each key, and the places of the keys that are left out."""
        slots = self._slots(keys)
        found = self._keys.take(slots, mode="wrap")
        missed = np.flatnonzero(found != keys)
        is_free = found.take(missed) == _FREE
        claimants = missed.compress(is_free)
        wanted, keys = slots.take(claimants), keys.take(claimants)
        self._keys[wanted] = keys
        # Where two keys want one slot, the last write wins.
        is_left_out = ~is_free
        is_left_out[is_free] = self._keys.take(wanted) != keys
        return slots, missed.compress(is_left_out)

    def finish(self) -> tuple[Keys, NDArray[np.int32]]:
        """The keys that have a slot, and for each such slot the place of its key among them."""
        used = np.flatnonzero((self._keys != _FREE) & (self._keys != _RESERVED))
        places = np.zeros(len(self._keys), np.int32)
        places[used] = np.arange(len(used))
        return self._keys.take(used), places

    def _slots(self, keys: Keys) -> Ints:
        hashes = keys * _GOLDEN_RATIO
        hashes >>= np.uint64(64 - self._bits)
        return hashes.view(np.int64)


class _StringTable:
    """Numbers strings of any length. Once it knows `batch_bytes` of them it starts afresh, to stay small."""

    def __init__(self, batch_bytes: int) -> None:
        self._batch_bytes = batch_bytes
        self._closed: list[pa.BinaryArray] = []
        self._known = _NO_STRINGS
        self._pending: list[pa.BinaryArray] = []
        self._pending_bytes = 0
        self._ids = bytearray()

    def add(self, strings: pa.BinaryArray) -> None:
        self._pending.append(strings)
        self._pending_bytes += strings.get_total_buffer_size()
        if self._pending_bytes > self._batch_bytes:
            self._encode_pending()

    def finish(self) -> tuple[list[pa.BinaryArray], NDArray[np.int32]]:
        self._encode_pending()
        return [*self._closed, self._known], np.frombuffer(self._ids, np.int32)

    def _encode_pending(self) -> None:
        if self._known.get_total_buffer_size() > self._batch_bytes:
            self._closed.append(self._known)
            self._known = _NO_STRINGS
        # Arrow numbers strings as they first appear, so the known ones keep their ids.
        encoded = pa.concat_arrays([self._known, *self._pending]).dictionary_encode()
        ids = to_numpy(encoded.indices)[len(self._known) :]
        self._ids += (ids + np.int32(sum(map(len, self._closed)))).data
        self._known, self._pending, self._pending_bytes = encoded.dictionary, [], 0


def _pack(window: Bytes, spans: Spans) -> Keys:
    keys: Keys = unaligned(window, "<u8")[spans.starts]
    keys |= _FILLERS.take(spans.lengths, mode="clip")
    return keys


def _unpack(keys: Keys) -> pa.BinaryArray:
    data = keys.view(np.uint8)
    used = data != 0xFF
    return binary_array(offsets_of(np.bitwise_count(used.view(np.uint64))), data[used])
