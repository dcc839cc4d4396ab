"""The table of weights (`-wt`). An entry of a vector is a TF factor times an IDF factor.

`--help` reads this table, so the formulas import NumPy when they are called.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from seq2sparse.arrays.basics import Floats, Ints


class Weight(NamedTuple):
    name: str
    tf: "Callable[[Floats], Floats]"
    """From the count of each entry."""
    idf: "Callable[[Ints, int], Floats] | None" = None
    """From the DF of each term, and N. A weight without one needs no document frequencies."""


# Lucene's classic weight. Mahout's TFIDF class rounds both factors, and their product, to float32.
def _tf(counts: "Floats") -> "Floats":
    import numpy as np

    return np.sqrt(counts).astype(np.float32)


def _idf(dfs: "Ints", documents: int) -> "Floats":
    import numpy as np

    return (np.log(documents / (dfs + 1.0)) + 1.0).astype(np.float32)


COUNTS, TFIDF = Weight("tf", lambda counts: counts), Weight("tfidf", _tf, _idf)
WEIGHTS = {weight.name: weight for weight in (COUNTS, TFIDF)}
