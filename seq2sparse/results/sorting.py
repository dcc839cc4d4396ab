"""Spilling for the commands that have no budget and no workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from seq2sparse.budget import MIB, Budget
from seq2sparse.engines.local import LocalEngine
from seq2sparse.storage.location import Location
from seq2sparse.storage.output import scratch_folder
from seq2sparse.workspace import Job, Silent, Workspace

# Fixed, and small enough for any machine: sorting is a minor part of these commands.
BUDGET = Budget(workers=1, task_bytes=8 * MIB)


@contextmanager
def sorting_job(temp_dir: Location | None) -> Iterator[Job]:
    with scratch_folder(temp_dir) as scratch, LocalEngine(1) as engine:
        yield Job(Workspace(scratch, scratch, BUDGET), engine, Silent())
