"""The options that several commands take. Each parameter's name is the API's keyword."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from seq2sparse.analysis.spec import ANALYZER_NAMES
from seq2sparse.commands.shared.parsing import Function, option, options
from seq2sparse.errors import OptionError
from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.options.groups import ENGINES, SKIPPABLE, VectorOptions
from seq2sparse.options.reading import DECODE_ERRORS, REPEATED_KEYS, InputOptions

_VECTORS, _READING = VectorOptions(), InputOptions()

paths = partial(option, group="Input and output")
reading = partial(option, group="Reading")
tokens = partial(option, group="Tokens")
terms = partial(option, group="Terms")
vectors = partial(option, group="Vectors")
running = partial(option, group="Running")


def _properties(_context: click.Context, _param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise OptionError(f"-D{pair} is not a property: write -Dname=value")
        found.pop(name, None)  # So that the order is that of the last mention.
        found[name] = value
    return found


def choices(names: tuple[str, ...]) -> str:
    return "|".join(names)


inputs = paths(
    "-i",
    "--input",
    "inputs",
    metavar="PATH",
    multiple=True,
    required=True,
    help="A file, folder, glob or comma list, local or on HDFS; - is standard input. May be repeated.",
)
output = paths("-o", "--output", metavar="FOLDER", required=True, help="The output folder.")
overwrite = paths(
    "-ow",
    "--overwrite",
    is_flag=True,
    help="Clear the output folder. Without it, only an earlier run's files are replaced.",
)
reducers = paths(
    "-nr",
    "--numReducers",
    "num_reducers",
    metavar="N",
    default=1,
    help="Part files to divide the result into.",
)
skip = paths(
    "--skip", metavar="NAMES", multiple=True, help=f"Folders not to write, of {','.join(SKIPPABLE)}."
)
decode_errors = reading(
    "--decodeErrors",
    "decode_errors",
    metavar=choices(DECODE_ERRORS),
    default=_READING.decode_errors,
    help="Whether bytes that are not in the charset stop the run or become U+FFFD.",
)
texts = options(
    reading(
        "--inputFormat",
        "input_format",
        metavar="KIND",
        help=f"One of {', '.join(INPUT_FORMATS)}. By default, known by each file's name and first bytes.",
    ),
    reading(
        "--textField",
        "text_fields",
        metavar="NAME",
        multiple=True,
        default=_READING.text_fields,
        help="The field of a table that holds the text. Repeat it to join several.",
    ),
    reading("-c", "--charset", metavar="NAME", default=_READING.charset, help="The encoding of text files."),
    decode_errors,
)
keys = options(
    reading(
        "--keyField",
        "key_field",
        metavar="NAME",
        help="The field that holds the key. By default id, or else the file and row number.",
    ),
    reading(
        "--repeatedKeys",
        "repeated_keys",
        metavar=choices(REPEATED_KEYS),
        help="Add up the records of one key, or key every record by file and row number. By default, "
        "Text keys in SequenceFiles merge and other repeats are an error.",
    ),
)


def analysis(default: str) -> Callable[[Function], Function]:
    return options(
        tokens(
            "-a",
            "--analyzerName",
            "analyzer",
            metavar="NAME",
            default=default,
            help=f"One of {', '.join(ANALYZER_NAMES)}; a Lucene class; or your package.module:function.",
        ),
        tokens("--stopWords", "stop_words", metavar="FILE|none", help="Replaces the analyzer's stop words."),
        tokens("--stem", metavar="LANGUAGE", help="Adds a Snowball stemmer, such as german."),
        tokens("--tokenPattern", "token_pattern", metavar="REGEX", help="Takes each match as a token."),
    )


weighting: Callable[[Any], Any] = options(
    terms(
        "-s",
        "--minSupport",
        "min_support",
        metavar="N",
        default=_VECTORS.min_support,
        help="Fewest occurrences for a term to enter the dictionary.",
    ),
    terms(
        "-ng",
        "--maxNGramSize",
        "--ngram",
        "max_ngram_size",
        metavar="N",
        default=_VECTORS.max_ngram_size,
        help="Longest n-gram.",
    ),
    terms(
        "-ml",
        "--minLLR",
        "min_llr",
        metavar="X",
        default=_VECTORS.min_llr,
        help="Lowest log-likelihood ratio for an n-gram.",
    ),
    terms("--maxTerms", "max_terms", metavar="K", type=int, help="Keep only the K most frequent terms."),
    terms(
        "-md",
        "--minDF",
        "min_df",
        metavar="N",
        default=_VECTORS.min_df,
        help="Fewest documents for a term to stay in the vectors.",
    ),
    terms(
        "-x",
        "--maxDFPercent",
        "max_df_percent",
        metavar="N",
        default=_VECTORS.max_df_percent,
        help="Highest percentage of documents for a term to stay. 0 and 100 are no limit.",
    ),
    terms(
        "-xs",
        "--maxDFSigma",
        "max_df_sigma",
        metavar="X",
        default=-1.0,
        help="That limit in standard deviations, instead of -x. Negative is off.",
    ),
    terms(
        "-chunk",
        "--chunkSize",
        "chunk_size",
        metavar="MIB",
        default=100,
        help="Size of a dictionary file, taken as at least 100 and at most 10000.",
    ),
    vectors(
        "-wt", "--weight", metavar="tf|tfidf", default=_VECTORS.weight, help="The final vectors' weights."
    ),
    vectors(
        "-n", "--norm", metavar="P|INF", help="Divide each final vector by its p-norm. By default, none."
    ),
    vectors(
        "-lnorm",
        "--logNormalize",
        "log_normalize",
        is_flag=True,
        help="With -n: each weight x becomes ln(1 + x) / (norm * ln p).",
    ),
    vectors(
        "-seq",
        "--sequentialAccessVector",
        "sequential_access_vector",
        is_flag=True,
        help="Mark the vectors as sequential.",
    ),
    vectors("-nv", "--namedVector", "named_vector", is_flag=True, help="Name each vector after its key."),
)

# For every command.
storage: Callable[[Any], Any] = options(
    running(
        "--tempDir",
        "temp_dir",
        metavar="FOLDER",
        envvar=["SEQ2SPARSE_TEMP_DIR", "SEQ2SPARSE_TEMPDIR"],
        show_envvar=True,
        help="Where scratch files go. By default, inside the output folder, if that is local or Spark runs.",
    ),
    running(
        "-fs",
        "--fs",
        metavar="URL",
        envvar="SEQ2SPARSE_FS",
        show_envvar=True,
        help="The file system of plain paths, such as hdfs://namenode:8020. By default, the local one.",
    ),
    running(
        "-D",
        "properties",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_properties,
        help="A Hadoop property. Output compression and fs.defaultFS are honoured.",
    ),
)
quiet = running("-q", "--quiet", is_flag=True, help="Print nothing but errors.")
run: Callable[[Any], Any] = options(
    running(
        "--workers",
        metavar="N",
        type=int,
        envvar="SEQ2SPARSE_WORKERS",
        show_envvar=True,
        help="Processes to use; on Spark, cores to plan for. By default, all cores, as the memory allows.",
    ),
    running(
        "--memory",
        metavar="SIZE",
        envvar="SEQ2SPARSE_MEMORY",
        show_envvar=True,
        help="A budget for all processes together, such as 2G. By default 512M a core, and at most half of "
        "what is free.",
    ),
    running("--engine", metavar=choices(ENGINES), default="local", help="Where the tasks run."),
    running("--master", metavar="URL", help="Spark's master. By default, that of spark-submit, or local[*]."),
    storage,
    quiet,
)
