"""The names of what each job writes."""

from seq2sparse.storage.publish.artifacts import Artifacts

TOKENS = "tokenized-documents"
WORDCOUNT = "wordcount"
NGRAM_COUNT = "wordcount/ngrams"
DICTIONARY = "dictionary.file-"
DF_COUNT = "df-count"
FREQUENCY = "frequency.file-"
TF_VECTORS = "tf-vectors"
TFIDF_VECTORS = "tfidf-vectors"
DROPPED = "_dropped.jsonl"
MANIFEST = "_run.json"
SUCCESS = "_SUCCESS"
# What `rowid` may add to a run's folder.
ROWID_FILES = ("matrix", "docIndex")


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


def part_name(number: int, kind: str = "r") -> str:
    """Hadoop's name for the output of a reducer ("r") or a mapper ("m")."""
    return f"part-{kind}-{number:05d}"


def vector_folder(weight: str) -> str:
    return f"{weight}-vectors"
