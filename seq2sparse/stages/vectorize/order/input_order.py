"""Makes shards of the records as they are read, which leaves them in input order without a sort.

Only the keys are spilled, to find repeats. A split too large for one worker to tokenize, such as a
compressed file, is cut into batches in scratch space, which all workers then share. Holds one shard's text.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seq2sparse.engines.tuning import release_memory_above
from seq2sparse.engines.workspace import Driver
from seq2sparse.inputs.discover import Corpus
from seq2sparse.inputs.splits import plan_splits
from seq2sparse.spill.array_files import ArrayFile, write_arrays
from seq2sparse.spill.segments import Segment, group_batches, join_batches
from seq2sparse.stages.vectorize.count_terms import Counted, Counting, count_shard, tokenize_records
from seq2sparse.stages.vectorize.order.read_splits import Findings, SplitReader, read_splits
from seq2sparse.stages.vectorize.order.repeated_keys import spill_keys


class _Plan(NamedTuple):
    counting: Counting
    splits: int
    shard_bytes: int
    most_split_bytes: int
    """A larger split is cut into batches, which all workers share."""
    batch_bytes: int


class _Batch(NamedTuple):
    """The records of a shard that is still to be counted."""

    address: int
    file: ArrayFile

    def read(self) -> Iterator[list[pa.RecordBatch]]:
        """A generator, so that only its consumer holds the records, and can free them."""
        yield [self.file.table("records")]


class _Done(NamedTuple):
    counted: Counted
    keys: Segment


def count_in_input_order(
    driver: Driver, counting: Counting, corpus: Corpus
) -> tuple[list[Counted], list[Segment], Findings]:
    """The shards, in which each record is a document, and the segments of their keys."""
    budget, expansion = driver.space.budget, counting.options.expansion
    # The sizes of splits are in bytes of the files, and those of shards in bytes of text.
    inflation = corpus.survey.inflation
    # A split's last shard is part empty. So once tasks are many enough to balance, each makes several.
    long_split_bytes = budget.share(corpus.size, expansion * inflation / 4, least_tasks=16 * budget.workers)
    split_bytes = max(budget.share(corpus.size, expansion * inflation), long_split_bytes)
    splits = plan_splits(corpus, split_bytes)
    shard_bytes = max(1, budget.task_bytes // expansion)
    half_a_share = max(split_bytes, corpus.size // (2 * budget.workers))
    # With a margin, since splits end at rows or row groups, and so are uneven.
    most_split_bytes = int(1.5 * half_a_share) if budget.workers > 1 else corpus.size
    batch_bytes = min(shard_bytes, int(half_a_share * inflation))
    plan = _Plan(counting, len(splits), shard_bytes, most_split_bytes, batch_bytes)
    count_batch = partial(_count_batch, counting)
    if len(splits) == 1 and splits[0].size > most_split_bytes and driver.space.runs_once:
        # This process reads, while the other workers already tokenize.
        reader = SplitReader(0, splits[0], budget.task_bytes)
        done = driver.map_stream("tokenizing", count_batch, _cut(plan, reader))
        findings = reader.findings
    else:
        by_split, findings = read_splits(driver, "tokenizing", corpus, splits, partial(_read_split, plan))
        results = [result for results in by_split for result in results]
        batches = [result for result in results if isinstance(result, _Batch)]
        shared = iter(driver.map("tokenizing batches", count_batch, batches))
        done = [next(shared) if isinstance(result, _Batch) else result for result in results]
    return [result.counted for result in done], [result.keys for result in done], findings


def _read_split(plan: _Plan, reader: SplitReader) -> list[_Done | _Batch]:
    if reader.split.size > plan.most_split_bytes:
        return list(_cut(plan, reader))
    # A little over a split's size, so that its last few records do not make a shard of their own.
    batches = group_batches(reader, int(1.1 * plan.shard_bytes))
    return list(_count(plan.counting, _addresses(plan, reader), batches))


def _addresses(plan: _Plan, reader: SplitReader) -> Iterator[int]:
    """No split knows how many shards the others make, so their addresses are interleaved."""
    return count(reader.number, plan.splits)


def _cut(plan: _Plan, reader: SplitReader) -> Iterator[_Batch]:
    batches = join_batches(reader, plan.batch_bytes)
    for address, records in zip(_addresses(plan, reader), batches, strict=False):
        yield _Batch(address, write_arrays(plan.counting.space, records=records))


def _count_batch(counting: Counting, batch: _Batch) -> _Done:
    (done,) = _count(counting, count(batch.address), batch.read())
    counting.space.discard(batch.file.location)
    return done


def _count(
    counting: Counting, addresses: Iterator[int], batches: Iterator[list[pa.RecordBatch]]
) -> Iterator[_Done]:
    for records in batches:
        keys = spill_keys(counting.space, records)
        tokenized = tokenize_records(counting, records)
        del records
        yield _Done(count_shard(counting, next(addresses), tokenized, np.arange(len(tokenized.keys))), keys)
        del tokenized
        # A small compressed split can hold hundreds of shards, and the heap would grow with each.
        release_memory_above(counting.space.budget.idle_bytes)
