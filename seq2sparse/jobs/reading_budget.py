"""Making room in the budget for a Parquet page or footer, which each reading task holds whole."""

from dataclasses import replace

from seq2sparse.engines.budget import DEFAULT_PER_CORE, LEAST_PER_WORKER, Budget, plan_budget
from seq2sparse.errors import OptionError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.limits import MIB

# The budget of any worker has this much to spare while it reads.
_SPARE_BYTES = 24 * MIB


def with_room_to_read(budget: Budget, memory: int | None, corpus: Corpus) -> Budget:
    """Fewer workers or smaller tasks, if need be. Only a --memory that the user gave can be too little."""
    if "parquet" not in corpus.kinds:
        return budget
    from seq2sparse.inputs.tables.memory import reading_need

    total, least = memory or budget.workers * DEFAULT_PER_CORE, LEAST_PER_WORKER + budget.client_bytes
    need = reading_need(corpus.files, corpus.is_local, corpus.options, total - least + _SPARE_BYTES)
    held = need.size - _SPARE_BYTES
    if held <= 0:
        return budget
    if memory and memory < least + held:
        raise OptionError(
            f"reading {need.cause} takes about {need.size // MIB:,} MiB: give --memory "
            f"{(least + held) // MIB + 1}M or more, or write the file with {need.remedy}"
        )
    # This process has held a footer too, and a lone worker is this process.
    workers = max(1, min(budget.workers, (total - held) // (least + held)))
    rest = plan_budget(workers, max(total - workers * held, workers * least), budget.client_bytes)
    return replace(budget, workers=workers, task_bytes=min(budget.task_bytes, rest.task_bytes))
