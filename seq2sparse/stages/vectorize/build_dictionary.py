"""Decides which terms enter the dictionary (`-s`, `-ml`, `--maxTerms`), and numbers them.

Reads the shards' candidates, merged by term. Replies to each shard with the ids and DFs of its own terms.
Holds one range of terms, so no process ever has the whole dictionary.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from seq2sparse.arrays.basics import Floats, Ints, Mask, offsets_of, to_arrow, to_numpy
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.errors import EmptyResultError, InputError
from seq2sparse.limits import MAX_TERMS
from seq2sparse.options.groups import VectorOptions
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import Groups, group_rows
from seq2sparse.spill.segments import KeyRange, Segment
from seq2sparse.stages.formulas.association import log_likelihood_ratio
from seq2sparse.stages.formulas.pruning import Pruning
from seq2sparse.stages.shared.replies import Replies, write_replies
from seq2sparse.stages.vectorize.df import Histogram, histogram_of, merge_dfs
from seq2sparse.stages.vectorize.ngrams import NGrams, head_totals
from seq2sparse.stages.vectorize.shards import Shard, by_document


class Dictionary(NamedTuple):
    replies: Replies
    """With the column df."""
    owned: Spill
    """Each term, for the one shard that is to spell it. Columns: key (the shard), row, and the score that
    `wordcount` shows."""
    size: int
    dfs: Histogram
    removed: Counter[str]
    """How many terms each option removed."""


class _Rules(NamedTuple):
    options: VectorOptions
    ngrams: NGrams | None
    pruning: Pruning | None
    first_fragments: Ints | None
    """For each shard, the first fragment of its document, or itself. None where no shard is a fragment.

    Only sorting makes fragments, and there a shard's address is its number.
    """


class _Range(NamedTuple):
    number: int
    rows: KeyRange
    heads: list[KeyRange]
    """The rows before this range that hold the totals of its first n-grams' heads."""
    least_count: int = 0
    ties: int = 0
    """Under --maxTerms: how many terms with exactly `least_count` this range may keep."""


class _Terms(NamedTuple):
    """One range's distinct terms."""

    rows: pa.RecordBatch
    groups: Groups
    counts: Ints
    dfs: Ints
    scores: Floats
    is_ngram: Mask
    kept: Mask
    removed: Counter[str]
    highest_count: int


class _Numbered(NamedTuple):
    replies: Segment
    owned: Segment
    words: int
    ngrams: int
    dfs: Histogram
    removed: Counter[str]
    highest_count: int


def build_dictionary(
    driver: Driver,
    shards: Sequence[Shard],
    candidates: Spill,
    options: VectorOptions,
    ngrams: NGrams | None,
    pruning: Pruning | None = None,
) -> Dictionary:
    """With `pruning`, the terms that it would take from the vectors get no id."""
    groups = by_document(shards)
    first_fragments = np.array([group[0].number for group in groups for _ in group])
    rules = _Rules(options, ngrams, pruning, first_fragments if len(groups) < len(shards) else None)
    ranges = []
    for number, rows in enumerate(candidates.ranges(expansion=0.7)):
        heads = ngrams.keys.prefixes(rows.low) if ngrams and rows.low else []
        ranges.append(_Range(number, rows, [candidates.with_key(head) for head in heads]))
    if options.max_terms is not None:
        counts = driver.map("ranking terms", partial(_count_histogram, rules), ranges)
        ranges = _limit_terms(ranges, counts, options.max_terms)
    # Replies are the largest spill, so their columns have the narrowest types that will do.
    types = np.min_scalar_type(2 * len(ranges)), np.min_scalar_type(sum(shard.documents for shard in shards))
    results = driver.map("numbering terms", partial(_number_terms, driver.space, rules, *types), ranges)

    # All the words come before all the n-grams. Slot 2r is the words of range r, and 2r + 1 its n-grams.
    firsts = offsets_of(np.array([(result.words, result.ngrams) for result in results]).T.ravel())
    _check_size(int(firsts[-1]), max(result.highest_count for result in results), options)
    replies = Replies(driver, [result.replies for result in results], firsts[:-1].reshape(2, -1).T.ravel())
    dfs: Histogram = Counter()
    removed: Counter[str] = Counter()
    for result in results:
        dfs.update(result.dfs)
        removed.update(result.removed)
    owned = Spill(driver, [result.owned for result in results])
    return Dictionary(replies, owned, int(firsts[-1]), dfs, removed)


