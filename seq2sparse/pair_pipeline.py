"""The stages of `cooccur`, in order. It gives the finished files by name, and a summary."""

from seq2sparse.errors import EmptyResultError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.options import FileOptions, PairOptions
from seq2sparse.stages.contexts import read_contexts
from seq2sparse.stages.join import Files
from seq2sparse.stages.pair_files import write_pairs
from seq2sparse.stages.pairs import count_pairs
from seq2sparse.summary import PairSummary
from seq2sparse.workspace import Job


def cooccur(job: Job, corpus: Corpus, options: PairOptions, files: FileOptions) -> tuple[Files, PairSummary]:
    shards = read_contexts(job, corpus, options)
    occurrences = sum(shard.occurrences for shard in shards)
    if not occurrences:
        raise EmptyResultError(
            f"there is no pair: no line of the input has two tokens under -a {options.analyzer.name}"
        )
    counts = count_pairs(job, shards, options, files.num_reducers)
    if not counts.kept:
        raise EmptyResultError(
            f"--minCount {options.min_count} removes every pair: the highest count is "
            f"{counts.highest_count:,}; --minCount {counts.highest_count} would work"
        )
    finished, pairs = write_pairs(job, counts, occurrences, options, files)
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
