"""What --tempDir, -fs and -D mean to these commands."""

from collections.abc import Iterable, Mapping
from typing import Any

from seq2sparse.options.keywords import Keywords
from seq2sparse.storage.location import Entry
from seq2sparse.storage.resolve import Resolver


class Settings:
    def __init__(self, given: Mapping[str, Any], *, writes_sequencefiles: bool) -> None:
        keywords = Keywords(given)
        self.locate = keywords.resolver.locate
        self.locate_dump = Resolver("local", keywords.run.properties).locate
        """As in Mahout, a dump's plain path is local whatever -fs says: scripts go on to `cat` it."""
        self.overwrite = keywords.run.overwrite
        self.temp_dir = self.locate(keywords.run.temp_dir) if keywords.run.temp_dir else None
        self.compression = keywords.file_options(compressible=writes_sequencefiles).compression
        self.ignored_properties = sorted(keywords.ignored_properties)
        self.take = keywords.take
        self.resolver = keywords.resolver

    def expand(self, paths: Iterable[str]) -> list[Entry]:
        return [entry for path in paths for entry in self.resolver.expand(path)]
