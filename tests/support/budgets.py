"""Budgets far below any that a user can set, to force many splits, spills and chunks on a small input."""

from contextlib import contextmanager

from seq2sparse.engines.budget import Budget

# What `running.run` passes to the command.
SIZES = {}


@contextmanager
def sizes(**given):
    SIZES.update(given)
    try:
        yield
    finally:
        SIZES.clear()


def tiny_budget(task_bytes=400, fan_in=3, chunk_unit=None, workers=1, **others):
    """With `chunk_unit`, a dictionary file takes that many times 100 bytes."""
    budget = Budget(
        workers,
        task_bytes,
        least_task_bytes=1,
        least_block_bytes=48,
        fan_in=fan_in,
        batch_entries=24,
        **others,
    )
    return sizes(budget=budget, **({"chunk_bytes": 100 * chunk_unit} if chunk_unit else {}))
