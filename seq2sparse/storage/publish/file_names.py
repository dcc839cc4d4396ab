"""What each job writes."""

from seq2sparse.formats.file_names import (
    DF_COUNT,
    DICTIONARY,
    DROPPED,
    FREQUENCY,
    MANIFEST,
    SUCCESS,
    TF_VECTORS,
    TFIDF_VECTORS,
    TOKENS,
    WORDCOUNT,
)
from seq2sparse.storage.publish.artifacts import Artifacts


def numbered(prefix: str, suffix: str = "") -> tuple[str, ...]:
    """Patterns for a number and nothing else, so a user's dictionary.file-0.txt is not taken for ours."""
    return tuple(prefix + "[0-9]" * digits + suffix for digits in range(1, 7))


_MAHOUT_SCRATCH = ("stdcalc", *numbered("partial-vectors-"), "tf-vectors-toprune", "tf-vectors-partial")
_VECTOR_FILES = (
    TOKENS,
    *numbered(DICTIONARY),
    DF_COUNT,
    *numbered(FREQUENCY),
    TF_VECTORS,
    TFIDF_VECTORS,
    DROPPED,
)
_PAIR_FILES = tuple(pattern for suffix in ("", ".tsv", ".parquet") for pattern in numbered("part-r-", suffix))

VECTOR_RUN = Artifacts(
    patterns=(*_VECTOR_FILES, *_MAHOUT_SCRATCH, WORDCOUNT, MANIFEST, SUCCESS),
    traces=_VECTOR_FILES,
    last=(DICTIONARY + "0", SUCCESS),
)
COOCCUR_RUN = Artifacts(
    patterns=(*_PAIR_FILES, *numbered(DICTIONARY), MANIFEST, SUCCESS),
    traces=(MANIFEST,),
    last=(DICTIONARY + "0", SUCCESS),
)
