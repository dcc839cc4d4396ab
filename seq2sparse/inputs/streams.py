"""Standard input and pipes, which are copied to where every worker can read them."""

import shutil
from typing import BinaryIO

from seq2sparse.formats.archives import OFFICE_SIGNATURE, TAR_SIGNATURE, ZIP_SIGNATURE
from seq2sparse.formats.text.chunks import inflated_head
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.streams import reporting

# The folder in scratch space that holds the copies.
_SPOOL = "spooled-streams"


def spool(stream: BinaryIO, scratch: Location, name: str) -> Entry:
    """Keys and messages call the copy `name`."""
    folder = scratch / _SPOOL
    folder.mkdirs()
    copy = folder / str(len(folder.list())) / name.rpartition("/")[2]
    with copy.create() as target, reporting("read", name):
        shutil.copyfileobj(stream, target)
    entry = Location(copy.file_system, copy.path, name).stat()
    assert entry
    return entry


def is_spooled(location: Location) -> bool:
    return location.path.rsplit("/", 3)[-3:-2] == [_SPOOL]


def is_spooled_archive(location: Location) -> bool:
    """A stream has no extension to go by. An office document is a ZIP archive too, but not one of texts."""
    if not is_spooled(location):
        return False
    with location.open() as stream:
        head = inflated_head(stream, str(location))
    return bool(TAR_SIGNATURE.match(head) or (ZIP_SIGNATURE.match(head) and not OFFICE_SIGNATURE.match(head)))
