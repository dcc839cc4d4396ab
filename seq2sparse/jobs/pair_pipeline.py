"""The stages of `cooccur`, in order. It gives the finished files by name, and a summary."""

from seq2sparse.engines.workspace import Driver
from seq2sparse.errors import EmptyResultError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.options.groups import FileOptions, PairOptions
from seq2sparse.results.summary import PairSummary
from seq2sparse.stages.cooccur.count_pairs import count_pairs
from seq2sparse.stages.cooccur.read_contexts import read_contexts
from seq2sparse.stages.cooccur.write_pairs import write_pairs
from seq2sparse.stages.shared.assemble_files import Files


def cooccur(
    driver: Driver, corpus: Corpus, options: PairOptions, files: FileOptions
) -> tuple[Files, PairSummary]:
    shards = read_contexts(driver, corpus, options)
    occurrences = sum(shard.occurrences for shard in shards)
    if not occurrences:
        raise EmptyResultError(
            f"there is no pair: no line of the input has two tokens under -a {options.analyzer.name}"
        )
    counts = count_pairs(driver, shards, options, files.num_reducers)
    if not counts.kept:
        raise EmptyResultError(
            f"--minCount {options.min_count} removes every pair: the highest count is "
            f"{counts.highest_count:,}; --minCount {counts.highest_count} would work"
        )
    finished, pairs = write_pairs(driver, counts, occurrences, options, files)
    if not pairs:
        raise EmptyResultError(
            "--measure ppmi removes every pair: none is positive; --measure relative would work"
        )
    return finished, PairSummary(
        files=len(corpus.files),
        skipped_files=corpus.skipped,
        malformed_documents=sum(shard.malformed for shard in shards),
        tokens=sum(shard.tokens for shard in shards),
        lines=sum(shard.lines for shard in shards),
        words=counts.words,
        occurrences=occurrences,
        pairs=pairs,
        removed_pairs={"min_count": counts.distinct - counts.kept, "measure": counts.kept - pairs},
    )
