"""`seqdirectory`: a folder of text files as SequenceFiles."""

from typing import Any

import click

from seq2sparse.commands.shared import flags, mahout_tools
from seq2sparse.commands.shared.parsing import MahoutCommand
from seq2sparse.errors import OptionError
from seq2sparse.limits import MIB
from seq2sparse.options.reading import InputOptions

_EPILOG = """\b
Examples:
  seq2sparse seqdirectory -i texts/ -o seqs -ow
  seq2sparse seqdirectory -i reuters/ -o seqs -c windows-1252 -chunk 5 -xm sequential
"""


def _refuse_filter(_context: click.Context, _param: click.Parameter, name: str | None) -> None:
    if name is not None:
        raise OptionError(
            f"-filter/--fileFilterClass {name} is a Java class, which cannot run here; "
            "choose the files with a glob in -i"
        )


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@mahout_tools.inputs("The texts")
@flags.output
@flags.declared("overwrite")
@flags.paths(
    "-chunk",
    "--chunkSize",
    "chunk_size",
    metavar="MIB",
    type=click.IntRange(1),
    default=64,
    help="Start a new file after this much text.",
)
@flags.paths("-prefix", "--keyPrefix", "key_prefix", metavar="TEXT", help="Goes before each /relative/path.")
@mahout_tools.method("Whether the files are named part-m-NNNNN or chunk-N.")
@flags.declared("charset", "decode_errors")
@flags.reading("-filter", "--fileFilterClass", hidden=True, expose_value=False, callback=_refuse_filter)
@flags.storage
@flags.quiet
def command(
    inputs: tuple[str, ...],
    output: str,
    *,
    chunk_size: int,
    key_prefix: str | None,
    method: str,
    quiet: bool,
    **keywords: Any,
) -> None:
    """Packs text files into SequenceFiles, each text under the key /relative/path.

    The main job reads a folder of texts by itself, so only older scripts and other tools need this.
    """
    from seq2sparse.tools.mahout.seqdirectory import pack_texts

    settings = mahout_tools.settings_of(keywords, quiet, writes_sequencefiles=True)
    packed = pack_texts(
        inputs,
        output,
        settings,
        settings.take(InputOptions(input_format="files")),
        key_prefix=key_prefix or "",
        chunk_bytes=chunk_size * MIB,
        sequential=method == "sequential",
    )
    mahout_tools.note(
        f"files packed: {packed.documents:,}; with malformed bytes replaced: {packed.malformed_documents:,}; "
        f"skipped as not data or reached twice: {packed.skipped_files:,}",
        quiet,
    )
