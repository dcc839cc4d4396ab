"""Turns a stream of tokens into ids and a vocabulary.

Most tokens fit in 8 bytes, and are looked up as integers. Arrow hashes the others as strings.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.analysis.tokenizers.key_table import Keys, KeyTable
from seq2sparse.analysis.tokenizers.spans import Spans
from seq2sparse.arrays.basics import Bytes, batches, binary_array, binary_parts, offsets_of, to_numpy
from seq2sparse.arrays.buffers import cut, unaligned

_KEY_BYTES = 8
# A window ends in this, so that a key can be read at the start of any token.
PADDING = b"\n" * _KEY_BYTES
# A key is a token's bytes and then 0xFF, which UTF-8 never holds. By length: the bits to set.
# An empty token, and one that is too long, become all ones.
_UNPACKED = np.uint64(2**64 - 1)
_FILLERS = np.array([2**64 - 256**length for length in range(_KEY_BYTES + 1)] + [_UNPACKED], np.uint64)
_BATCH_BYTES = 1 << 18
_BATCH_IDS = 1 << 16
# Together these stay under 2**19 strings, past which Arrow's hash table takes 64 MB at a stroke.
_PENDING_BYTES, _KNOWN_BYTES = 3 << 20, 3 << 20
_NO_STRINGS = binary_array(np.zeros(1, np.int32), b"")


class Interner:
    """Holds 4 bytes for a token, 4 more for a long one, and each distinct token once."""

    def __init__(self) -> None:
        self._short = KeyTable()
        self._short.ids(np.array([_UNPACKED]))
        self._long = _StringTable()
        # Ids in `_short`, where 0 stands for the next token of `_long`. A bytearray grows in place.
        self._ids = bytearray()

    def __len__(self) -> int:
        return len(self._ids) // 4

    def add_spans(self, window: Bytes, spans: Spans) -> None:
        keys = _pack(window, spans)
        self._ids += self._short.ids(keys).data
        if len(long := np.flatnonzero(keys == _UNPACKED)):
            self._long.add(cut(window, *spans.select(long)))

    def add_strings(self, strings: pa.StringArray) -> None:
        offsets, data = binary_parts(strings)
        for first, stop in batches(offsets, _BATCH_BYTES):
            edges = (offsets[first : stop + 1] - offsets[first]).astype(np.intp)
            window = np.frombuffer(data[offsets[first] : offsets[stop]].tobytes() + PADDING, np.uint8)
            self.add_spans(window, Spans(edges[:-1], edges[1:]))

    def finish(self) -> tuple[pa.StringArray, NDArray[np.int32]]:
        """The tokens, seldom one twice, and the id of each token that was added."""
        short = _unpack(self._short.keys()[1:])
        long, long_ids = self._long.finish()
        ids = np.frombuffer(self._ids, np.int32)
        for start in range(0, len(ids), _BATCH_IDS):
            block = ids[start : start + _BATCH_IDS]
            places = np.flatnonzero(block == 0)
            block -= 1
            block[places] = long_ids[: len(places)] + len(short)
            long_ids = long_ids[len(places) :]
        return pa.concat_arrays([short, *long]).view(pa.string()), ids


class _StringTable:
    """Numbers strings of any length, in large batches. Among very many, a string may get several numbers."""

    def __init__(self) -> None:
        self._closed: list[pa.BinaryArray] = []
        self._known = _NO_STRINGS
        self._pending: list[pa.BinaryArray] = []
        self._pending_bytes = 0
        self._ids = bytearray()

    def add(self, strings: pa.BinaryArray) -> None:
        self._pending.append(strings)
        self._pending_bytes += strings.get_total_buffer_size()
        if self._pending_bytes > _PENDING_BYTES:
            self._encode_pending()

    def finish(self) -> tuple[list[pa.BinaryArray], NDArray[np.int32]]:
        self._encode_pending()
        return [*self._closed, self._known], np.frombuffer(self._ids, np.int32)

    def _encode_pending(self) -> None:
        if self._known.get_total_buffer_size() > _KNOWN_BYTES:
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
