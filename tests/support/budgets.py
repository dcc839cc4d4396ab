"""Budgets far below any that a user can set, to force many splits, spills and chunks on a small input."""

from contextlib import contextmanager
from unittest import mock

from seq2sparse.engines.budget import Budget


@contextmanager
def tiny_budget(task_bytes=400, fan_in=3, chunk_unit=None, **sizes):
    """With `chunk_unit`, the default -chunk of 100 means that many times 100 bytes."""
    sizes |= {"least_task_bytes": 1, "least_block_bytes": 48, "fan_in": fan_in, "batch_entries": 24}
    budget = Budget(1, task_bytes, **sizes)
    with (
        mock.patch("seq2sparse.jobs.run_context.plan_budget", return_value=budget),
        mock.patch("seq2sparse.options.keywords.MIB", chunk_unit or 1 << 20),
    ):
        yield
