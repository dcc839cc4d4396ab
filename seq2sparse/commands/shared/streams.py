"""Where a command prints: the standard streams, as cron, pipes and full disks leave them, or a file."""

import io
import os
import sys
from collections.abc import Iterable
from typing import Any

from seq2sparse.errors import OptionError


class _Log(io.FileIO):
    """A log that cannot be written is no reason to lose a night's work."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    # The next file to be opened would take a closed stream's number. This one refuses writes, as it should.
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdin = sys.stdin or _text(io.FileIO(0, closefd=False))
    # Buffered even under PYTHONUNBUFFERED, where a write may take only a part.
    sys.stdout = _text(io.BufferedWriter(io.FileIO(1, "w", closefd=False)))
    sys.stderr = _text(_Log(2, "w", closefd=False))


def _text(stream: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, errors="backslashreplace", write_through=True)


def print_bytes(pieces: Iterable[Any]) -> None:
    from seq2sparse.storage.streams import reporting

    with reporting("write", "standard output"):
        try:
            sys.stdout.buffer.writelines(pieces)
        finally:
            sys.stdout.buffer.flush()


def discard_output() -> None:
    """Python flushes standard output at exit, which could fail again, or wait for a stalled reader."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


STANDARD_OUTPUT = "-"
_COMPRESSED = (".gz", ".gzip", ".bz2", ".zst", ".zstd", ".xz", ".lz4", ".snappy", ".deflate", ".zip")


def refuse_compressed_name(output: str) -> None:
    """Readers go by the suffix, and would fail on plain bytes."""
    if output.lower().endswith(_COMPRESSED):
        raise OptionError(
            f"-o {output} names a compressed file, and this command does not compress: "
            "leave out the suffix, or pipe -o - into a compressor"
        )
