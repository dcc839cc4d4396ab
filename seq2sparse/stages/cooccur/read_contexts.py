"""Contexts: tokenizes the lines within which words co-occur.

Reads the input's splits. Writes shards of token ids, and asks for each word's rank and for its total
`Σ N(word, ·)`, which is thus known before any pair is counted. Holds one batch of text.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays.basics import Ints, to_arrow
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.inputs.discover import Corpus
from seq2sparse.inputs.splits import Split, plan_splits, read_texts
from seq2sparse.options.groups import PairOptions
from seq2sparse.options.tokens import AnalyzerSpec
from seq2sparse.spill.array_files import ArrayFile, write_arrays
from seq2sparse.spill.segments import Segment, write_segment
from seq2sparse.stages.shared.replies import candidate_rows
from seq2sparse.stages.shared.tokenize import tokenize


class Contexts(NamedTuple):
    number: int
    arrays: ArrayFile
    """words, ids, the offsets of the lines, and `paired`: the words that have a neighbour."""
    words: Segment
    lines: int
    tokens: int
    occurrences: int
    malformed: int


def read_contexts(driver: Driver, corpus: Corpus, options: PairOptions) -> list[Contexts]:
    splits = plan_splits(corpus, driver.space.budget.share(corpus.size))
    task = partial(_read_split, driver.space, options, len(splits))
    return [shard for shards in driver.map("tokenizing", task, list(enumerate(splits))) for shard in shards]


def _read_split(
    space: Workspace, options: PairOptions, splits: int, item: tuple[int, Split]
) -> list[Contexts]:
    number, split = item
    shards = []
    for batch in read_texts(split, space.budget.task_bytes):
        tokens = _tokenize_lines(options.analyzer, batch.texts)
        totals = _neighbour_totals(tokens, options.window, space.budget.batch_entries)
        paired = np.flatnonzero(totals)
        words = tokens.vocabulary.take(to_arrow(paired)).view(pa.binary())
        shards.append(
            Contexts(
                number,
                write_arrays(
                    space, words=tokens.vocabulary, ids=tokens.ids, offsets=tokens.offsets, paired=paired
                ),
                write_segment(space, candidate_rows(number, words, weight=totals[paired])),
                len(tokens.offsets) - 1,
                len(tokens.ids),
                int(totals.sum()),
                batch.malformed,
            )
        )
        # No split knows how many shards the others make, so their numbers are interleaved.
        number += splits
    return shards


def _tokenize_lines(analyzer: AnalyzerSpec, texts: pa.Array) -> Tokens:
    """Stored tokens have no lines any more, so there each document is a context."""
    if texts.type == pa.string() and pc.match_substring_regex(texts, r"[\r\n]").true_count:
        # The line ends of Hadoop's LineReader.
        texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
        texts = pc.split_pattern(texts, "\n").flatten()
    # A line has no key, so a message names it by its text.
    return tokenize(analyzer, texts, keys=texts)


def lines_of(offsets: Ints, start: int, stop: int) -> Ints:
    """The line of each token from `start` up to `stop`."""
    first, last = offsets.searchsorted([start, stop], "right") - 1
    bounds = offsets[first : last + 2].clip(start, stop)
    return np.repeat(np.arange(first, first + len(bounds) - 1), np.diff(bounds))


def _neighbour_totals(tokens: Tokens, window: int, batch_entries: int) -> Ints:
    totals = np.zeros(len(tokens.vocabulary), np.int64)
    step = max(batch_entries, len(totals))
    for start in range(0, len(tokens.ids), step):
        stop = min(start + step, len(tokens.ids))
        places, lines = np.arange(start, stop), lines_of(tokens.offsets, start, stop)
        before, after = places - tokens.offsets.take(lines), tokens.offsets.take(lines + 1) - places - 1
        neighbours = np.minimum(before, window) + np.minimum(after, window)
        totals += np.bincount(tokens.ids[start:stop], neighbours, len(totals)).astype(np.int64)
    return totals
