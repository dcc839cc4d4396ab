"""The committed Unicode tables, so that tokens do not change with the version of Python or Arrow.

scripts/unicode_tables.py computes them, and says what each holds.
"""

import json
from functools import cache
from pathlib import Path


@cache
def unicode_tables() -> dict[str, list[list[int]]]:
    """By name: the `[first, last]` ranges of a set of code points, or the `[old, new]` pairs of a map."""
    tables: dict[str, list[list[int]]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return tables
