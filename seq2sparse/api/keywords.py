"""The keywords of the Python API, for type checkers and for the same check at run time."""

import difflib
import os
from collections.abc import Collection, Mapping, Sequence
from types import UnionType
from typing import Any, TypeAlias, TypedDict, get_args, get_origin, get_type_hints

import numpy as np

from seq2sparse.errors import OptionError
from seq2sparse.storage.resolve import Resolver

AnyPath: TypeAlias = str | os.PathLike[str]


class StorageKeywords(TypedDict, total=False):
    fs: str | None
    properties: Mapping[str, str]


class JobKeywords(StorageKeywords, total=False):
    overwrite: bool
    num_reducers: int
    input_format: str | None
    text_fields: str | Sequence[str]
    charset: str
    decode_errors: str
    analyzer: str
    stop_words: AnyPath | Collection[str] | None
    stem: str | None
    token_pattern: str | None
    workers: int | None
    memory: int | str | None
    temp_dir: AnyPath | None
    engine: str
    master: str | None


class TransformKeywords(JobKeywords, total=False):
    skip: str | Collection[str]
    key_field: str | None
    repeated_keys: str | None
    min_support: int
    max_ngram_size: int
    min_llr: float
    max_terms: int | None
    min_df: int
    max_df_percent: int
    max_df_sigma: float | None
    chunk_size: int
    weight: str
    norm: float | str | None
    log_normalize: bool
    sequential_access_vector: bool
    named_vector: bool


class VectorizeKeywords(TransformKeywords, total=False):
    keep_empty: bool


class CooccurKeywords(JobKeywords, total=False):
    window: int
    min_count: int
    measure: str
    format: str


def checked(given: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """The keywords, if the TypedDict `allowed` has their names and types."""
    hints = get_type_hints(allowed)
    # A grid of parameters often comes from NumPy.
    plain = {
        name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        for name, value in given.items()
    }
    for name, value in plain.items():
        if name not in hints:
            close = difflib.get_close_matches(name, hints, 1)
            advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(sorted(hints))}"
            raise OptionError(f"there is no keyword {name!r} here; {advice}")
        check_type(name, value, hints[name])
    return plain


def resolver_of(keywords: StorageKeywords) -> Resolver:
    checked(keywords, StorageKeywords)
    return Resolver(keywords.get("fs"), keywords.get("properties", {}))


def check_type(name: str, value: object, hint: Any) -> None:
    if not _fits(value, hint):
        raise OptionError(f"{name} is {value!r:.60}: give {_describe(hint)}")


def path_text(name: str, path: AnyPath) -> str:
    check_type(name, path, AnyPath)
    return os.fsdecode(path)


def _fits(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return any(_fits(value, choice) for choice in arguments)
    if hint in (int, float):
        return isinstance(value, int | hint) and not isinstance(value, bool)
    if not isinstance(value, origin or hint):
        return False
    if origin is Mapping:
        return all(_fits(key, arguments[0]) and _fits(item, arguments[1]) for key, item in value.items())
    return origin not in (Sequence, Collection) or all(_fits(item, arguments[0]) for item in value)


def _describe(hint: Any) -> str:
    text = hint.__name__ if isinstance(hint, type) else str(hint)
    return text.replace("collections.abc.", "").replace(" | ", " or ")
