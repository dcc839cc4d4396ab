"""Tokenizes and counts each range of documents, which makes it a shard: the unit of all later stages.

Reads the sorted records. Writes a part of `tokenized-documents`, an array file with the shard's keys, terms
and frequencies, and its terms as candidates for the dictionary. Holds one range.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.basics import Ints, Mask, binary_parts, to_arrow, to_numpy
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.errors import InputError
from seq2sparse.formats.file_names import TOKENS
from seq2sparse.inputs.discover import Corpus
from seq2sparse.options.groups import FileOptions, VectorOptions
from seq2sparse.spill.array_files import ArrayFile, write_arrays
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import key_starts
from seq2sparse.spill.segments import KeyRange, Segment, write_segments
from seq2sparse.stages.shared.replies import candidate_rows
from seq2sparse.stages.shared.tokenize import tokenize, write_tokens
from seq2sparse.stages.vectorize.df import shard_dfs
from seq2sparse.stages.vectorize.local_terms import Occurrences, find_terms
from seq2sparse.stages.vectorize.sort_documents import split_sort_keys
from seq2sparse.stages.vectorize.tf import count_terms
from seq2sparse.storage.location import Piece

# From a shard's number, its terms and their DFs, to its candidates.
ListCandidates: TypeAlias = Callable[[int, Occurrences, Ints], Iterator[pa.RecordBatch]]
_SPELLED_AT_ONCE = 1 << 16


class Shard(NamedTuple):
    number: int
    fragment_of: int | None
    """Where one key's records fill several shards, called its fragments: the number of the first."""
    arrays: ArrayFile
    tokens_file: Piece | None
    parts: range
    records: int
    documents: int
    tokens: int
    ngrams: int
    has_control_characters: bool
    """Whether any word has a byte below a space."""


class _RepeatedKeyError(Exception):
    """Carries the key and the numbers of two files to the driver, which knows their names."""


def count_shards(
    driver: Driver,
    corpus: Corpus,
    documents: Spill,
    options: VectorOptions,
    files: FileOptions,
    list_candidates: ListCandidates,
) -> tuple[list[Shard], list[Segment]]:
    ranges = documents.ranges(expansion=options.max_ngram_size, split_keys=True)
    task = partial(_count_shard, driver.space, options, files, list_candidates)
    try:
        results = driver.map("tokenizing", task, list(enumerate(ranges)))
    except _RepeatedKeyError as repeat:
        key, *sources = repeat.args
        where = " and ".join(dict.fromkeys(str(corpus.files[source]) for source in sources if source >= 0))
        raise InputError(
            f"the key {key!r} is repeated in {where}: give --repeatedKeys merge to add such records up, "
            "or --repeatedKeys number to make each record a document"
        ) from None
    documents.remove()
    return [shard for shard, _ in results], [segment for _, segments in results for segment in segments]


def spelled_candidates(number: int, found: Occurrences, dfs: Ints) -> Iterator[pa.RecordBatch]:
    """Candidates whose key is the text of the term."""
    for first in range(0, max(len(dfs), 1), _SPELLED_AT_ONCE):
        rows = np.arange(first, min(first + _SPELLED_AT_ONCE, len(dfs)))
        spellings = found.terms.spell(rows).view(pa.binary())
        yield candidate_rows(number, spellings, first, count=found.totals[rows], df=dfs[rows])


def by_document(shards: Sequence[Shard]) -> list[list[Shard]]:
    """The shards in groups that hold whole documents: one shard each, or all the fragments of one key."""
    groups: dict[int, list[Shard]] = {}
    for shard in shards:
        groups.setdefault(shard.number if shard.fragment_of is None else shard.fragment_of, []).append(shard)
    return list(groups.values())


def count_documents(shards: Sequence[Shard], counts: Sequence[int]) -> int:
    """Adds up a number of documents for each shard, taking a key's fragments as one document."""
    return sum(max(counts[shard.number] for shard in group) for group in by_document(shards))


def _count_shard(
    space: Workspace,
    options: VectorOptions,
    files: FileOptions,
    list_candidates: ListCandidates,
    item: tuple[int, KeyRange],
) -> tuple[Shard, list[Segment]]:
    number, key_range = item
    fragment_of = None if key_range.fragment is None else number - key_range.fragment
    rows = key_range.read()
    parts, keys = split_sort_keys(rows["key"], files.num_reducers)
    starts = key_starts(keys)
    _refuse_repeats(keys, starts, to_numpy(rows["source"]), fragment_of is not None)
    tokens = tokenize(options.analyzer, rows["text"], keys)
    keys = pa.concat_arrays([keys])  # A copy, since the keys may share a buffer with the texts.
    del rows
    if options.max_ngram_size > 1:
        _refuse_spaces(tokens.vocabulary)
    tokens_file = None if TOKENS in files.skip else write_tokens(space, keys, tokens, files.compression)

    found = find_terms(tokens, options.max_ngram_size)
    firsts = np.flatnonzero(starts)
    bounds = np.append(firsts, len(keys))
    by_size = [(terms, offsets[bounds]) for terms, offsets in found.by_size]
    frequencies = count_terms(by_size, len(found.terms), space.budget.batch_entries)
    dfs = shard_dfs(frequencies, found.totals)

    arrays = write_arrays(
        space,
        keys=keys.take(to_arrow(firsts)),
        parts=parts[firsts],
        totals=found.totals,
        dfs=dfs,
        heads=found.heads,
        **frequencies._asdict(),
        **found.terms.arrays(),
    )
    shard = Shard(
        number,
        fragment_of,
        arrays,
        tokens_file,
        parts=range(parts[0], parts[-1] + 1) if len(parts) else range(0),
        records=len(keys),
        documents=len(firsts),
        tokens=len(tokens.ids),
        ngrams=int(found.tails.sum()),
        has_control_characters=bool((binary_parts(tokens.vocabulary)[1] < ord(" ")).any()),
    )
    return shard, write_segments(space, list_candidates(number, found, dfs), 2 * space.budget.task_bytes)


def _refuse_repeats(keys: pa.StringArray, starts: Mask, sources: Ints, is_fragment: bool) -> None:
    """Only records whose source is -1 may share a key. A fragment's key is repeated by definition."""
    before = np.concatenate([sources[:1], sources[:-1]])
    for row in np.flatnonzero((~starts | is_fragment) & (np.maximum(sources, before) >= 0))[:1]:
        raise _RepeatedKeyError(keys[row].as_py(), int(before[row]), int(sources[row]))


def _refuse_spaces(words: pa.StringArray) -> None:
    if len(spaced := words.filter(pc.match_substring(words, " "))):
        raise InputError(
            f"the token {spaced[0].as_py()!r:.80} holds a space, so it could not be told from an n-gram: "
            "use -ng 1, or tokens without spaces"
        )
