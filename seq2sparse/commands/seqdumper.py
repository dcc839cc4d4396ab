"""`seqdumper`: the records of SequenceFiles as text."""

from dataclasses import fields
from functools import partial
from typing import Any

import click

from seq2sparse.commands.shared import flags, mahout_tools
from seq2sparse.commands.shared.parsing import MahoutCommand, option

_EPILOG = """\b
Examples:
  seq2sparse seqdumper -i out/dictionary.file-0 -n 20
  seq2sparse seqdumper -i out/tfidf-vectors -c
"""
printing = partial(option, group="Printing")
number = partial(printing, metavar="N", type=mahout_tools.JAVA_COUNT)


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@mahout_tools.inputs("The SequenceFiles", "-s", "--seqFile")
@mahout_tools.dump_output
@number("-n", "--numItems", "num_items", help="At most so many records of each file.")
@number("-b", "--substring", help="At most so many characters of each value.")
@printing("-c", "--count", "count_only", is_flag=True, help="Count all the records, and print none.")
@printing("-fa", "--facets", is_flag=True, help="Add how often each distinct value occurs.")
@printing("-q", "--quiet", is_flag=True, help="Leave out the lines around the records.")
@flags.storage
def command(inputs: tuple[str, ...], output: str | None, **keywords: Any) -> None:
    """Prints the records of SequenceFiles, as lines of `Key: k: Value: v`."""
    from seq2sparse.tools.mahout.files import find_inputs
    from seq2sparse.tools.mahout.seqdumper import RecordDump, dump_records

    dump = RecordDump(**{field.name: keywords.pop(field.name) for field in fields(RecordDump)})
    settings = mahout_tools.settings_of(keywords, dump.quiet, writes_sequencefiles=False)
    target = mahout_tools.dump_target(output, settings)
    found = find_inputs(inputs, settings, [target] if target else [])
    pieces = dump_records(found.named, found.files, dump, settings.temp_dir)
    mahout_tools.write_dump(pieces, target, found.reads)
