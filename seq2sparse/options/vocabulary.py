"""The value of `--vocabulary`: a file or, in Python, the terms themselves."""

import os
from collections.abc import Collection, Mapping, Set
from numbers import Integral
from typing import Any

from seq2sparse.options.kinds import PATH, WORDS, Kind


def listed_terms(given: Any) -> list[str] | None:
    """The terms in the order of their columns, by scikit-learn's rules. None for a file."""
    if given is None or isinstance(given, str | os.PathLike):
        return None
    if isinstance(given, Mapping):
        return sorted(given, key=given.__getitem__)
    return sorted(given) if isinstance(given, Set) else list(given)


def _fits(given: Any) -> bool:
    if PATH.fits(given):
        return bool(os.fspath(given))
    if not (isinstance(given, Collection) and len(given) and WORDS.fits(given)):
        return False
    if not isinstance(given, Mapping):
        return True
    columns = given.values()
    return all(isinstance(column, Integral) for column in columns) and set(columns) == set(range(len(given)))


def _stored(given: Any) -> str:
    """Options go to every task and into the manifest, so they hold no list: the dictionary has the terms."""
    return os.fsdecode(given) if PATH.fits(given) else f"(a list of {len(given):,})"


VOCABULARY = Kind(
    "a file, a list of terms, or a dict from terms to the columns 0, 1, 2 and so on",
    "AnyPath | Collection[str]",
    _fits,
    _stored,
)
