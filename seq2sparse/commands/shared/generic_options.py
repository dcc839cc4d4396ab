"""The options that Hadoop and Mahout give to every command, besides -D and -fs."""

import sys
from pathlib import Path

from seq2sparse.errors import OptionError

CONFIGURATION = ("-conf", "--conf")
# These place Java's files and tasks, or pick phases of a job. The result never depends on them.
WITHOUT_EFFECT = ("-libjars", "-files", "-archives", "-jt", "--startPhase", "--endPhase")
FLAGS = (*CONFIGURATION, *WITHOUT_EFFECT)


def as_properties(found: list[tuple[str, str]], typed: list[str], quiet: bool) -> list[str]:
    """The words `-D name=value` that these flags and values stand for. `typed` are the user's own -D."""
    if not quiet and (ignored := dict.fromkeys(flag for flag, _ in found if flag in WITHOUT_EFFECT)):
        print(f"seq2sparse: these options have no effect here: {', '.join(ignored)}", file=sys.stderr)
    files = [Path(value.removeprefix("file://")) for flag, value in found if flag in CONFIGURATION]
    if not files:
        return []
    from seq2sparse.storage.hdfs.configuration import read_configuration, site_files

    for file in files:
        if not file.is_file():
            raise OptionError(f"-conf {file} is not a local file; check the path")
    overrides = {name: value for name, _, value in (pair.partition("=") for pair in typed)}
    # The site's files may hold variables that these use, and final values that these cannot change.
    values = read_configuration([*site_files(), *files], overrides)
    return [
        word for name in read_configuration(files, {}) for word in ("-D", f"{name}={values.get(name, '')}")
    ]
