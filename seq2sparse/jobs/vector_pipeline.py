"""The stages of the main job and `transform`. Each gives the finished files by name, and a summary."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from seq2sparse.engines.workspace import Driver
from seq2sparse.formats import file_names
from seq2sparse.inputs.discover import Corpus
from seq2sparse.options.groups import FileOptions, VectorOptions
from seq2sparse.results.summary import VectorSummary
from seq2sparse.spill.merge import Spill
from seq2sparse.stages.formulas.pruning import plan_pruning, pruned_terms, refuse_empty_vectors
from seq2sparse.stages.shared.assemble_files import Files, OutputFile
from seq2sparse.stages.vectorize.build_dictionary import build_dictionary
from seq2sparse.stages.vectorize.count_terms import Shard, count_documents, count_shards, spelled_candidates
from seq2sparse.stages.vectorize.look_up_terms import Lookup, look_up
from seq2sparse.stages.vectorize.match_model import SpilledModel, answer_from_model
from seq2sparse.stages.vectorize.ngrams import ngram_candidates, word_candidates
from seq2sparse.stages.vectorize.sort_documents import sort_documents
from seq2sparse.stages.vectorize.write_term_files import write_term_files
from seq2sparse.stages.vectorize.write_vectors import Recipe, VectorFiles, write_vectors


def vectorize(
    driver: Driver, corpus: Corpus, options: VectorOptions, files: FileOptions
) -> tuple[Files, VectorSummary]:
    documents = sort_documents(driver, corpus, files.num_reducers)
    list_candidates = spelled_candidates if options.max_ngram_size == 1 else word_candidates
    shards, candidates = count_shards(driver, corpus, documents.rows, options, files, list_candidates)
    ngrams = None
    if options.max_ngram_size > 1:
        candidates, ngrams = ngram_candidates(driver, shards, candidates, options.max_ngram_size)
    dictionary = build_dictionary(driver, shards, Spill(driver, candidates), options, ngrams)
    lookups = look_up(driver, shards, dictionary.replies, options.max_ngram_size, dictionary.owned)
    n = count_documents(shards, [lookup.documents for lookup in lookups])
    pruning = plan_pruning(options, dictionary.dfs, n)
    refuse_empty_vectors(options, dictionary.dfs, pruning)
    entries = Spill(driver, [segment for lookup in lookups for segment in lookup.entries])
    terms = write_term_files(driver, entries, dictionary.size, n, options, files)
    vectors = _write(driver, Recipe(options, files, dictionary.size, pruning), shards, lookups, terms.outputs)

    pruned = pruned_terms(pruning, options, dictionary.dfs)
    return vectors.finished, VectorSummary(
        **_document_counts(corpus, documents.malformed, shards, lookups, vectors),
        n=n,
        dictionary_terms=dictionary.size,
        dictionary_files=terms.dictionary_files,
        kept_terms=dictionary.size - sum(pruned.values()),
        removed_terms={**dictionary.removed, **pruned},
    )


def transform(
    driver: Driver,
    corpus: Corpus,
    model: SpilledModel,
    options: VectorOptions,
    files: FileOptions,
    only: pa.Array | None = None,
) -> tuple[Files, VectorSummary]:
    """The same stages, with the model's ids and DFs in place of a new dictionary. `only` picks keys."""
    documents = sort_documents(driver, corpus, files.num_reducers, only)
    shards, candidates = count_shards(driver, corpus, documents.rows, options, files, spelled_candidates)
    lookups = look_up(driver, shards, answer_from_model(driver, model, candidates), options.max_ngram_size)
    pruning = plan_pruning(options, model.dfs, model.documents)
    vectors = _write(driver, Recipe(options, files, model.size, pruning), shards, lookups, model.files)

    pruned = pruned_terms(pruning, options, model.dfs)
    return vectors.finished, VectorSummary(
        **_document_counts(corpus, documents.malformed, shards, lookups, vectors),
        n=model.documents,
        dictionary_terms=model.dfs.total(),
        dictionary_files=sum(path.startswith(file_names.DICTIONARY) for path in model.files),
        kept_terms=model.dfs.total() - sum(pruned.values()),
        removed_terms=pruned,
    )


def _write(
    driver: Driver,
    recipe: Recipe,
    shards: Sequence[Shard],
    lookups: Sequence[Lookup],
    others: dict[str, OutputFile],
) -> VectorFiles:
    """The vectors and all other files. The tokens' are finished already, unless they must go to HDFS."""
    written = [shard.tokens_file for shard in shards if shard.tokens_file and shard.records]
    tokens = {f"{file_names.TOKENS}/{file_names.part_name(n, 'm')}": file for n, file in enumerate(written)}
    if driver.space.uploads:
        others, tokens = {path: OutputFile([file]) for path, file in tokens.items()} | others, {}
    vectors = write_vectors(driver, recipe, shards, lookups, others)
    vectors.finished.update((path, file.location) for path, file in tokens.items())
    return vectors


def _document_counts(
    corpus: Corpus, malformed: int, shards: Sequence[Shard], lookups: Sequence[Lookup], vectors: VectorFiles
) -> dict[str, Any]:
    records, tokens = sum(shard.records for shard in shards), sum(shard.tokens for shard in shards)
    documents = count_documents(shards, [shard.documents for shard in shards])
    return {
        "files": len(corpus.files),
        "skipped_files": corpus.skipped,
        "malformed_documents": malformed,
        "tokens": tokens,
        "unknown_tokens": tokens - sum(lookup.known_tokens for lookup in lookups),
        "records": records,
        "merged_records": records - documents,
        "dropped_documents": vectors.dropped,
        "vectors": documents - vectors.dropped,
        "entries": vectors.entries,
    }
