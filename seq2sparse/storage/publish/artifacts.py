"""What a command writes into its output folder."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from seq2sparse.storage.publish.work_folder import WORK_PREFIX, fingerprint


@dataclass(frozen=True)
class Artifacts:
    patterns: tuple[str, ...]
    """fnmatch patterns of the top-level names that the command writes. Publishing removes all old ones."""
    traces: tuple[str, ...]
    """Names or patterns, any of which shows that a folder holds a run of this command, ours or Mahout's."""
    last: tuple[str, ...]
    """The names that mark a result as complete, in order of appearance. They are the first to go."""
    first: tuple[str, ...] = field(default=(), kw_only=True)
    """The names that appear before all others, and are the last to go."""

    @property
    def unfinished_flag(self) -> str:
        """A file that exists during publishing, so that a run killed then still leaves a trace."""
        return f"{WORK_PREFIX}unfinished-{fingerprint(' '.join(self.traces))}"

    def includes(self, name: str) -> bool:
        return name in self.last or _matches(name, self.patterns)

    def phase(self, name: str) -> int:
        """Names appear in rising order of this, and go in falling order."""
        if name in self.last:
            return 2 + self.last.index(name)
        return 0 if name in self.first else 1

    def is_trace(self, name: str) -> bool:
        return name == self.unfinished_flag or _matches(name, self.traces)


def checked_name(name: str) -> str:
    """NAME for Hadoop's checksum file .NAME.crc, and any other name as it is."""
    return name[1:-4] if name.startswith(".") and name.endswith(".crc") else name


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
