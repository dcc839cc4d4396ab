"""The two kinds of variable-length integer, an array at a time.

Hadoop's vint is a signed byte b. If b < -112, the value is in the next -112-b bytes, big-endian; if
b < -120, it is the inverse of the next -120-b bytes. Mahout's varint has 7 bits a byte, low bits first,
and the top bit set in all bytes but the last.

The readers take any position, even past the end, so that callers can check a whole batch afterwards.
"""

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Bytes, Ints
from seq2sparse.arrays.buffers import from_numbers, from_words

MAX_VINT_BYTES = 9
MAX_VARINT_BYTES = 5


def read_vints(data: Bytes, starts: Ints) -> tuple[Ints, Ints]:
    """The vint at each start, and where it ends."""
    values = data.take(starts, mode="clip").view(np.int8).astype(np.int64)
    ends = starts + np.int64(1)
    long = np.flatnonzero(values < -112)
    if len(long):
        negative = values[long] < -120
        sizes = np.where(negative, -120, -112) - values[long]
        magnitudes = np.zeros(len(long), np.int64)
        for place in range(sizes.max()):
            extended = magnitudes << 8 | data.take(ends[long] + place, mode="clip")
            magnitudes = np.where(place < sizes, extended, magnitudes)
        values[long] = np.where(negative, ~magnitudes, magnitudes)
        ends[long] += sizes
    return values, ends


def encode_vints(lengths: Ints) -> pa.BinaryArray:
    """The vints of numbers from 0 to 2**31 - 1."""
    if lengths.max(initial=0) < 128:
        return from_numbers(lengths, "u1")
    values = lengths.astype(np.int64)
    extra = np.searchsorted([1 << 7, 1 << 8, 1 << 16, 1 << 24], values, "right")
    first = np.where(extra, -112 - extra, 0)
    return from_words((first << 56 | values << (56 - 8 * extra)).astype(">i8"), 1 + extra)


def varint_ends(data: Bytes, starts: Ints) -> Ints:
    """Where the varint at each start ends."""
    ends = starts.astype(np.int64)
    for _ in range(MAX_VARINT_BYTES - 1):
        continues = data.take(ends, mode="clip") >= 0x80
        if not continues.any():
            break
        ends += continues
    return ends + 1


def read_varints(data: Bytes, starts: Ints) -> tuple[Ints, Ints]:
    """The varint at each start, and where it ends. One that runs on too long reads as 2**35 or more."""
    values, ends = np.zeros(len(starts), np.int64), starts.astype(np.int64)
    unfinished = np.ones(len(starts), np.bool_)
    for place in range(MAX_VARINT_BYTES):
        byte = data.take(ends, mode="clip") * unfinished
        values |= (byte & 0x7F).astype(np.int64) << 7 * place
        ends += unfinished
        unfinished = byte >= 0x80
        if not unfinished.any():
            return values, ends
    return values | unfinished.astype(np.int64) << 35, ends


def varint_sizes(values: Ints) -> Bytes:
    """The bytes in the varints of numbers from 0 to 2**31 - 1."""
    sizes = np.ones(len(values), np.uint8)
    for bits in range(7, int(values.max(initial=0)).bit_length(), 7):
        sizes += (values >= 1 << bits).view(np.uint8)
    return sizes


def varint_words(values: Ints, size: int) -> Ints:
    """Each value as a varint of `size` bytes, first in a little-endian word."""
    # Narrow words halve the work.
    words: Ints = values.astype("<u4" if size <= 4 else "<u8")
    for place in range(1, size):
        # Adding the bits above the last full byte to themselves moves them up, and frees its top bit.
        top_bit = words.dtype.type(1 << 8 * place - 1)
        words += words & ~(top_bit - 1)
        words |= top_bit
    return words


def encode_varints(values: Ints) -> pa.BinaryArray:
    sizes = varint_sizes(values)
    words = varint_words(values, int(sizes.max(initial=1))).astype("<u8")
    # The last byte of each is the one without its top bit.
    words &= ~(np.uint64(0x80) << (sizes - 1) * np.uint64(8))
    return from_words(words, sizes)
