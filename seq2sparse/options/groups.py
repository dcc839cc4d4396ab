"""The options of each job, checked. Names follow Mahout's long flags."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from seq2sparse.analysis.spec import AnalyzerSpec
from seq2sparse.errors import OptionError, check_choice
from seq2sparse.formats.file_names import TF_VECTORS, TOKENS
from seq2sparse.formats.writables.classes import Compression
from seq2sparse.limits import MAX_NGRAM_SIZE, MAX_REDUCERS, MAX_WINDOW, MIB

WEIGHTS = ("tf", "tfidf")
SKIPPABLE = (TOKENS, TF_VECTORS)
MEASURES = ("relative", "count", "ppmi")
PAIR_FORMATS = ("text", "tsv", "parquet", "vectors")
ENGINES = ("local", "spark")
# The flag of each option that decides a vector's numbers.
FLAGS = {
    "name": "-a/--analyzerName",
    "stop_words": "--stopWords",
    "stem": "--stem",
    "token_pattern": "--tokenPattern",
    "min_support": "-s/--minSupport",
    "max_ngram_size": "-ng/--maxNGramSize",
    "min_llr": "-ml/--minLLR",
    "max_terms": "--maxTerms",
    "min_df": "-md/--minDF",
    "max_df_percent": "-x/--maxDFPercent",
    "max_df_sigma": "-xs/--maxDFSigma",
    "weight": "-wt/--weight",
    "norm": "-n/--norm",
    "log_normalize": "-lnorm/--logNormalize",
}


@dataclass(frozen=True)
class VectorOptions:
    """What decides the vectors. A finished run keeps these for `transform`."""

    analyzer: AnalyzerSpec = field(default_factory=AnalyzerSpec)
    min_support: int = 2
    max_ngram_size: int = 1
    min_llr: float = 1.0
    max_terms: int | None = None
    min_df: int = 1
    max_df_percent: int = 99
    max_df_sigma: float | None = None
    weight: str = "tfidf"
    norm: float | None = None
    log_normalize: bool = False
    sequential_access_vector: bool = False
    named_vector: bool = False

    def __post_init__(self) -> None:
        _check_count(FLAGS["min_support"], self.min_support, 0)
        _check_count(FLAGS["max_ngram_size"], self.max_ngram_size, 1, MAX_NGRAM_SIZE)
        _check_count(FLAGS["min_df"], self.min_df, 0)
        _check_count(FLAGS["max_df_percent"], self.max_df_percent, 0)
        check_choice(FLAGS["weight"], self.weight, WEIGHTS)
        _check(math.isfinite(self.min_llr), FLAGS["min_llr"], self.min_llr, "a finite number")
        if self.max_terms is not None:
            _check_count(FLAGS["max_terms"], self.max_terms, 1)
        if self.max_df_sigma is not None:
            _check(
                0 <= self.max_df_sigma < math.inf, FLAGS["max_df_sigma"], self.max_df_sigma, "a finite number"
            )
        if self.norm is not None:
            _check(self.norm >= 0, FLAGS["norm"], self.norm, "a power of at least 0, or INF")
            if self.log_normalize:
                _check(
                    1 < self.norm < math.inf, FLAGS["norm"], self.norm, "a finite power above 1 for -lnorm"
                )

    @property
    def uses_df(self) -> bool:
        """Whether the run counts and writes document frequencies. Mahout does not under `-wt tf -x 0`."""
        limited = self.max_df_percent > 0 or self.min_df > 1 or self.max_df_sigma is not None
        return limited or self.weight == "tfidf"


@dataclass(frozen=True)
class PairOptions:
    """What decides the co-occurrence table."""

    analyzer: AnalyzerSpec = field(default_factory=lambda: AnalyzerSpec("whitespace"))
    window: int = 2
    min_count: int = 1
    measure: str = "relative"
    format: str = "text"

    def __post_init__(self) -> None:
        _check_count("--window", self.window, 1, MAX_WINDOW)
        _check_count("--minCount", self.min_count, 0)
        check_choice("--measure", self.measure, MEASURES)
        check_choice("--format", self.format, PAIR_FORMATS)


@dataclass(frozen=True)
class FileOptions:
    """How a result is laid out in files."""

    num_reducers: int = 1
    chunk_bytes: int = 100 * MIB
    keep_empty: bool = False
    skip: tuple[str, ...] = ()
    compression: Compression | None = None

    def __post_init__(self) -> None:
        _check_count("-nr/--numReducers", self.num_reducers, 1, MAX_REDUCERS)
        for name in self.skip:
            check_choice("--skip", name, SKIPPABLE)


@dataclass(frozen=True)
class RunOptions:
    """How and where a job runs. None of these changes its result."""

    overwrite: bool = False
    workers: int | None = None
    memory: int | None = None
    temp_dir: str | None = None
    engine: str = "local"
    master: str | None = None
    fs: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_choice("--engine", self.engine, ENGINES)
        if self.workers is not None:
            _check_count("--workers", self.workers, 1)
        if self.master and self.engine != "spark":
            raise OptionError(f"--master {self.master} is for Spark: add --engine spark")


def _check(holds: bool, flag: str, value: object, wanted: str) -> None:
    if not holds:
        raise OptionError(f"{flag} is {value!r}: give {wanted}")


def _check_count(flag: str, value: int, least: int, most: int = (1 << 31) - 1) -> None:
    holds = hasattr(value, "__index__") and least <= value <= most
    _check(holds, flag, value, f"a whole number from {least} to {most:,}")
