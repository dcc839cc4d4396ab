"""The names of what each job writes."""

from seq2sparse.storage.output import Artifacts

TOKENS = "tokenized-documents"
WORDCOUNT = "wordcount"
NGRAM_COUNT = "wordcount/ngrams"
DICTIONARY = "dictionary.file-"
DF_COUNT = "df-count"
FREQUENCY = "frequency.file-"
TF_VECTORS = "tf-vectors"
TFIDF_VECTORS = "tfidf-vectors"
DROPPED = "_dropped.jsonl"
RUN_RECORD = "_run.json"
SUCCESS = "_SUCCESS"

_MAHOUT_SCRATCH = ("stdcalc", "partial-vectors-*", "tf-vectors-toprune", "tf-vectors-partial")
_VECTOR_FILES = (TOKENS, DICTIONARY + "*", DF_COUNT, FREQUENCY + "*", TF_VECTORS, TFIDF_VECTORS, DROPPED)

VECTOR_RUN = Artifacts(
    patterns=(*_VECTOR_FILES, *_MAHOUT_SCRATCH, WORDCOUNT, RUN_RECORD, SUCCESS),
    traces=_VECTOR_FILES,
    last=(DICTIONARY + "0", SUCCESS),
)
COOCCUR_RUN = Artifacts(
    patterns=("part-r-*", DICTIONARY + "*", RUN_RECORD, SUCCESS),
    traces=(RUN_RECORD,),
    last=(DICTIONARY + "0", SUCCESS),
)


def part_name(number: int, kind: str = "r") -> str:
    """Hadoop's name for the output of a reducer ("r") or a mapper ("m")."""
    return f"part-{kind}-{number:05d}"


def vector_folder(weight: str) -> str:
    return f"{weight}-vectors"
