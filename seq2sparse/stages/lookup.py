"""Lookup: gives each shard the ids and DFs of its own terms.

Reads a shard's replies. Writes them as a bundle, and spills the dictionary's entries for the terms that the
shard owns: the only n-grams that are ever spelled. Also counts the documents that hold a dictionary term,
which no weight can be computed without. Holds one shard's terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from seq2sparse.spill.bundles import Bundle, write_bundle
from seq2sparse.spill.order import integer_order
from seq2sparse.spill.runs import Run, table, write_run
from seq2sparse.stages.count import Shard
from seq2sparse.stages.replies import Replies, Reply
from seq2sparse.stages.terms import LocalTerms
from seq2sparse.workspace import Job, Workspace


@dataclass(frozen=True)
class Lookup:
    bundle: Bundle
    """ids (-1 outside the dictionary) and dfs for each local term; in_dictionary for each document."""
    entries: Run | None
    """Columns: key (the id), term, score, df. None where the dictionary is a model's."""
    documents: int
    known_tokens: int


def look_up(job: Job, shards: Sequence[Shard], replies: Replies, max_ngram_size: int) -> list[Lookup]:
    items = [(shard, replies.to(shard.number)) for shard in shards]
    lookups = job.map("looking up terms", partial(_look_up, job.space, max_ngram_size), items)
    replies.remove()
    return lookups


def _look_up(space: Workspace, max_ngram_size: int, item: tuple[Shard, Reply]) -> Lookup:
    shard, reply = item[0], item[1].read()
    terms = LocalTerms.load(shard.bundle, max_ngram_size)
    ids, dfs = np.full(len(terms), -1, np.int32), np.zeros(len(terms), np.int64)
    ids[reply["row"]], dfs[reply["row"]] = reply["id"], reply["df"]
    known = ids >= 0

    offsets = shard.bundle.numbers("offsets")
    in_dictionary = np.diff(offsets) > 0
    known_entries = known.take(shard.bundle.numbers("terms"))
    in_dictionary[in_dictionary] = np.logical_or.reduceat(known_entries, offsets[:-1][in_dictionary])

    words = slice(len(terms.words))
    return Lookup(
        write_bundle(space, ids=ids, dfs=dfs, in_dictionary=in_dictionary),
        _spill_entries(space, shard, terms, reply) if "owner" in reply else None,
        int(np.count_nonzero(in_dictionary)),
        int(shard.bundle.numbers("totals")[words][known[words]].sum()),
    )


def _spill_entries(space: Workspace, shard: Shard, terms: LocalTerms, reply: dict[str, Any]) -> Run:
    owned = np.flatnonzero(reply["owner"] == shard.number)
    owned = owned[integer_order(reply["row"][owned])]
    entries = table(
        key=reply["id"][owned].astype(np.uint32),
        term=terms.spell(reply["row"][owned]),
        score=reply["score"][owned],
        df=reply["df"][owned],
    )
    return write_run(space, entries)
