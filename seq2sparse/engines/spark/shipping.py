"""Sends this package to Spark's executors, so that they need only its dependencies."""

import zipfile
from pathlib import Path
from tempfile import mkdtemp

from pyspark import SparkContext, SparkFiles

from seq2sparse.version import __version__

# An executor unpacks it into a folder of this name.
ARCHIVE = f"seq2sparse-{__version__}.zip"
_PACKAGE = Path(__file__).parents[2]


def ship_package(context: SparkContext) -> None:
    """Does so once for each context."""
    if any(url.endswith(f"/{ARCHIVE}") for url in context.listArchives):
        return
    # An executor that joins later fetches it too, so it lies where Spark keeps it until the context stops.
    path = Path(mkdtemp(dir=SparkFiles.getRootDirectory()), ARCHIVE)
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in _PACKAGE.rglob("*"):
            if file.is_file() and file.parent.name != "__pycache__":
                archive.write(file, file.relative_to(_PACKAGE.parent))
    context.addArchive(path.as_uri())
