"""Interning: turns a stream of tokens into a vocabulary and, for each token, its place there.

Most tokens fit in 8 bytes, and are looked up as integers, called keys. Arrow hashes the others as strings.
"""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.analysis.tokenizers.spans import Spans
from seq2sparse.arrays.basics import Bytes, batches, binary_array, binary_parts, offsets_of, to_numpy
from seq2sparse.arrays.buffers import cut, unaligned

Keys: TypeAlias = NDArray[np.uint64]

_KEY_BYTES = 8
# A window ends in this, so that a key can be read at the start of any token.
PADDING = b"\n" * _KEY_BYTES
# A key is a token's bytes, filled up with 0xFF, which UTF-8 never holds. `_FILLERS[n]` fills up n bytes.
# An empty token, and one that is too long for a key, become `_UNPACKED`.
_UNPACKED = np.uint64(2**64 - 1)
_FILLERS = np.array([2**64 - 256**length for length in range(_KEY_BYTES + 1)] + [_UNPACKED], np.uint64)
# No token has this key, which is filler followed by text.
_NO_KEY = 0xFF
_FREE = -1
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_NO_STRINGS = binary_array(np.zeros(1, np.int32), b"")


class Interner:
    """Holds 4 bytes for a token, 8 more for a long one, and each distinct token once."""

    def __init__(self, window_bytes: int) -> None:
        self._window_bytes = window_bytes
        self._short = KeyTable()
        self._short.ids(np.array([_UNPACKED]))
        # By default that is under 2**19 strings, past which Arrow's hash table takes 64 MB at once.
        self._long = _StringTable(batch_bytes=6 * window_bytes)
        # Each token's id in `_short`, or 0 for one that went to `_long`. A bytearray grows in place.
        self._ids = bytearray()
        self._long_places = bytearray()

    def __len__(self) -> int:
        return len(self._ids) // 4

    def add_spans(self, window: Bytes, spans: Spans) -> None:
        keys = _pack(window, spans)
        if len(long := np.flatnonzero(keys == _UNPACKED)):
            self._long.add(cut(window, *spans.select(long)))
            self._long_places += (long + len(self)).astype(np.uint32).data
        self._ids += self._short.ids(keys).data

    def add_strings(self, strings: pa.StringArray) -> None:
        offsets, data = binary_parts(strings)
        for first, stop in batches(offsets, self._window_bytes // 2):
            edges = (offsets[first : stop + 1] - offsets[first]).astype(np.intp)
            window = np.frombuffer(data[offsets[first] : offsets[stop]].tobytes() + PADDING, np.uint8)
            self.add_spans(window, Spans(edges[:-1], edges[1:]))

    def finish(self) -> tuple[pa.StringArray, NDArray[np.int32]]:
        """The vocabulary, where a long token may rarely stand twice, and the id of each added token."""
        short = _unpack(self._short.keys()[1:])
        long, long_ids = self._long.finish()
        ids = np.frombuffer(self._ids, np.int32)
        ids -= 1
        long_ids += len(short)
        ids[np.frombuffer(self._long_places, np.uint32)] = long_ids
        return pa.concat_arrays([short, *long]).view(pa.string()), ids


class KeyTable:
    """A hash table with linear probing that numbers keys from 0, an array at a time.

    Arrow's `dictionary_encode` cannot be fed in pieces, and takes up to 240 bytes for each distinct key.
    """

    def __init__(self) -> None:
        self._count = 0
        self._allocate(1)

    def keys(self) -> Keys:
        """The distinct keys, by id."""
        return self._keys[: self._count]

    def ids(self, keys: Keys) -> NDArray[np.int32]:
        """The id of each key. A new key gets the next free one."""
        ids = self._slots.take(self._home_slots(keys))
        missed = np.flatnonzero(self._keys.take(ids) != keys)
        # Room for the missed keys alone keeps the table small, and so in the CPU's cache.
        if self._count + len(missed) >= len(self._keys):
            self._grow(self._count + len(missed))
        keys = keys.take(missed)
        slots = self._home_slots(keys)
        while len(missed):
            self._claim_free_slots(keys, slots)
            ids[missed] = found = self._slots.take(slots)
            again = np.flatnonzero(self._keys.take(found) != keys)
            missed, keys, slots = missed.take(again), keys.take(again), self._next(slots.take(again))
        return ids

    def _allocate(self, capacity: int) -> None:
        self._bits = (capacity * 2).bit_length()
        self._slots = np.full(1 << self._bits, _FREE, np.int32)
        # At most half of the slots are used. A free slot holds -1, and so points at `_NO_KEY`.
        self._keys = np.empty(len(self._slots) // 2, np.uint64)
        self._keys[_FREE] = _NO_KEY

    def _grow(self, capacity: int) -> None:
        keys = self.keys()
        self._allocate(capacity)
        self._keys[: len(keys)] = keys
        # The last write to a slot wins. In reverse order, the oldest and most frequent keys need no probing.
        ids, slots = np.arange(len(keys), dtype=np.int32)[::-1], self._home_slots(keys[::-1])
        while len(ids):
            free = self._slots.take(slots) == _FREE
            self._slots[slots[free]] = ids[free]
            again = np.flatnonzero(self._slots.take(slots) != ids)
            ids, slots = ids.take(again), self._next(slots.take(again))

    def _home_slots(self, keys: Keys) -> NDArray[np.int64]:
        hashes = keys * _GOLDEN_RATIO
        hashes >>= np.uint64(64 - self._bits)
        return hashes.view(np.int64)

    def _next(self, slots: NDArray[np.int64]) -> NDArray[np.int64]:
        return (slots + 1) & (len(self._slots) - 1)

    def _claim_free_slots(self, keys: Keys, slots: NDArray[np.int64]) -> None:
        """Gives each free slot to one of the keys that want it: the one whose write lands last."""
        claimants = np.flatnonzero(self._slots.take(slots) == _FREE)
        wanted = slots.take(claimants)
        self._slots[wanted] = claimants
        winners = claimants[self._slots.take(wanted) == claimants]
        first, self._count = self._count, self._count + len(winners)
        self._slots[slots.take(winners)] = np.arange(first, self._count)
        self._keys[first : self._count] = keys.take(winners)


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
    keys |= _FILLERS.take(spans.ends - spans.starts, mode="clip")
    return keys


def _unpack(keys: Keys) -> pa.BinaryArray:
    data = keys.view(np.uint8)
    used = data != 0xFF
    return binary_array(offsets_of(np.bitwise_count(used.view(np.uint64))), data[used])