def _check_size(size: int, highest_count: int, options: VectorOptions) -> None:
    if not highest_count:
        analyzer = options.analyzer
        cause = "--tokenPattern" if analyzer.token_pattern else f"-a {analyzer.name}"
        raise EmptyResultError(f"{cause} leaves no token in the input: check the text, and any stop words")
    if not size:
        raise EmptyResultError(
            f"-s {options.min_support} removes every term: the highest count is {highest_count:,}; "
            "-s 1 would work"
        )
    if size > MAX_TERMS:
        raise InputError(
            f"{size:,} terms are more than a vector can hold: give --maxTerms {MAX_TERMS} or less"
        )


def _merge(rules: _Rules, terms: _Range) -> _Terms:
    options, ngrams, rows = rules.options, rules.ngrams, terms.rows.read_unsorted()
    if terms.heads:
        before = pa.concat_batches([head.read_unsorted() for head in terms.heads])
        # A prefix of the range's first key may also be a term, which belongs to an earlier range.
        rows = pa.concat_batches([before.filter(before["is_head"].cast(pa.bool_())), rows])
    groups = group_rows(rows["key"])
    counts, dfs = groups.sums(to_numpy(rows["count"])), merge_dfs(rows, groups, rules.first_fragments)
    scores, is_ngram = counts.astype(np.float64), np.zeros(len(counts), np.bool_)
    is_head = to_numpy(rows["is_head"]).take(groups.first_rows) > 0 if ngrams else np.zeros_like(is_ngram)
    kept = ~is_head & (counts >= options.min_support)
    removed = Counter(min_support=int(np.count_nonzero(~is_head & ~kept)))
    if ngrams:
        sizes = ngrams.keys.lengths(rows["key"].take(to_arrow(groups.first_rows)))
        is_ngram = sizes > 1
        scored = np.flatnonzero(kept & is_ngram)
        heads = head_totals(sizes, is_head, counts, scored)
        tails = to_numpy(rows["tail"]).take(groups.first_rows.take(scored)).astype(np.int64)
        scores[scored] = log_likelihood_ratio(counts[scored], heads, tails, ngrams.total)
        # Mahout keeps the threshold as a float.
        with np.errstate(over="ignore"):
            weak = scored[scores[scored] < float(np.float32(options.min_llr))]
        kept[weak], removed["min_llr"] = False, len(weak)
    if rules.pruning:
        kept &= (dfs >= rules.pruning.min_df) & (dfs <= rules.pruning.max_df[options.weight])
    highest_count = int(counts.max(initial=0, where=~is_head))
    return _Terms(rows, groups, counts, dfs, scores, is_ngram, kept, removed, highest_count)


def _count_histogram(rules: _Rules, terms: _Range) -> Histogram:
    merged = _merge(rules, terms)
    return histogram_of(merged.counts[merged.kept])


def _limit_terms(ranges: list[_Range], counts: list[Histogram], room: int) -> list[_Range]:
    """Finds the count at which the dictionary is full, and gives the room left to the earliest ranges."""
    overall: Histogram = Counter()
    for histogram in counts:
        overall.update(histogram)
    for least_count in sorted(overall, reverse=True):
        if overall[least_count] >= room:
            break
        room -= overall[least_count]
    else:
        return ranges
    limited = []
    for terms, histogram in zip(ranges, counts, strict=True):
        limited.append(terms._replace(least_count=least_count, ties=min(room, histogram[least_count])))
        room -= limited[-1].ties
    return limited


def _number_terms(
    space: Workspace, rules: _Rules, slot_type: DTypeLike, df_type: DTypeLike, terms: _Range
) -> _Numbered:
    merged = _merge(rules, terms)
    kept = merged.kept & (merged.counts > terms.least_count)
    kept[np.flatnonzero(merged.kept & (merged.counts == terms.least_count))[: terms.ties]] = True
    if rules.options.max_terms is not None:
        merged.removed["max_terms"] = int(np.count_nonzero(merged.kept & ~kept))

    words, others = np.flatnonzero(kept & ~merged.is_ngram), np.flatnonzero(kept & merged.is_ngram)
    ranks = np.zeros(len(kept), np.uint32)
    ranks[words], ranks[others] = np.arange(len(words)), np.arange(len(others))
    term_of_row = merged.groups.of_row
    rows = np.flatnonzero(kept.take(term_of_row))
    slots, dfs = merged.is_ngram.astype(slot_type) + 2 * terms.number, merged.dfs.astype(df_type)
    replies = write_replies(space, merged.rows, rows, term_of_row.take(rows), slot=slots, rank=ranks, df=dfs)

    is_owner = np.zeros(len(term_of_row), np.bool_)
    is_owner[merged.groups.first_rows] = kept
    rows = np.flatnonzero(is_owner)
    owned = write_replies(space, merged.rows, rows, term_of_row.take(rows), score=merged.scores)
    histogram = histogram_of(dfs.compress(kept))
    return _Numbered(replies, owned, len(words), len(others), histogram, merged.removed, merged.highest_count)
