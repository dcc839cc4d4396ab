"""Weight: from counts to the values of the final vectors, by the formulas of `options/weights.py`."""

import numpy as np

from seq2sparse.arrays.basics import Floats, Ints
from seq2sparse.options.groups import VectorOptions
from seq2sparse.options.weights import WEIGHTS
from seq2sparse.stages.formulas.norms import normalize


class Weighting:
    def __init__(self, options: VectorOptions, dfs: Ints, documents: int) -> None:
        self._options, self._weight = options, WEIGHTS[options.weight]
        self._idfs = self._weight.idf(dfs, documents) if self._weight.idf else None

    def values(self, offsets: Ints, terms: Ints, counts: Floats) -> Floats:
        """Takes a CSR matrix of counts whose columns are places in `dfs`."""
        options, values = self._options, self._weight.tf(counts)
        if self._idfs is not None:
            values = (values * self._idfs.take(terms)).astype(np.float64, copy=False)
        return (
            values
            if options.norm is None
            else normalize(values, offsets, options.norm, options.log_normalize)
        )
