"""Doubles and floats as Java prints them: the fewest digits that read back as the same number.

From 0.001 up to 10^7 they are plain, with a digit after the point (1.0). Others are scientific (1.0E-4).
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Floats, Ints, join_strings, string_scalar, to_arrow, to_numpy
from seq2sparse.arrays.buffers import from_list, lengths_of

_ENDINGS = from_list([b"", b".0"]).view(pa.string())
_SIGNS = from_list([b"", b"-"]).view(pa.string())
_NOT_FINITE = from_list([b"NaN", b"Infinity", b"-Infinity"]).view(pa.string())
_ARROW_NUMBER = r"^(?P<whole>\d+)\.?(?P<fraction>\d*)e?\+?(?P<power>-?\d*)$"


def print_floats(numbers: Floats) -> pa.StringArray:
    """Double.toString, or Float.toString for float32. Weights repeat, so each is printed only once."""
    bits = to_arrow(numbers.view(f"u{numbers.itemsize}")).dictionary_encode()
    distinct = to_numpy(bits.dictionary).view(numbers.dtype)
    sizes, finite = np.abs(distinct), np.isfinite(distinct)
    plain = (sizes == 0) | ((sizes >= 1e-3) & (sizes < 1e7))
    kinds = [np.flatnonzero(kind) for kind in (plain, finite & ~plain, ~finite)]
    texts = [
        style(distinct[rows]) for style, rows in zip((_plain, _scientific, _not_finite), kinds, strict=True)
    ]
    places = np.empty(len(distinct), np.int32)
    places[np.concatenate(kinds)] = np.arange(len(distinct))
    return pa.concat_arrays(texts).take(to_arrow(places).take(bits.indices))


def _plain(numbers: Floats) -> pa.StringArray:
    endings = _ENDINGS.take(to_arrow((numbers == np.trunc(numbers)).view(np.uint8)))
    return join_strings([to_arrow(numbers).cast(pa.string()), endings], "")


def _scientific(numbers: Floats) -> pa.StringArray:
    """Arrow has the right digits, in any of the forms 0.00012, 12000000 and 1.2e+22."""
    whole, fraction, power = pc.extract_regex(
        to_arrow(np.abs(numbers)).cast(pa.string()), _ARROW_NUMBER
    ).flatten()
    digits = pc.ascii_ltrim(join_strings([whole, fraction], ""), "0")
    exponents = _integers(power) + lengths_of(digits) - lengths_of(fraction) - 1
    mantissas = pc.binary_replace_slice(pc.ascii_rpad(pc.ascii_rtrim(digits, "0"), 2, "0"), 1, 1, ".")
    signs = _SIGNS.take(to_arrow((numbers < 0).view(np.uint8)))
    return join_strings([signs, mantissas, string_scalar("E"), to_arrow(exponents).cast(pa.string())], "")


def _integers(texts: pa.StringArray) -> Ints:
    """An empty text is 0."""
    return to_numpy(pc.ascii_lpad(texts, 1, "0").cast(pa.int64()))


def _not_finite(numbers: Floats) -> pa.StringArray:
    return _NOT_FINITE.take(to_arrow((numbers > 0) + 2 * (numbers < 0)))
