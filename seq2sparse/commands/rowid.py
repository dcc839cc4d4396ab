"""`rowid`: vectors as the numbered rows of a matrix."""

from typing import Any

import click

from seq2sparse.terminal import flags, neighbours
from seq2sparse.terminal.parsing import MahoutCommand

_EPILOG = """\b
Examples:
  seq2sparse rowid -i out/tfidf-vectors -o rows
  seq2sparse rowid -i out/tf-vectors -o out
"""


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@neighbours.inputs("The vectors")
@flags.output
@flags.storage
@flags.quiet
def command(inputs: tuple[str, ...], output: str, quiet: bool, **keywords: Any) -> None:
    """Numbers vectors from 0, in reading order, as Mahout's cvb and rowsimilarity need them.

    Writes `matrix` (number to vector) and `docIndex` (number to key), and leaves the rest of the output
    folder alone, so that may be the run's own.
    """
    from seq2sparse.neighbours.rowid import number_rows

    rows = number_rows(inputs, output, neighbours.settings_of(keywords, quiet, writes_sequencefiles=True))
    neighbours.note(f"rows numbered: {rows:,}", quiet)
