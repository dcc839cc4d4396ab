"""Input and output on S3 beside a local disk. It needs the variables that scripts/local-s3 prints."""

import os
from collections.abc import Iterator
from pathlib import Path

from measure import best_times, peaks


def s3_beside_local(program: Path, text: Path, out: Path) -> Iterator[tuple[str, ...]]:
    """A server on this machine takes its share of the cores, and has no network's delay."""
    from seq2sparse.storage.location import Piece
    from seq2sparse.storage.resolve import Resolver

    locate, root, size = Resolver().locate, f"{os.environ['S3_TEST_URL']}/bench", text.stat().st_size
    locate(f"{root}/in").concatenate([Piece(locate(str(text)), 0, size)])
    places = {
        "Local": (text, out),
        "Input on S3": (f"{root}/in", out),
        "Input and output on S3, replacing a result": (f"{root}/in", f"{root}/out"),
    }
    commands = {name: [program, "-i", source, "-o", to, "--quiet"] for name, (source, to) in places.items()}
    try:
        memory = {
            name: peaks([*command, "--memory", "256M"], out).memory for name, command in commands.items()
        }
        times = best_times(commands, out)
    finally:
        locate(root).remove()
    yield f"{size / 1e6:,.0f} MB", "Time", "Against local", "Peak under `--memory 256M`"
    for name, seconds in times.items():
        yield name, f"{seconds:.2f} s", f"{seconds / times['Local']:.2f} ×", f"{memory[name] >> 20:,} MiB"
