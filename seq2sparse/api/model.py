"""A model in memory: it vectorizes texts as `transform` does, with no file and no process."""

from functools import partial
from typing import Any, Self, Unpack

import numpy as np
import pyarrow as pa

from seq2sparse.analysis.analyzer import analyze
from seq2sparse.api.arguments import known, path_text
from seq2sparse.api.counting import Matrix, count_known, free_cores, in_threads, stack
from seq2sparse.api.keywords import AnyPath, ModelKeywords, StorageKeywords
from seq2sparse.api.texts import Texts, text_batches
from seq2sparse.arrays.basics import Floats, Ints, to_arrow
from seq2sparse.jobs.models import Fitted, fit_model, read_model, write_model
from seq2sparse.stages.formulas.weights import Weighting


class Model:
    """A run's dictionary, document frequencies and options. Get one from `fit` or `load`.

    It never changes, so threads can share it. A pickle holds all of it.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        dfs = np.zeros(fitted.size, np.int64)
        dfs[fitted.ids] = fitted.dfs
        self._weighting = Weighting(fitted.options, dfs, fitted.pruning.documents, fitted.mean_length)
        kept = np.flatnonzero(fitted.pruning.keeps(fitted.dfs, fitted.options.weight))
        # Arrow would hash the whole dictionary again for every text.
        terms = fitted.terms.take(to_arrow(kept)).to_pylist()
        self._ids = dict(zip(terms, fitted.ids.take(kept).tolist(), strict=True))

    @classmethod
    def fit(cls, texts: Texts, **keywords: Unpack[ModelKeywords]) -> Self:
        """Learns from the texts what `vectorize` learns from a table of them."""
        given = {"workers": free_cores(), **known(keywords, ModelKeywords)}
        return cls(fit_model(text_batches(texts), given))

    @classmethod
    def load(cls, folder: AnyPath, **keywords: Unpack[ModelKeywords]) -> Self:
        """Opens a finished run. For Mahout's, repeat that run's options, as for `transform`."""
        return cls(read_model(path_text("folder", folder), known(keywords, ModelKeywords)))

    def save(self, folder: AnyPath, *, overwrite: bool = False, **keywords: Unpack[StorageKeywords]) -> None:
        """Writes a folder for `Model.load` and for `transform --model`. It holds no vectors."""
        given = {"overwrite": overwrite, **known(keywords, StorageKeywords)}
        write_model(self._fitted, path_text("folder", folder), given)

    def transform(self, texts: Texts, *, query: bool = False) -> Matrix:
        """A CSR matrix with a row for each text, in order. With `query`, the values are plain counts."""
        blocks = in_threads(partial(self._rows, query), text_batches(texts))
        return stack(blocks, self._fitted.size, np.float64)

    @property
    def terms(self) -> list[str]:
        """The term of each column."""
        terms = np.full(self._fitted.size, "", object)
        terms[self._fitted.ids] = self._fitted.terms.to_pylist()
        return list(terms)

    def _rows(self, query: bool, texts: pa.StringArray) -> tuple[Ints, Ints, Floats]:
        options = self._fitted.options
        tokens = analyze(options.analyzer, texts, texts)
        offsets, columns, counts = count_known(tokens, 1, options.max_ngram_size, self._ids)
        values = counts.astype(np.float64)
        if query:
            return offsets, columns, values
        return offsets, columns, self._weighting.values(offsets, columns, values, np.diff(tokens.offsets))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitted,)

    def __repr__(self) -> str:
        fitted = self._fitted
        return (
            f"<Model: {fitted.options.weight}, {fitted.size:,} terms, {fitted.pruning.documents:,} documents>"
        )
