"""What the readers of JSON Lines, CSV and Parquet share: choosing fields by name, and the rows they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from seq2sparse.arrays.buffers import from_list
from seq2sparse.errors import InputError

_NAMES_SHOWN = 30


class Rows(NamedTuple):
    """Consecutive records of one file."""

    texts: pa.Array
    keys: pa.Array | None = None  # a record whose key is null or empty has none
    malformed: int = 0
    rows_before: int | None = None  # where the format records it
    repeats_merge: bool = False


@dataclass(frozen=True)
class Fields:
    """The fields to read. A key field that the user did not name is optional."""

    texts: tuple[str, ...]
    key: str | None
    key_required: bool

    def find_texts(self, names: Sequence[str], where: str) -> list[str]:
        """The text fields as `names` spells them."""
        return [_require(wanted, names, where, "--textField") for wanted in self.texts]

    def find_key(self, names: Sequence[str], where: str) -> str | None:
        """The key field as `names` spells it."""
        if self.key is None:
            return None
        if self.key_required:
            return _require(self.key, names, where, "--keyField")
        return find_field(self.key, names, where)


def spellings(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that equal `wanted`, or else those that differ only in case and surrounding spaces."""
    folded = wanted.strip().casefold()
    return [name for name in names if name == wanted] or [
        name for name in names if name.strip().casefold() == folded
    ]


def find_field(wanted: str, names: Sequence[str], where: str) -> str | None:
    """The one name that stands for `wanted`, if any."""
    found = spellings(wanted, names)
    if len(found) > 1:
        raise InputError(f"{where} has several fields named {wanted!r}: {_listed(found)}; rename all but one")
    return found[0] if found else None


def _require(wanted: str, names: Sequence[str], where: str, option: str) -> str:
    found = find_field(wanted, names, where)
    if found is None:
        raise InputError(f"{where} has no field {wanted!r}; it has {_listed(names)}: choose with {option}")
    return found


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_NAMES_SHOWN])
    return shown + (", ..." if len(names) > _NAMES_SHOWN else "") or "none"


def join_texts(columns: Sequence[pa.Array]) -> pa.Array:
    """Each row's texts with a line end between them, so that no word spans two. A null is empty."""
    if len(columns) == 1 and not columns[0].null_count:
        return columns[0]
    line_end = from_list([b"\n"]).view(columns[0].type)[0]
    return pc.binary_join_element_wise(*columns, line_end, null_handling="replace")


def count_replaced(texts: pa.StringArray) -> int:
    """How many texts hold U+FFFD, which stands for bytes that did not decode."""
    return int(pc.match_substring(texts, "\ufffd").true_count)
