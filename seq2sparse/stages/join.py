"""Join: builds the output's files from the pieces that tasks wrote.

Each file is written once, front to back, by one task, which is all that HDFS and its mounts allow.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, BinaryIO, Self, TypeAlias

from seq2sparse.storage.location import Location, Piece
from seq2sparse.workspace import Job, Workspace

# By the path, within the output, of the file that each belongs to.
Pieces: TypeAlias = dict[str, Piece]
# Finished files, by the path that each is to have.
Files: TypeAlias = dict[str, Location]


class PieceWriter:
    """A task's pieces. Files whose paths differ only in a final number share one scratch file."""

    def __init__(self, space: Workspace) -> None:
        self.pieces: Pieces = {}
        self._space, self._stack = space, ExitStack()
        self._files: dict[str, tuple[Location, BinaryIO]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def write(self, path: str, buffers: Iterable[Any]) -> None:
        """Adds to the piece of `path`. Numbered files must be written one after another."""
        series = path.rstrip("0123456789")
        if series not in self._files:
            location = self._space.scratch_file()
            self._files[series] = location, self._stack.enter_context(location.create())
        location, file = self._files[series]
        start = self.pieces[path].offset if path in self.pieces else file.tell()
        for buffer in buffers:
            file.write(buffer)
        self.pieces[path] = Piece(location, start, file.tell() - start)


def gather(paths: Iterable[str], written: Iterable[Pieces]) -> dict[str, list[Piece]]:
    """Each file's pieces, in the order of the tasks."""
    files: dict[str, list[Piece]] = {path: [] for path in paths}
    for pieces in written:
        for path, piece in pieces.items():
            files[path].append(piece)
    return files


def join_files(job: Job, headers: Mapping[str, bytes], written: Iterable[Pieces]) -> Files:
    """Writes a file for each path in `headers`, and gives where it waits to be moved into place."""
    files = gather(headers, written)
    # The largest go first, so that no worker is left alone with one at the end.
    paths = sorted(files, key=lambda path: -sum(piece.length for piece in files[path]))
    contents = [[headers[path], *files[path]] for path in paths]
    return dict(zip(paths, job.map("joining files", partial(_join, job.space), contents), strict=True))


def _join(space: Workspace, content: Sequence[bytes | Piece]) -> Location:
    location = space.pending_file()
    location.concatenate(content, durable=True)
    return location
