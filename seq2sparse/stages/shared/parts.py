"""Which part file a key goes to under `-nr`."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.arrays.basics import batches, binary_parts

_BATCH_BYTES = 1 << 18


def part_of(keys: pa.Array, parts: int) -> NDArray[np.uint32]:
    """Hadoop's HashPartitioner on Text: `(hash & 0x7fffffff) % parts`. No key may be empty.

    The hash starts at 1 and takes `31·hash + byte` over the signed bytes, so for n bytes it is
    `31ⁿ + Σ byte[i]·31ⁿ⁻¹⁻ⁱ`, in 32 bits. "ab" gives 961 + 97·31 + 98 = 4066.
    """
    hashes = np.zeros(len(keys), np.uint32)
    if parts == 1:
        return hashes
    offsets, data = binary_parts(keys)
    lengths = np.diff(offsets)
    powers = np.full(int(lengths.max(initial=0)) + 1, 31, np.uint32)
    powers[0] = 1
    np.cumprod(powers, out=powers)
    for start, stop in batches(offsets, _BATCH_BYTES):
        first, last = offsets[start], offsets[stop]
        ends = np.repeat(offsets[start + 1 : stop + 1], lengths[start:stop])
        terms = data[first:last].view(np.int8).astype(np.uint32) * powers[ends - np.arange(first, last) - 1]
        hashes[start:stop] = np.add.reduceat(terms, offsets[start:stop] - first, dtype=np.uint32)
    return ((hashes + powers[lengths]) & np.uint32(0x7FFFFFFF)) % np.uint32(parts)
