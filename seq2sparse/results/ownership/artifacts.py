"""What each command writes into its output folder."""

import re
from dataclasses import dataclass

from seq2sparse.formats import file_names as names
from seq2sparse.options.weights import WEIGHTS
from seq2sparse.storage.publish.work_folder import WORK_PREFIX

SPLIT_LIST = ".split-files"
"""In a folder of `split`, whose files are named after the input's: which ones it wrote."""
_NUMBER = "[0-9]{1,6}"


@dataclass(frozen=True)
class Artifacts:
    command: str
    traces: tuple[str, ...]
    """Regular expressions for the names that show a run of this command, ours or Mahout's."""
    others: tuple[str, ...] = ()
    """The same for the rest of its top-level names. Publishing removes all old ones."""
    first: tuple[str, ...] = ()
    """The names that appear before all others, and are the last to go."""
    last: tuple[str, ...] = (names.SUCCESS,)
    """The names that mark a result as complete, in order of appearance. They are the first to go."""
    listed: frozenset[str] = frozenset()
    """Exact names, where they come from the input."""

    @property
    def unfinished_flag(self) -> str:
        """It exists during publishing, so that a run killed then still leaves a trace."""
        return f"{WORK_PREFIX}unfinished-{self.command}"

    def includes(self, name: str) -> bool:
        return name in self.last or name in self.listed or _matches(name, self.traces + self.others)

    def phase(self, name: str) -> int:
        """Names appear in rising order of this, and go in falling order."""
        if name in self.last:
            return 2 + self.last.index(name)
        return 0 if name in self.first else 1

    def is_trace(self, name: str) -> bool:
        return name == self.unfinished_flag or _matches(name, self.traces)


def checked_name(name: str) -> str:
    """NAME for Hadoop's checksum file .NAME.crc, and any other name as it is."""
    return name[1:-4] if name.startswith(".") and name.endswith(".crc") else name


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return bool(re.fullmatch("|".join(patterns), name))


_MANIFEST, _DICTIONARY = re.escape(names.MANIFEST), re.escape(names.DICTIONARY) + _NUMBER
_RUN_ENDS = (names.DICTIONARY + "0", names.SUCCESS)
_MAHOUT_SCRATCH = ("stdcalc", f"partial-vectors-{_NUMBER}", "tf-vectors-toprune", "tf-vectors-partial")

VECTOR_RUN = Artifacts(
    "seq2sparse",
    traces=(
        names.TOKENS,
        _DICTIONARY,
        names.DF_COUNT,
        re.escape(names.FREQUENCY) + _NUMBER,
        *map(names.vector_folder, WEIGHTS),
        re.escape(names.DROPPED),
    ),
    others=(*_MAHOUT_SCRATCH, names.WORDCOUNT, _MANIFEST),
    last=_RUN_ENDS,
)
COOCCUR_RUN = Artifacts(
    "cooccur",
    traces=(_MANIFEST,),
    others=(rf"part-r-{_NUMBER}(\.tsv|\.parquet)?", _DICTIONARY),
    last=_RUN_ENDS,
)
PACKED_TEXTS = Artifacts("seqdirectory", traces=(f"(part-m|chunk)-{_NUMBER}",))
SPLIT_JOB = Artifacts("split-job", traces=(f"(training|test)-r-{_NUMBER}",))
# The list comes before the files, so that the next run knows them whenever this one dies.
SPLIT_FOLDER = Artifacts("split", traces=(re.escape(SPLIT_LIST),), first=(SPLIT_LIST,))
