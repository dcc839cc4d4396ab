"""Going through folders of any size, in the order of the paths' bytes."""

from collections.abc import Callable, Iterator

from seq2sparse.arrays.packed_list import sorted_packed
from seq2sparse.errors import StorageError
from seq2sparse.limits import MAX_FOLDER_DEPTH
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.streams import reporting


def walk(folder: Location, keep: Callable[[Entry], bool]) -> Iterator[Entry]:
    """The files under a folder, in the order of their paths' bytes, without all that `keep` rejects.

    Links are followed. One that loops or leads nowhere is an error, unless `keep` rejects it.
    """
    return _walk(folder, keep, ())


def _walk(folder: Location, keep: Callable[[Entry], bool], above: tuple[Location, ...]) -> Iterator[Entry]:
    real = folder.resolved()
    if real in above:
        raise StorageError(f"{folder} leads back to {real.path!r}, which holds it; remove the loop of links")
    if len(above) > MAX_FOLDER_DEPTH:
        raise StorageError(
            f"{above[0]} has folders more than {MAX_FOLDER_DEPTH} deep, which is the limit; "
            "name a folder further down"
        )
    for entry in filter(keep, children(folder)):
        if entry.is_dir:
            yield from _walk(entry.location, keep, (*above, real))
        else:
            yield unbroken(entry)


def children(folder: Location) -> Iterator[Entry]:
    """What a folder holds, in the order of the paths' bytes. Unlike `list`, it suits a million files."""
    with reporting("list", folder):
        listed = folder.file_system.list(folder.path)
        rows = sorted_packed((path_order(name, status.is_dir), name, *status) for name, status in listed)
    return (Entry(folder / name, *status) for _, name, *status in rows)


def path_order(path: str, is_dir: bool = False) -> bytes:
    """A sort key that puts a folder where the paths of its files belong."""
    return path.encode(errors="surrogateescape") + b"/" * is_dir


def unbroken(entry: Entry) -> Entry:
    """The entry of a listing, unless it is a link that leads nowhere."""
    if entry.is_broken_link:
        entry.location.stat()  # This names a loop or a denied permission.
        raise StorageError(f"{entry.location} is a link to something that does not exist; mend or remove it")
    return entry
