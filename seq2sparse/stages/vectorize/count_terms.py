"""Tokenizes and counts a table of records, which makes it a shard.

Writes a part of `tokenized-documents`, an array file with the shard's keys, terms and frequencies, and its
terms as candidates for the dictionary. Holds one shard.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.analysis.scripts import script_bytes
from seq2sparse.analysis.tokens import Tokens
from seq2sparse.arrays.basics import Ints, binary_parts, to_arrow
from seq2sparse.engines.workspace import Workspace
from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import TOKENS
from seq2sparse.options.groups import FileOptions, VectorOptions
from seq2sparse.spill.array_files import write_arrays
from seq2sparse.spill.segments import Segment, table, write_segments
from seq2sparse.stages.shared.replies import candidate_rows
from seq2sparse.stages.shared.tokenize import tokenize, write_tokens
from seq2sparse.stages.vectorize.df import shard_dfs
from seq2sparse.stages.vectorize.local_terms import Occurrences, find_terms
from seq2sparse.stages.vectorize.shards import Shard
from seq2sparse.stages.vectorize.tf import count_terms

# From a shard's address, its terms and their DFs, to its candidates.
ListCandidates: TypeAlias = Callable[[int, Occurrences, Ints], Iterator[pa.RecordBatch]]
_SPELLED_AT_ONCE = 1 << 16


class Counting(NamedTuple):
    """What every task that makes a shard is given."""

    space: Workspace
    options: VectorOptions
    files: FileOptions
    list_candidates: ListCandidates


class Tokenized(NamedTuple):
    keys: pa.StringArray
    fields: pa.StructArray | None
    tokens: Tokens


class Counted(NamedTuple):
    shard: Shard
    candidates: list[Segment]


def spelled_candidates(address: int, found: Occurrences, dfs: Ints) -> Iterator[pa.RecordBatch]:
    """Candidates whose key is the text of the term."""
    for first in range(0, max(len(dfs), 1), _SPELLED_AT_ONCE):
        rows = np.arange(first, min(first + _SPELLED_AT_ONCE, len(dfs)))
        spellings = found.terms.spell(rows).view(pa.binary())
        yield candidate_rows(address, spellings, first, count=found.totals[rows], df=dfs[rows])


def tokenize_records(counting: Counting, records: pa.RecordBatch) -> Tokenized:
    """A step of its own, so that the caller can free the texts before the counting begins."""
    # Copies, since the columns may share one buffer.
    keys = pa.concat_arrays([records["key"].view(pa.string())])
    fields = pa.concat_arrays([records["fields"]]) if "fields" in records.schema.names else None
    return Tokenized(keys, fields, tokenize(counting.options.analyzer, records["text"], keys))


def count_shard(counting: Counting, address: int, tokenized: Tokenized, firsts: Ints) -> Counted:
    """`firsts` are the records at which a document begins."""
    (space, options, files, list_candidates), (keys, fields, tokens) = counting, tokenized
    if options.max_ngram_size > 1:
        _refuse_spaces(tokens.vocabulary)
    tokens_file = None if TOKENS in files.skip else write_tokens(space, keys, tokens, files.compression)

    found = find_terms(tokens, options.max_ngram_size)
    bounds = np.append(firsts, len(keys))
    by_size = [(terms, offsets[bounds]) for terms, offsets in found.by_size]
    frequencies = count_terms(by_size, len(found.terms), space.budget.batch_entries)
    dfs = shard_dfs(frequencies, found.totals)

    arrays = write_arrays(
        space,
        keys=keys.take(to_arrow(firsts)),
        fields=None if fields is None else table(fields=fields.take(to_arrow(firsts))),
        lengths=np.diff(tokens.offsets[bounds]),
        totals=found.totals,
        dfs=dfs,
        heads=found.heads,
        **frequencies._asdict(),
        **found.terms.arrays(),
    )
    shard = Shard(
        address,
        arrays,
        tokens_file,
        records=len(keys),
        documents=len(firsts),
        tokens=len(tokens.ids),
        ngrams=int(found.tails.sum()),
        has_control_characters=bool((binary_parts(tokens.vocabulary)[1] < ord(" ")).any()),
        script_bytes=script_bytes(tokens, found.totals[: len(tokens.vocabulary)]),
    )
    candidates = list_candidates(address, found, dfs)
    return Counted(shard, write_segments(space, candidates, 2 * space.budget.task_bytes))


def _refuse_spaces(words: pa.StringArray) -> None:
    if len(spaced := words.filter(pc.match_substring(words, " "))):
        raise InputError(
            f"the token {spaced[0].as_py()!r:.80} holds a space, so it could not be told from an n-gram: "
            "use -ng 1, or tokens without spaces"
        )
