"""`rowid`: vectors as the numbered rows of a matrix."""

from typing import Any

import click

from seq2sparse.commands.shared import flags, mahout_tools
from seq2sparse.commands.shared.parsing import MahoutCommand

_EPILOG = """\b
Examples:
  seq2sparse rowid -i out/tfidf-vectors -o rows
  seq2sparse rowid -i out/tf-vectors -o out
"""


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@mahout_tools.inputs("The vectors")
@flags.output
@flags.storage
@flags.quiet
def command(inputs: tuple[str, ...], output: str, quiet: bool, **keywords: Any) -> None:
    """Numbers vectors from 0, in reading order, as Mahout's cvb and rowsimilarity need them.

    Writes `matrix` (number to vector) and `docIndex` (number to key), and leaves the rest of the output
    folder alone, so that may be the run's own.
    """
    from seq2sparse.tools.mahout.rowid import number_rows

    rows = number_rows(inputs, output, mahout_tools.settings_of(keywords, quiet, writes_sequencefiles=True))
    mahout_tools.note(f"rows numbered: {rows:,}", quiet)
