"""What the name of a file says about its place among the input."""

import re
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum

from seq2sparse.errors import InputError, StorageError
from seq2sparse.formats.signatures import kind_by_name, without_compression
from seq2sparse.storage.location import Location

_HIDDEN = re.compile(
    r"""
    \..*
    | _SUCCESS(\..*)? | _temporary | _logs | _distcp_logs.* | .*\._COPYING_ | .*_\$folder\$     # Hadoop
    | _spark_metadata | _(started|committed)_(vacuum)?\d+ | _(common_)?metadata               # Spark
    | _(task_)?tmp\..* | _impala_insert_staging | .*\.(tmp|inprogress)                        # Hive, Flume
    | __MACOSX | Thumbs\.db | desktop\.ini | ~\$.* | .*~ | .*\.(crdownload|TMP)               # desktops
    | .+\.\w+\.(part|partial|bak|orig|swp) | \#.+\#                         # downloaders, editors
    """,
    re.VERBOSE | re.DOTALL,
)
_SIDE_FILE = re.compile(r"dataset_(infos?|dict)\.json|(README|LICEN[CS]E)(\.md|\.txt)?")
# Those of Hugging Face's datasets, and of a BloomMapFile.
_BINARY_SIDE_FILE = re.compile(r"state\.json|cache-[0-9a-f]{16}\w*\.arrow|bloom")
# What Hadoop, Spark and Hive call the files that their tasks write.
_PART = re.compile(r"part-([mr]-)?\d{5,}(-[\w-]+[-.]c\d{3}(\.txt)?)?|\d{6}_\d(_copy_\d+)?")
_ICEBERG_METADATA = re.compile(r"v?\d.*\.metadata\.json(\.gz)?")
_HIVE_VERSION = re.compile(r"(^|/)(base|(delete_)?delta_\d{7,})_\d{7,}(_v?\d+)?(/|$)")
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}

# What `hint_of` gives, besides the name of a format.
PART, TEXT, UNKNOWN = "a part", "a text", "unknown"


class Role(IntEnum):
    DATA = 0
    SIDE_FILE = 1
    """It describes the tables or parts beside it, if that is what they are."""
    BINARY_SIDE_FILE = 2
    """The same for binary files, since beside others it may be data."""
    UNDERSCORED = 3
    """Hadoop skips it for a `_` on its path, but among texts `_intro.txt` is one more."""


def is_hidden(name: str) -> bool:
    """Whether a file or folder is never input: a dot file, or a writer's marker, log or unfinished work."""
    return bool(_HIDDEN.fullmatch(name))


def role_of(path: str, previous_path: str) -> Role:
    """For paths such as "/b/c.txt", met in order."""
    if "/_" in path:
        return Role.UNDERSCORED
    folder, _, name = path.rpartition("/")
    is_map_file_index = name == "index" and previous_path == f"{folder}/data"
    if is_map_file_index or _BINARY_SIDE_FILE.fullmatch(name):
        return Role.BINARY_SIDE_FILE
    return Role.SIDE_FILE if _SIDE_FILE.fullmatch(name) else Role.DATA


def hint_of(name: str) -> str:
    """Files of one folder with the same hint are taken to be of one kind."""
    if kind := kind_by_name(name):
        return kind
    name = without_compression(name)
    return PART if _PART.fullmatch(name) else TEXT if name.lower().endswith((".txt", ".md")) else UNKNOWN


def check_no_table_log(path: str) -> None:
    """Refuses a path that shows a table whose log says which of its files are live."""
    if ("base_0" in path or "delta_0" in path) and (version := _HIVE_VERSION.search(path)):
        remedy = "copy its live rows to an external table first"
        raise _dead_rows(path[: version.start()], "a transactional Hive table", remedy)
    if "_delta_log" in path or ".hoodie" in path or ".metadata.json" in path:
        *above, name = path.split("/")
        for depth, part in enumerate([*above, name]):
            if part in _TABLE_LOGS:
                raise _logged_table("/".join(above[:depth]), _TABLE_LOGS[part])
        if above[-1:] == ["metadata"] and _ICEBERG_METADATA.fullmatch(name):
            raise _logged_table("/".join(above[:-1]), "Iceberg")


def check_not_in_table(folders: Iterable[Location]) -> None:
    """Refuses folders that lie inside such a table, as a partition does."""
    checked: set[Location] = set()
    for folder in folders:
        child = ""
        while folder not in checked:
            checked.add(folder)
            with suppress(StorageError):  # The folders above the input need not be open to us.
                marks = [log for name in _TABLE_LOGS if (log := (folder / name).stat())]
                if child == "data" and (metadata := (folder / "metadata").stat()) and metadata.is_dir:
                    marks += metadata.location.list()
                for mark in marks:
                    check_no_table_log(mark.location.label)
            folder, child = folder.parent, folder.name


def _logged_table(folder: str, kind: str) -> InputError:
    remedy = (
        "write its live rows to plain Parquet first, as with "
        f'spark.read.format("{kind.lower()}").load(TABLE).write.parquet(FOLDER)'
    )
    return _dead_rows(folder, f"{'an' if kind == 'Iceberg' else 'a'} {kind} table", remedy)


def _dead_rows(folder: str, table: str, remedy: str) -> InputError:
    return InputError(
        f"{folder or 'the input'} is {table}, whose files also hold deleted and superseded rows; {remedy}"
    )
