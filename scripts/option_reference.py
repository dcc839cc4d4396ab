"""Prints docs/options.md, which is each command's --help. A test keeps the two equal."""

from seq2sparse import cli

INTRODUCTION = """\
# Options

Each command's `--help`. To renew this page: `python scripts/option_reference.py > docs/options.md`.

A flag is a whole word, and `--flag=value` also works. An option given twice takes its last value; only
`-i`, `--textField`, `--skip` and `-D` add up. `-Dname=value` may stand anywhere. Exit code 0 means a complete
result, 1 a failed run, 2 a bad command line, and 128 + n the signal n.
"""


def page() -> str:
    sections = [INTRODUCTION]
    for word in cli.COMMANDS:
        command = cli.load_command(word)
        name = word if word == "seq2sparse" else f"seq2sparse {word}"
        text = command.get_help(command.make_context(name, [], resilient_parsing=True))
        sections.append(f"## {word}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(page(), end="")
