"""From the shards' candidates to the dictionary, each shard's ids, N and the limits on DF."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seq2sparse.engines.workspace import Driver
from seq2sparse.options.groups import VectorOptions
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.segments import Segment
from seq2sparse.stages.formulas.pruning import Pruning, plan_pruning, pruned_terms, refuse_empty_vectors
from seq2sparse.stages.vectorize.build_dictionary import Dictionary, build_dictionary
from seq2sparse.stages.vectorize.look_up_terms import Lookup, look_up
from seq2sparse.stages.vectorize.ngrams import ngram_candidates
from seq2sparse.stages.vectorize.shards import Shard, by_document, count_documents


class ChosenTerms(NamedTuple):
    dictionary: Dictionary
    lookups: list[Lookup]
    pruning: Pruning
    mean_length: float
    kept: int
    """How many terms stay in the vectors."""
    removed: dict[str, int]
    """How many each option took from the dictionary or the vectors."""


def choose_terms(
    driver: Driver, shards: Sequence[Shard], segments: Sequence[Segment], options: VectorOptions
) -> ChosenTerms:
    """Pruning needs N, which needs a dictionary. So `--compact` builds a draft first, and prunes by that."""
    ngrams = None
    if options.max_ngram_size > 1:
        segments, ngrams = ngram_candidates(driver, shards, segments, options.max_ngram_size)
    candidates = Spill(driver, segments)
    needs_draft = options.compact and (options.limits_df or options.max_terms is not None)
    first = replace(options, compact=False, max_terms=None if needs_draft else options.max_terms)
    dictionary = build_dictionary(driver, shards, candidates, first, ngrams)
    if needs_draft:
        dictionary.owned.remove()
    else:
        candidates.remove()
    owned = None if needs_draft else dictionary.owned
    lookups = look_up(driver, shards, dictionary.replies, options.max_ngram_size, owned)
    documents, tokens = _size(shards, lookups, options.count_empty)
    pruning = plan_pruning(first, dictionary.dfs, documents)
    refuse_empty_vectors(first, dictionary.dfs, pruning)
    pruned = pruned_terms(pruning, options, dictionary.dfs)
    kept = dictionary.dfs.total() - sum(pruned.values())
    if needs_draft:
        dictionary = build_dictionary(driver, shards, candidates, options, ngrams, pruning)
        candidates.remove()
        lookups = look_up(
            driver, shards, dictionary.replies, options.max_ngram_size, dictionary.owned, lookups
        )
        kept = dictionary.dfs.total()
    return ChosenTerms(
        dictionary, lookups, pruning, tokens / documents, kept, {**dictionary.removed, **pruned}
    )


def _size(shards: Sequence[Shard], lookups: Sequence[Lookup], count_empty: bool) -> tuple[int, int]:
    """N, and the tokens of those N documents."""
    if count_empty:
        return count_documents(shards, [shard.documents for shard in shards]), sum(s.tokens for s in shards)
    tokens = 0
    for group in by_document(shards):
        if len(group) == 1:
            tokens += lookups[group[0].number].length
        elif any(lookups[fragment.number].documents for fragment in group):
            tokens += sum(fragment.tokens for fragment in group)
    return count_documents(shards, [lookup.documents for lookup in lookups]), tokens
