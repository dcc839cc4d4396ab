"""The `seq2sparse` program: picks the command, and turns every way of ending into an exit code."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import NoReturn

import click

from seq2sparse.engines.tuning import tune_process
from seq2sparse.errors import OptionError, Seq2SparseError

# Each command word, and its module in `commands`. Only the one that runs is imported.
COMMANDS = {
    "seq2sparse": "vectorize",
    "transform": "transform",
    "cooccur": "cooccur",
    "export": "export",
    "stats": "stats",
    "seqdirectory": "seqdirectory",
    "seqdumper": "seqdumper",
    "vectordump": "vectordump",
    "rowid": "rowid",
    "split": "split",
}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> NoReturn:
    tune_process()
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _stop)
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Runs one command line, and gives its exit code."""
    try:
        _dispatch(arguments)
        sys.stdout.flush()
    except click.UsageError as error:
        return _fail(error.format_message(), OptionError.exit_code)
    except Seq2SparseError as error:
        return _fail(str(error), error.exit_code)
    except MemoryError:
        return _fail("out of memory: lower --memory or --workers, or run on a larger machine", 1)
    except BrokenPipeError:
        # The reader, such as head, has all that it wants. Python must not try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def load_command(word: str) -> click.Command:
    command: click.Command = import_module(f"seq2sparse.commands.{COMMANDS[word]}").command
    return command


def _dispatch(arguments: list[str]) -> None:
    place = _command_place(arguments)
    if place is None:
        word, name, rest = "seq2sparse", "seq2sparse", arguments
    else:
        word, rest = arguments[place], arguments[:place] + arguments[place + 1 :]
        name = f"seq2sparse {word}"
    if word not in COMMANDS:
        _hand_to_mahout(word, arguments)
    command = load_command(word)
    if not arguments:
        raise OptionError("give -i INPUT and -o OUTPUT, or a command; see seq2sparse --help")
    try:
        with command.make_context(name, rest) as context:
            command.invoke(context)
    except click.exceptions.Exit:
        return  # After --help or --version.


def _command_place(arguments: list[str]) -> int | None:
    """The command word is the first argument that is not a -D property, unless that is an option."""
    place = 0
    while place < len(arguments) and arguments[place].startswith("-D"):
        place += 2 if arguments[place] == "-D" else 1
    return place if place < len(arguments) and arguments[place][:1].isalnum() else None


def _hand_to_mahout(word: str, arguments: list[str]) -> NoReturn:
    mahout = Path(os.environ.get("MAHOUT_HOME", os.devnull), "bin", "mahout")
    if os.access(mahout, os.X_OK) and not mahout.samefile(sys.argv[0]):
        os.execv(mahout, [str(mahout), *arguments])
    raise OptionError(
        f"{word!r} is not one of our commands: {', '.join(COMMANDS)}. For Mahout's others, set MAHOUT_HOME, "
        "and they are handed to its bin/mahout"
    )


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    """Unwinds, which ends the workers and removes the scratch files. No second signal may cut that short."""
    for other in _STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    sys.exit(128 + number)


def _fail(message: str, exit_code: int) -> int:
    # A file's name or a key may hold a line break or a terminal's escape code.
    line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
    print(f"seq2sparse: error: {line}", file=sys.stderr)
    return exit_code
