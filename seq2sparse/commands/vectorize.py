"""The main job. It needs no command word, and also answers to `seq2sparse`, as under Mahout."""

from functools import partial
from typing import Any

import click

from seq2sparse.commands.shared import flags
from seq2sparse.commands.shared.parsing import MahoutCommand, given
from seq2sparse.commands.shared.report import run_and_report
from seq2sparse.jobs import start
from seq2sparse.version import __version__

_EPILOG = """\b
Examples:
  seq2sparse -i texts/ -o out -wt tfidf
  seq2sparse -i news.jsonl -o out -a english -ng 2 -ml 50 -md 3 -x 90 -n 2 -nv
  seq2sparse -i 'hdfs://namenode/corpus/part-*' -o out --memory 2G

\b
Other commands, each with its own --help:
  transform     vectorize new documents with a finished run as the model
  cooccur       relative frequencies of co-occurring words
  export        vectors as .npz, .parquet, .mtx or .svm
  stats         counts, top terms and a DF histogram, to choose thresholds by
  seqdirectory, seqdumper, vectordump, rowid, split
                as in Mahout
"""


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@flags.inputs
@flags.output
@flags.declared()
@flags.quiet
@click.version_option(__version__, message="seq2sparse %(version)s")
def command(inputs: tuple[str, ...], output: str, quiet: bool, **keywords: Any) -> None:
    """Turns text into sparse vectors, with the options, files and numbers of Apache Mahout's seq2sparse.

    \b
    For a term that occurs tf times in a document, and in df of N documents:
      tfidf = sqrt(tf) * (ln(N / (df + 1)) + 1), unless --tf or --idf choose other factors
    """
    run_and_report(partial(start.vectorize, inputs, output, given(keywords)), output, quiet)
