"""Lookup: gives each shard the ids and DFs of its own terms.

Reads a shard's replies. Writes them as a bundle, and spills the dictionary's entries for the terms that the
shard owns: the only n-grams that are ever spelled. Also counts the documents that hold a dictionary term,
which no weight can be computed without. Holds one shard's terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from seq2sparse.spill.bundles import Bundle, write_bundle
from seq2sparse.spill.runs import Run, table, write_runs
from seq2sparse.stages.count import Shard
from seq2sparse.stages.replies import Replies, Reply
from seq2sparse.stages.terms import LocalTerms
from seq2sparse.workspace import Job, Workspace


@dataclass(frozen=True)
class Lookup:
    bundle: Bundle
    """ids (-1 outside the dictionary) and dfs for each local term; in_dictionary for each document."""
    entries: list[Run]
    """Columns: key (the id), term, score, df. There are none where the dictionary is a model's."""
    documents: int
    known_tokens: int


def look_up(job: Job, shards: Sequence[Shard], replies: Replies, max_ngram_size: int) -> list[Lookup]:
    items = [(shard, replies.to(shard.number)) for shard in shards]
    lookups = job.map("looking up terms", partial(_look_up, job.space, max_ngram_size), items)
    replies.remove()
    return lookups


def _look_up(space: Workspace, max_ngram_size: int, item: tuple[Shard, Reply]) -> Lookup:
    shard, reply = item
    terms = LocalTerms.load(shard.bundle, max_ngram_size)
    ids, dfs = np.full(len(terms), -1, np.int32), np.zeros(len(terms), np.int64)
    scores = np.full(len(terms), np.nan)
    for columns in reply.batches():
        rows = columns["row"].astype(np.intp)
        ids[rows], dfs[rows] = columns["id"], columns["df"]
        if "owner" in columns:
            scores[rows] = np.where(columns["owner"] == shard.number, columns["score"], np.nan)
    owned = np.flatnonzero(~np.isnan(scores))
    entries = (
        table(key=ids[rows].view(np.uint32), term=terms.spell(rows), score=scores[rows], df=dfs[rows])
        for rows in np.split(owned, range(space.budget.batch_entries, len(owned), space.budget.batch_entries))
        if len(rows)
    )

    known, offsets = ids >= 0, shard.bundle.numbers("offsets")
    in_dictionary = np.diff(offsets) > 0
    known_entries = known.take(shard.bundle.numbers("terms"))
    in_dictionary[in_dictionary] = np.logical_or.reduceat(known_entries, offsets[:-1][in_dictionary])

    words = slice(len(terms.words))
    return Lookup(
        write_bundle(space, ids=ids, dfs=dfs, in_dictionary=in_dictionary),
        write_runs(space, entries, 2 * space.budget.task_bytes),
        int(np.count_nonzero(in_dictionary)),
        int(shard.bundle.numbers("totals")[words][known[words]].sum()),
    )
