"""A folder that a Spark stream writes to. Parts of failed batches stay there, and only its log tells."""

import re
from collections.abc import Callable

from seq2sparse.storage.location import Location
from seq2sparse.storage.walking import children

_LOG = "_spark_metadata"
_BATCH = re.compile(r"\d+(\.compact)?")
_PART = re.compile(r"part-\d+-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def uncommitted_parts(folder: Location) -> Callable[[str], bool]:
    """Tells by its name whether a file under the folder is a part that the log lacks."""
    if not ((log := (folder / _LOG).stat()) and log.is_dir):
        return lambda _: False
    committed: set[str] = set()
    for batch in children(log.location):
        if _BATCH.fullmatch(batch.location.name):
            with batch.location.open() as lines:
                committed.update(part for line in lines for part in _PART.findall(line.decode("latin-1")))
    return lambda name: (part := _PART.match(name)) is not None and part[0] not in committed
