"""What an analyzer makes of a batch of texts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass
class Tokens:
    """Text `i` is the terms of `vocabulary` at `ids[offsets[i] : offsets[i + 1]]`.

    The vocabulary is in no order. Each of its terms is distinct and is used at least once.
    """

    vocabulary: pa.StringArray
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
