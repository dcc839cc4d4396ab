"""Sorts the input's records by key, and makes a shard of each range of them.

Reads the input's splits, and spills their records. A later task reads one range of keys, so the records of
a key meet. In key order, the part comes before the key, so a part file is the shards end to end.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Ints, binary_parts, join_strings, to_arrow
from seq2sparse.arrays.buffers import from_numbers
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.inputs.discover import Corpus
from seq2sparse.inputs.splits import plan_splits
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.segments import KeyRange, Segment, write_segments
from seq2sparse.stages.shared.parts import part_of
from seq2sparse.stages.vectorize.count_terms import Counted, Counting, count_shard, tokenize_records
from seq2sparse.stages.vectorize.order.read_splits import Findings, SplitReader, read_splits
from seq2sparse.stages.vectorize.order.repeated_keys import document_starts

# Sorting text takes less memory than counting it, and fewer segments merge faster.
_EXPANSION = 0.4
# The workers start at different times, and short tasks still let them end together. On HDFS, opening
# the file for each costs more than that saves.
_LEAST_LOCAL_TASKS = 16
_PART = np.dtype(">u4")
# A record's position is its split's number, followed by this many bits for its row within the split.
_ROW_BITS = 40


def sort_documents(
    driver: Driver, corpus: Corpus, parts: int, with_positions: bool, only: pa.Array | None
) -> tuple[list[Segment], Findings]:
    """Spills the corpus, or those of its records whose keys are in `only`."""
    least_tasks = _LEAST_LOCAL_TASKS if corpus.is_local else 1
    splits = plan_splits(corpus, driver.space.budget.share(corpus.size, _EXPANSION, least_tasks))
    task = partial(_spill_split, driver.space, parts, with_positions, only)
    results, findings = read_splits(driver, "reading", corpus, splits, task)
    return [segment for segments in results for segment in segments], findings


def count_sorted(driver: Driver, counting: Counting, records: Spill, parts: int) -> list[Counted]:
    ranges = records.ranges(expansion=counting.options.expansion, split_keys=True)
    counted = driver.map("tokenizing", partial(_count_range, counting, parts), list(enumerate(ranges)))
    records.remove()
    return counted


def _spill_split(
    space: Workspace, parts: int, with_positions: bool, only: pa.Array | None, reader: SplitReader
) -> list[Segment]:
    def batches() -> Iterator[pa.RecordBatch]:
        position = reader.number << _ROW_BITS
        for records in reader:
            if with_positions:
                positions = np.arange(position, position + len(records), dtype=np.uint64)
                records = records.append_column("position", to_arrow(positions))
                position += len(records)
            if only is not None:
                records = records.filter(pc.is_in(records["key"].view(pa.string()), only))
            if parts > 1:
                prefixes = from_numbers(part_of(records["key"], parts), _PART.str)
                records = records.set_column(0, "key", join_strings([prefixes, records["key"]], ""))
            yield records

    # A little over a split's size, so that its last few records do not make a segment of their own.
    return write_segments(space, batches(), int(1.25 * space.budget.task_bytes / _EXPANSION))


def _count_range(counting: Counting, parts: int, item: tuple[int, KeyRange]) -> Counted:
    number, key_range = item
    records, part_of_records = _with_own_keys(key_range.read(), parts)
    firsts = np.flatnonzero(document_starts(records, key_range))
    tokenized = tokenize_records(counting, [records])
    del records
    shard, candidates = count_shard(counting, number, tokenized, firsts)
    fragment_of = None if key_range.fragment is None else number - key_range.fragment
    return Counted(shard._replace(fragment_of=fragment_of).in_parts(part_of_records[firsts]), candidates)


def _with_own_keys(records: pa.RecordBatch, parts: int) -> tuple[pa.RecordBatch, Ints]:
    """Puts the records' own keys in place of what they were sorted by. Also gives the part of each."""
    keys = records["own_key" if "own_key" in records.schema.names else "key"]
    numbers = np.zeros(len(records), np.uint32)
    if parts > 1:
        numbers = binary_parts(pc.binary_slice(keys, 0, _PART.itemsize))[1].view(_PART).astype(np.uint32)
        keys = pc.binary_replace_slice(keys, 0, _PART.itemsize, b"")
    return records.set_column(0, "key", keys), numbers
