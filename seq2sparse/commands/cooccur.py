"""`cooccur`: the relative frequency of co-occurring words."""

from functools import partial
from typing import Any

import click

from seq2sparse.commands.shared import flags
from seq2sparse.commands.shared.parsing import MahoutCommand, given, option
from seq2sparse.commands.shared.report import run_and_report
from seq2sparse.jobs import start
from seq2sparse.options.groups import MEASURES, PAIR_FORMATS, PairOptions

_DEFAULTS = PairOptions()
_EPILOG = """\b
Examples:
  seq2sparse cooccur -i lines.txt -o pairs
  seq2sparse cooccur -i texts/ -o pairs -a standard --window 5 --measure ppmi --format vectors
"""
pairs = partial(option, group="Pairs")


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@flags.inputs
@flags.output
@flags.overwrite
@flags.reducers
@pairs(
    "--window",
    metavar="N",
    default=_DEFAULTS.window,
    help="Neighbours on each side. Also -Dneighbor.window=N.",
)
@pairs(
    "--minCount",
    "min_count",
    metavar="N",
    default=_DEFAULTS.min_count,
    help="Leave rarer pairs out of the output, but not out of the totals.",
)
@pairs("--measure", metavar=flags.choices(MEASURES), default=_DEFAULTS.measure, help="Each pair's value.")
@pairs(
    "--format", metavar=flags.choices(PAIR_FORMATS), default=_DEFAULTS.format, help="The part files' format."
)
@flags.texts
@flags.analysis(_DEFAULTS.analyzer.name)
@flags.run
def command(inputs: tuple[str, ...], output: str, quiet: bool, **keywords: Any) -> None:
    """Counts how often each word is near each other word on a line.

    \b
    Where N(a, b) is how often b is a neighbour of a, and T is the sum of all counts:
      relative = N(a, b) / sum of N(a, *)
      ppmi     = log2(N(a, b) * T / (sum of N(a, *) * sum of N(*, b))), where that is positive
    """
    run_and_report(partial(start.cooccur, inputs, output, given(keywords)), output, quiet)
