"""`split`: a training set and a test set."""

from functools import partial
from typing import Any

import click

from seq2sparse.commands.shared import flags, mahout_tools
from seq2sparse.commands.shared.parsing import MahoutCommand, option
from seq2sparse.errors import OptionError
from seq2sparse.options.reading import InputOptions

_EPILOG = """\b
Examples:
  seq2sparse split -i out/tfidf-vectors -tr train -te test -rp 20 -ow
  seq2sparse split -i lines.txt -mro halves -sp 50
"""
_SIZES = ("rp", "rs", "sp", "ss")
folder = partial(flags.paths, metavar="FOLDER")
test_set = partial(option, group="The test set", metavar="N")
percentage = partial(test_set, type=click.IntRange(0, 100))
records = partial(test_set, type=click.IntRange(0))


@click.command(cls=MahoutCommand, epilog=_EPILOG)
@mahout_tools.inputs("SequenceFiles, or text with a record on each line")
@folder("-tr", "--trainingOutput", "training", help="For the training set. Files keep their names.")
@folder("-te", "--testOutput", "test", help="For the test set.")
@folder("-mro", "--mapRedOutputDir", "both", help="Instead, for training-r-00000 and test-r-00000.")
@mahout_tools.method("If all three folders are given, mapreduce writes -mro and sequential the other two.")
@flags.declared("overwrite")
@percentage("-rp", "--randomSelectionPct", "rp", help="Test on this percentage of each file, at random.")
@records("-rs", "--randomSelectionSize", "rs", help="Test on N records of each file, at random.")
@percentage("-sp", "--testSplitPct", "sp", help="Test on this percentage of each file, from its end.")
@records("-ss", "--testSplitSize", "ss", help="Test on N records of each file, from its end.")
@percentage("-sl", "--splitLocation", "location", default=100, help="Start -sp or -ss at this percentage.")
@test_set("--seed", type=click.IntRange(0, (1 << 32) - 1), default=0, help="Decides the random choice.")
@flags.reading(
    "-seq", "--sequenceFiles", "only_sequencefiles", is_flag=True, help="Refuse any other kind of file."
)
@flags.declared("charset")
@flags.storage
@flags.quiet
def command(
    inputs: tuple[str, ...],
    *,
    training: str | None,
    test: str | None,
    both: str | None,
    method: str,
    location: int,
    seed: int,
    only_sequencefiles: bool,
    quiet: bool,
    **keywords: Any,
) -> None:
    """Divides the records of each file between a training set and a test set of an exact size."""
    from seq2sparse.tools.mahout.holdout import Holdout
    from seq2sparse.tools.mahout.split import Splitter

    sizes = [(flag, amount) for flag in _SIZES if (amount := keywords.pop(flag)) is not None]
    if len(sizes) != 1:
        raise OptionError("give the size of the test set by exactly one of -rp, -rs, -sp and -ss")
    ((flag, amount),) = sizes
    holdout = Holdout(
        amount,
        is_percentage=flag in ("rp", "sp"),
        is_random=flag in ("rp", "rs"),
        location=location,
        seed=seed,
    )
    settings = mahout_tools.settings_of(keywords, quiet, writes_sequencefiles=True)
    splitter = Splitter(holdout, settings, settings.take(InputOptions()).decoding, only_sequencefiles)
    if training and test and (method == "sequential" or not both):
        divided = splitter.into_folders(inputs, training, test)
    elif both:
        divided = splitter.into_job_folder(inputs, both)
    else:
        raise OptionError("give the folders to write: -tr and -te, or -mro")
    if divided.skipped:
        mahout_tools.note(f"skipped, since their names begin with _ or a dot: {divided.skipped:,}", quiet)
    mahout_tools.note(f"training records: {divided.training:,}; test records: {divided.test:,}", quiet)
