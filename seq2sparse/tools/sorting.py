"""Spilling for the commands that have no budget and no workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from seq2sparse.engines.budget import Budget
from seq2sparse.engines.local import LocalEngine
from seq2sparse.engines.workspace import Driver, Silent, Workspace
from seq2sparse.limits import MIB
from seq2sparse.storage.location import Location
from seq2sparse.storage.publish.output import scratch_folder

# Fixed, and small enough for any machine: sorting is a minor part of these commands.
BUDGET = Budget(workers=1, task_bytes=8 * MIB)


@contextmanager
def sorting_driver(temp_dir: Location | None, budget: Budget = BUDGET) -> Iterator[Driver]:
    with scratch_folder(temp_dir) as scratch, LocalEngine(1) as engine:
        yield Driver(Workspace(scratch, scratch, budget), engine, Silent())
