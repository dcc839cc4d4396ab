"""The Python API: the three jobs, and a result as a matrix. docs/api.md lists the keywords."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np

from seq2sparse.api.arguments import known, path_text, resolver_of
from seq2sparse.api.keywords import (
    AnyPath,
    CooccurKeywords,
    StorageKeywords,
    TransformKeywords,
    VectorizeKeywords,
)
from seq2sparse.engines.workspace import Silent
from seq2sparse.jobs import start
from seq2sparse.options.groups import WEIGHT
from seq2sparse.results.folder import Result
from seq2sparse.results.summary import PairSummary, VectorSummary
from seq2sparse.tools.matrix import read_rows, read_terms

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Loaded(NamedTuple):
    matrix: "csr_matrix[np.float64]"
    keys: list[str]
    """One for each row, in byte order."""
    terms: list[str]
    """One for each column."""


def vectorize(
    inputs: AnyPath | Iterable[AnyPath], output: AnyPath, **keywords: Unpack[VectorizeKeywords]
) -> VectorSummary:
    """Turns the documents in `inputs` into sparse vectors in the folder `output`, as the command does."""
    given = known(keywords, VectorizeKeywords)
    return start.vectorize(_paths(inputs), path_text("output", output), given, Silent())


def transform(
    model: AnyPath,
    inputs: AnyPath | Iterable[AnyPath],
    output: AnyPath,
    **keywords: Unpack[TransformKeywords],
) -> VectorSummary:
    """Vectorizes new documents with the dictionary, frequencies and options of the finished run `model`."""
    given = known(keywords, TransformKeywords)
    return start.transform(
        path_text("model", model), _paths(inputs), path_text("output", output), given, Silent()
    )


def cooccur(
    inputs: AnyPath | Iterable[AnyPath], output: AnyPath, **keywords: Unpack[CooccurKeywords]
) -> PairSummary:
    """Counts how often each word is near each other word on a line."""
    given = known(keywords, CooccurKeywords)
    return start.cooccur(_paths(inputs), path_text("output", output), given, Silent())


def load(folder: AnyPath, *, weight: str | None = None, **keywords: Unpack[StorageKeywords]) -> Loaded:
    """A run's final vectors, or those of `weight`, in memory: a CSR matrix, its keys and its terms."""
    from scipy.sparse import csr_matrix, vstack

    weight = None if weight is None else WEIGHT.checked("weight", weight)
    result = Result(resolver_of(keywords).locate(path_text("folder", folder)))
    files = result.matrix_files(weight)
    keys: list[str] = []
    with result.unchanged():
        terms = [term for batch in read_terms(result, None) for term in batch.to_pylist()]
        blocks = [csr_matrix((0, len(terms)))]
        for rows in read_rows(result, files, len(terms)):
            keys += rows.keys.to_pylist()
            blocks.append(csr_matrix((rows.values, rows.indices, rows.offsets), (len(rows.keys), len(terms))))
    matrix = vstack(blocks, format="csr")
    blocks.clear()
    # The order of code points is that of UTF-8's bytes.
    in_order = sorted(keys) if result.row_order == "key" else keys
    if in_order != keys:
        matrix = matrix[sorted(range(len(keys)), key=keys.__getitem__)]
    return Loaded(matrix, in_order, terms)


def _paths(inputs: AnyPath | Iterable[AnyPath]) -> list[str]:
    if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | os.PathLike):
        return [path_text("an input", path) for path in inputs]
    return [path_text("inputs", inputs)]
