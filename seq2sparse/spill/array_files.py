"""Array files: named arrays that one task stores and another loads one by one, much as in a `.npz`."""

import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seq2sparse.arrays.basics import binary_array, binary_parts
from seq2sparse.engines.workspace import Workspace
from seq2sparse.storage.location import Location


@dataclass(frozen=True, slots=True)
class ArrayFile:
    location: Location
    index: bytes
    """`contents`, pickled to a fifth of its size, since the driver holds one for each task."""

    @property
    def contents(self) -> dict[str, tuple[int, int, str]]:
        """The offset, length in bytes and dtype of each array."""
        return dict(pickle.loads(self.index))

    def numbers(self, name: str) -> NDArray[Any]:
        offset, length, dtype = self.contents[name]
        return np.frombuffer(self.location.read_range(offset, length) if length else b"", dtype)

    def strings(self, name: str) -> pa.StringArray:
        return binary_array(self.numbers(f"{name}.offsets"), self.numbers(f"{name}.bytes")).view(pa.string())

    def table(self, name: str) -> pa.RecordBatch:
        return pa.ipc.open_stream(pa.py_buffer(self.numbers(name))).read_next_batch()


def write_arrays(
    space: Workspace, **arrays: NDArray[Any] | pa.StringArray | pa.RecordBatch | None
) -> ArrayFile:
    flat = {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            flat[name] = [array.ravel()]
        elif isinstance(array, pa.RecordBatch):
            flat[name] = [np.frombuffer(part.serialize(), np.uint8) for part in (array.schema, array)]
        elif array is not None:
            flat[f"{name}.offsets"], flat[f"{name}.bytes"] = ([part] for part in binary_parts(array))
    location, contents = space.scratch_file(), {}
    with location.create() as file:
        for name, parts in flat.items():
            contents[name] = file.tell(), sum(part.nbytes for part in parts), parts[0].dtype.str
            for part in parts:
                file.write(part.view(np.uint8).data)
    return ArrayFile(location, pickle.dumps(contents))
