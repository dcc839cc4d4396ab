"""Turns the input into shards in the order of the output, by the cheapest way that its keys allow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seq2sparse.engines.workspace import Driver
from seq2sparse.errors import EmptyResultError, InputError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.segments import Segment, table
from seq2sparse.stages.vectorize.count_terms import Counted, Counting, count_shard, tokenize_records
from seq2sparse.stages.vectorize.order.input_order import count_in_input_order
from seq2sparse.stages.vectorize.order.read_splits import Findings
from seq2sparse.stages.vectorize.order.repeated_keys import RepeatedKeyError, any_key_merges, place_documents
from seq2sparse.stages.vectorize.order.sort_documents import count_sorted, sort_documents
from seq2sparse.stages.vectorize.shards import Shard, by_document


class Sharded(NamedTuple):
    shards: list[Shard]
    candidates: list[Segment]
    findings: Findings


def make_shards(driver: Driver, counting: Counting, corpus: Corpus, only: pa.Array | None = None) -> Sharded:
    """`only` picks some keys, in key order."""
    try:
        counted, findings = _count(driver, counting, corpus, only)
    except RepeatedKeyError as repeat:
        key, *sources = repeat.args
        files = dict.fromkeys(str(corpus.files[source]) for source in sources if source >= 0)
        copies = "if one is a copy of the other, leave it out; otherwise " if len(files) > 1 else ""
        raise InputError(
            f"the key {key!r:.200} is repeated in {' and '.join(files)}: {copies}give --repeatedKeys merge "
            "to add such records up, last to keep the latest, or number to make each record a document"
        ) from None
    if not counted:
        if not corpus.options.allow_empty:
            raise EmptyResultError(
                f"the input holds no documents: its first file is {corpus.files[0]}; check -i (transform "
                "takes --allowEmpty)"
            )
        nothing = tokenize_records(
            counting, [table(key=pa.nulls(0, pa.binary()), text=pa.nulls(0, pa.string()))]
        )
        counted = [count_shard(counting, 0, nothing, np.arange(0))]
    shards = [shard._replace(number=number) for number, (shard, _) in enumerate(counted)]
    # In the order of their addresses, so that the replies come out sorted.
    candidates = [
        segment for _, own in sorted(counted, key=lambda each: each.shard.address) for segment in own
    ]
    return Sharded(_number_rows(shards, counting), candidates, findings)


def _count(
    driver: Driver, counting: Counting, corpus: Corpus, only: pa.Array | None
) -> tuple[list[Counted], Findings]:
    in_input_order, repeats = counting.files.row_order == "input", corpus.options.repeated_keys
    if in_input_order and repeats not in ("merge", "last"):
        counted, keys, findings = count_in_input_order(driver, counting, corpus)
        if not counted or not any_key_merges(driver, Spill(driver, keys)):
            return counted, findings
        # Text keys in SequenceFiles merge unasked. That is rare enough to start again for.
        for shard, candidates in counted:
            for file in filter(None, [shard.arrays, shard.tokens_file, *candidates]):
                file.location.remove()
    parts, needs_places = (
        1 if in_input_order else counting.files.num_reducers,
        in_input_order or repeats == "last",
    )
    segments, findings = sort_documents(driver, corpus, parts, needs_places, only)
    if not segments:
        return [], findings
    records = Spill(driver, segments)
    if needs_places:
        records = place_documents(driver, records, keep_last=repeats == "last", by_position=in_input_order)
    return count_sorted(driver, counting, records, parts), findings


def _number_rows(shards: Sequence[Shard], counting: Counting) -> list[Shard]:
    """Tells each shard its first row and, in input order, its parts: equal ranges of consecutive rows."""
    numbered, rows = [], 0
    for group in by_document(shards):
        numbered += [shard._replace(first_row=rows) for shard in group]
        rows += max(shard.documents for shard in group)
    if counting.files.row_order != "input":
        return numbered
    return [shard.in_equal_parts(counting.files.num_reducers, rows) for shard in numbered]
