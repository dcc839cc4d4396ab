"""A hash table that numbers 64-bit keys, an array at a time.

Arrow's `dictionary_encode` cannot be fed in pieces, and takes up to 240 bytes for each distinct key.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Keys: TypeAlias = NDArray[np.uint64]

# No key may have this value. As a packed token it would be filler and then text.
_NO_KEY = 0xFF
_FREE = -1
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# Probing costs a round of array calls, so a table that grows makes this much room.
_SLOTS_PER_KEY = 2


class KeyTable:
    """Open addressing with linear probing. Ids count from 0."""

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
        self._bits = (capacity * _SLOTS_PER_KEY).bit_length()
        self._slots = np.full(1 << self._bits, _FREE, np.int32)
        # At most half of the slots are ever used. A free one points at the last key, which matches none.
        self._keys = np.empty(len(self._slots) // 2, np.uint64)
        self._keys[_FREE] = _NO_KEY

    def _grow(self, capacity: int) -> None:
        keys = self.keys()
        self._allocate(capacity)
        self._keys[: len(keys)] = keys
        # The last write to a slot wins, and it should be that of the oldest key, which is the most frequent.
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
