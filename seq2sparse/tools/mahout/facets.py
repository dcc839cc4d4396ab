"""How often each distinct text occurs. There may be as many as records, so they are spilled."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Ints, to_arrow, to_numpy
from seq2sparse.engines.workspace import Driver
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import group_sums, key_starts
from seq2sparse.spill.segments import Segment, table, write_segment


class Facets:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._runs: list[Segment] = []

    def add(self, texts: pa.StringArray) -> None:
        distinct, counts = texts.view(pa.binary()).value_counts().flatten()
        self._runs.append(write_segment(self._driver.space, table(key=distinct, count=counts)))

    def drain(self) -> Iterator[tuple[pa.StringArray, Ints]]:
        """The texts added since the last call, in byte order, and their counts."""
        segments, self._runs = self._runs, []
        if not segments:
            return
        spill = Spill(self._driver, segments)
        for key_range in spill.ranges():
            rows = key_range.read()
            firsts = np.flatnonzero(key_starts(rows["key"]))
            texts = rows["key"].take(to_arrow(firsts)).view(pa.string())
            yield texts, group_sums(to_numpy(rows["count"]), firsts)
        spill.remove()
