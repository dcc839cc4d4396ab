"""How often each distinct text occurs. There may be as many as records, so they are spilled."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seq2sparse.arrays import Ints, to_arrow, to_numpy
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import group_sums, key_starts
from seq2sparse.spill.runs import Run, table, write_run
from seq2sparse.workspace import Job


class Facets:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._runs: list[Run] = []

    def add(self, texts: pa.StringArray) -> None:
        distinct, counts = texts.view(pa.binary()).value_counts().flatten()
        self._runs.append(write_run(self._job.space, table(key=distinct, count=counts)))

    def drain(self) -> Iterator[tuple[pa.StringArray, Ints]]:
        """The texts added since the last call, in byte order, and their counts."""
        runs, self._runs = self._runs, []
        if not runs:
            return
        spill = Spill(self._job, runs)
        for key_range in spill.ranges():
            rows = key_range.read()
            firsts = np.flatnonzero(key_starts(rows["key"]))
            texts = rows["key"].take(to_arrow(firsts)).view(pa.string())
            yield texts, group_sums(to_numpy(rows["count"]), firsts)
        spill.remove()
