"""What each command writes into its output folder, and how those files begin. A new output is a row here."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from seq2sparse.formats import file_names as names
from seq2sparse.formats.writables.classes import DOUBLE, INT, LONG, MAGIC, STRING_TUPLE, TEXT, VECTOR
from seq2sparse.options.weights import WEIGHTS
from seq2sparse.storage.publish.work_folder import WORK_PREFIX

SPLIT_LIST = ".split-files"
"""In a folder of `split`, whose files may hold anything: which ones it wrote."""
HOLDS_INPUT = ".holds-input"
"""Left by a tool that read something in its own output folder, since it writes no manifest to say so."""
UNFINISHED = f"{WORK_PREFIX}unfinished-"


class Artifact(NamedTuple):
    name: str
    """A regular expression for a top-level name."""
    heads: tuple[bytes, ...] = ()
    """How the file, or each part in the folder, may begin. With none, only a run's manifest shows it."""
    is_trace: bool = False
    """Whether it shows that its folder holds a run of this command, ours or Mahout's."""
    is_reserved: bool = True
    """Whether a reader would take anything of this name for part of the result."""
    key_starts: tuple[bytes, ...] = ()
    """Where the heads are those of many a user's file too: how its first key must begin."""


@dataclass(frozen=True)
class Artifacts:
    command: str
    rows: tuple[Artifact, ...]
    listed_in: str | None = None
    """The file that lists what was written. It is the first to appear, and the last to go."""
    last: tuple[str, ...] = (names.SUCCESS,)
    """The names that mark a result as complete, in order of appearance. They are the first to go."""

    @property
    def unfinished_flag(self) -> str:
        """It exists during publishing, so that a run killed then still leaves a trace."""
        return UNFINISHED + self.command

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(f"(?P<row{number}>{row.name})" for number, row in enumerate(self.rows)))

    def find(self, name: str) -> Artifact | None:
        match = self._pattern.fullmatch(name)
        return self.rows[int(match.lastgroup.removeprefix("row"))] if match and match.lastgroup else None

    def reserves(self, name: str) -> bool:
        row = self.find(name)
        return name in (names.SUCCESS, self.listed_in) or bool(row and row.is_reserved)

    def phase(self, name: str) -> int:
        """Names appear in rising order of this, and go in falling order."""
        if name in self.last:
            return 2 + self.last.index(name)
        return 0 if name == self.listed_in else 1


def checked_name(name: str) -> str:
    """NAME for Hadoop's checksum file .NAME.crc, and any other name as it is."""
    return name[1:-4] if name.startswith(".") and name.endswith(".crc") else name


def sequencefile(key_class: str, value_class: str) -> bytes:
    """How a SequenceFile of these classes begins."""
    return MAGIC + b"\x06" + b"".join(bytes([len(name)]) + name.encode() for name in (key_class, value_class))


_N = "[0-9]{1,6}"
_GRAM = "org.apache.mahout.vectorizer.collocations.llr.Gram"
_VECTORS, _DFS = (sequencefile(TEXT, VECTOR),), (sequencefile(INT, LONG),)
_COUNTS = (sequencefile(TEXT, LONG), sequencefile(TEXT, DOUBLE), sequencefile(_GRAM, _GRAM))
_DICTIONARY = Artifact(re.escape(names.DICTIONARY) + _N, (sequencefile(TEXT, INT),))
_MANIFEST = Artifact(re.escape(names.MANIFEST))
_RUN_ENDS = (names.DICTIONARY + "0", names.SUCCESS)

ROWID_HEADS = {"matrix": sequencefile(INT, VECTOR), "docIndex": sequencefile(INT, TEXT)}
"""What `rowid` may add to a run's folder."""
VECTOR_RUN = Artifacts(
    "seq2sparse",
    (
        _MANIFEST,
        _DICTIONARY._replace(is_trace=True),
        Artifact(names.TOKENS, (sequencefile(TEXT, STRING_TUPLE),), is_trace=True),
        Artifact(names.WORDCOUNT, _COUNTS),
        Artifact(names.DF_COUNT, _DFS, is_trace=True),
        Artifact(re.escape(names.FREQUENCY) + _N, _DFS, is_trace=True),
        Artifact("|".join(map(names.vector_folder, WEIGHTS)), _VECTORS, is_trace=True),
        Artifact(re.escape(names.DROPPED), (b'{"key": ',)),
        Artifact(
            rf"vectors\.npz|part-r-{_N}\.parquet|_rows\.parquet|_terms\.jsonl|_model", is_reserved=False
        ),
        Artifact("|".join(ROWID_HEADS), is_reserved=False),
        # Mahout's scratch folders.
        Artifact(f"partial-vectors-{_N}|tf-vectors-toprune|tf-vectors-partial", _VECTORS),
        Artifact("stdcalc", (sequencefile(INT, DOUBLE),)),
    ),
    listed_in=names.MANIFEST,
    # rowid's files are removed before the vectors, which are the proof that they belong to this run.
    last=(*ROWID_HEADS, "_model", "vectors.npz", *_RUN_ENDS),
)
COOCCUR_RUN = Artifacts(
    "cooccur",
    (
        _MANIFEST,
        _DICTIONARY,
        Artifact(f"part-r-{_N}", _VECTORS),
        Artifact(rf"part-r-{_N}\.(tsv|parquet)"),
    ),
    listed_in=names.MANIFEST,
    last=_RUN_ENDS,
)
SPLIT_JOB = Artifacts(
    "split-job", (Artifact(f"(training|test)-r-{_N}", (MAGIC,), is_trace=True),), SPLIT_LIST
)
SPLIT_FOLDER = Artifacts("split", (), SPLIT_LIST)


def packed_texts(key_prefix: str) -> Artifacts:
    """Any corpus may be text keys and values. Those of `seqdirectory` have paths for keys."""
    heads, starts = (sequencefile(TEXT, TEXT),), (b"/", os.fsencode(key_prefix) + b"/")
    return Artifacts(
        "seqdirectory", (Artifact(f"(part-m|chunk)-{_N}", heads, is_trace=True, key_starts=starts),)
    )
