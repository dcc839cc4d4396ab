"""Tells when text is mostly in a script without spaces, so that the summary can name its segmenter."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from seq2sparse.analysis.tokenizers.segmenters import SEGMENTERS
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays.basics import Ints, binary_parts
from seq2sparse.options.tokens import AnalyzerSpec

# The first two bytes, in UTF-8, of each script's first and last characters.
_SCRIPTS = {"thai": (0xE0B8, 0xE0B9), "kana": (0xE381, 0xE383), "han": (0xE4B8, 0xE9BF)}
# Japanese is a mix of kana and Han, in which even legal texts have more kana than this.
_KANA_SHARE = 0.1


def script_bytes(tokens: Tokens, counts: Ints) -> Counter[str]:
    """The bytes of "all" tokens, and of those that begin in each script. `counts` has one for each term."""
    offsets, data = binary_parts(tokens.vocabulary)
    sizes = np.diff(offsets) * counts.astype(np.int64)
    firsts = data.take(offsets[:-1]).astype(np.int32) << 8 | data.take(offsets[:-1] + 1, mode="clip")
    found = {name: sizes[(firsts >= low) & (firsts <= high)].sum() for name, (low, high) in _SCRIPTS.items()}
    return Counter({name: int(size) for name, size in found.items()} | {"all": int(sizes.sum())})


def suggested_language(spec: AnalyzerSpec, shards: Iterable[Counter[str]]) -> str | None:
    """None also where the user has chosen a way to split such text."""
    if spec.language in SEGMENTERS or spec.char_ngrams or spec.is_user_function:
        return None
    sizes = sum(shards, Counter[str]())
    if 2 * sizes["thai"] > sizes["all"]:
        return "thai"
    if 2 * (sizes["kana"] + sizes["han"]) <= sizes["all"] or spec.name in ("cjk", "chinese"):
        return None
    return "japanese" if sizes["kana"] > _KANA_SHARE * sizes["all"] else "chinese"
