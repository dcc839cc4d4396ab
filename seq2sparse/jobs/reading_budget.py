"""Making room in the budget for a Parquet page or footer, which each reading task holds whole."""

from dataclasses import replace

from seq2sparse.engines.budget import DEFAULT_PER_CORE, Budget, plan_budget
from seq2sparse.errors import OptionError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.limits import MIB

# The budget of any worker has this much to spare while it reads.
_SPARE_BYTES = 24 * MIB
_LEAST_BYTES = 128 * MIB


def with_room_to_read(budget: Budget, memory: int | None, corpus: Corpus) -> Budget:
    """Fewer workers or smaller tasks, if need be. Only a --memory that the user gave can be too little."""
    if "parquet" not in corpus.kinds:
        return budget
    from seq2sparse.inputs.tables.memory import reading_need

    total = memory or budget.workers * DEFAULT_PER_CORE
    need = reading_need(corpus.files, corpus.options, total - _LEAST_BYTES + _SPARE_BYTES)
    held = need.size - _SPARE_BYTES
    if held <= 0:
        return budget
    if memory and memory < _LEAST_BYTES + held:
        raise OptionError(
            f"reading {need.cause} takes about {need.size // MIB:,} MiB: give --memory "
            f"{(_LEAST_BYTES + held) // MIB + 1}M or more, or write the file with {need.remedy}"
        )
    # This process has held a footer too, and a lone worker is this process.
    workers = max(1, min(budget.workers, (total - held) // (_LEAST_BYTES + held)))
    rest = plan_budget(workers, max(total - workers * held, workers * _LEAST_BYTES))
    return replace(budget, workers=workers, task_bytes=min(budget.task_bytes, rest.task_bytes))
