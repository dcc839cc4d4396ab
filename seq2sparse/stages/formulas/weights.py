"""TF-IDF: Lucene's classic weight, rounded as Mahout's TFIDF class rounds it."""

import numpy as np
from numpy.typing import NDArray

from seq2sparse.arrays.basics import Floats, Ints

_RARE = 1024


def idf(dfs: Ints, documents: int) -> NDArray[np.float32]:
    """`float32(ln(N / (df + 1)) + 1)`. With N = 4 and df = 2 it is 1.28768."""
    # Nearly all terms are rare, and share a few logarithms.
    idfs, common = _idf(np.arange(_RARE), documents).take(dfs, mode="clip"), np.flatnonzero(dfs >= _RARE)
    idfs[common] = _idf(dfs.take(common), documents)
    return idfs


def _idf(dfs: Ints, documents: int) -> NDArray[np.float32]:
    return (np.log(documents / (dfs + 1.0)) + 1.0).astype(np.float32)


def tfidf(counts: Floats, idfs: NDArray[np.float32]) -> NDArray[np.float64]:
    """`float32(sqrt(tf)) · idf`, multiplied in float32. With tf = 2 and idf = 1.28768 it is 1.82106."""
    weights = np.sqrt(counts).astype(np.float32)
    weights *= idfs
    return weights.astype(np.float64)
