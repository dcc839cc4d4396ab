"""JSON Lines: one object a line. Blank lines are not rows.

Arrow parses a block whose rows all look like its first. Any other block is parsed line by line, which
defines what is right: numbers stay as typed, names match in any case, and a fault is given its line.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from seq2sparse.arrays.buffers import from_list
from seq2sparse.errors import InputError
from seq2sparse.formats.tables.rows import Fields, Rows, find_field, join_texts

# Names a line in a message, given how many lines of the blocks come before it.
LineName = Callable[[int], str]

# Numbers stay as they were typed. NaN, which pandas writes for a missing text, is null.
_AS_TYPED = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_NOT_AN_OBJECT = re.compile(rb"\n[^{]")
_NEGATIVE_ZERO = re.compile(rb"-0\s*[,}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE = re.compile(rb"[^\n]*\n")
_HINT = "each line must hold one JSON object (jq -c '.[]' makes that from an array)"


def read_jsonl(
    blocks: Iterable[bytearray], fields: Fields, errors: str, line_name: LineName
) -> Iterator[Rows]:
    """The rows of blocks of whole lines. `errors` says what half of a surrogate pair does."""
    line = 0
    for block in blocks:
        lines = block.count(b"\n")
        yield parse_uniform(block, lines, fields) or parse_each(block, line, fields, errors, line_name)
        line += lines


def check_text_fields(block: bytearray, fields: Fields, name: str) -> None:
    """Refuses a text field that no row of the block has: one row may lack a title, but not all of them."""
    names: dict[str, Any] = {}
    for match in _LINE.finditer(block):
        try:
            names |= _parse_line(match[0]) or {}
        except InputError:
            return  # reading the rows names this fault with its line
    if names:
        fields.find_texts(list(names), name)


def parse_each(block: bytearray, first_line: int, fields: Fields, errors: str, line_name: LineName) -> Rows:
    """The rows of any block."""
    keys, texts = [], []
    layouts: dict[tuple[str, ...], tuple[list[str | None], str | None]] = {}
    for line, match in enumerate(_LINE.finditer(block), first_line):
        try:
            row = _parse_line(match[0])
            if row is None:
                continue
            names = tuple(row)
            if names not in layouts:
                layouts[names] = _layout(names, fields)
            text_names, key_name = layouts[names]
            texts.append(b"\n".join([_value(row, name, errors) for name in text_names]))
            keys.append(_value(row, key_name, errors))
        except InputError as error:
            raise InputError(f"{line_name(line)}: {error}") from None
    return Rows(from_list(texts).view(pa.string()), from_list(keys).view(pa.string()))


def _parse_line(line: bytes) -> dict[str, Any] | None:
    # Files that were joined with cat keep their byte-order marks.
    text = line.decode().lstrip("\ufeff")
    if text.isspace():
        return None
    try:
        row = _AS_TYPED.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"not JSON ({error.msg.removesuffix(' at')}, column {error.pos + 1}); {_HINT}"
        ) from None
    except RecursionError:
        raise InputError("the row is nested too deeply; keep only the fields that you need") from None
    if not isinstance(row, dict):
        raise InputError(f"found {text.strip()[:30]!r}; {_HINT}")
    return row


def _layout(names: tuple[str, ...], fields: Fields) -> tuple[list[str | None], str | None]:
    """The text fields and the key field as a row spells them. It needs at least one text field."""
    texts = [find_field(wanted, names, "the row") for wanted in fields.texts]
    if not any(texts):
        fields.find_texts(names, "the row")
    return texts, fields.find_key(names, "the row")


def _value(row: dict[str, Any], name: str | None, errors: str) -> bytes:
    value = None if name is None else row[name]
    if value is None:
        return b""
    if isinstance(value, bool):
        return json.dumps(value).encode()
    if not isinstance(value, str):
        found = "a list" if isinstance(value, list) else "an object"
        raise InputError(f"{name!r} holds {found}, not text; choose another with --textField or --keyField")
    try:
        return value.encode()
    except UnicodeEncodeError as error:
        if errors == "replace":
            return _SURROGATE.sub("\ufffd", value).encode()
        raise InputError(
            f"{name!r} holds half a character, {value[error.start]!a}; pass --decodeErrors replace"
        ) from None


def parse_uniform(block: bytearray, lines: int, fields: Fields) -> Rows | None:
    """What `parse_each` gives, but in Arrow; None unless every row has the first one's fields and types."""
    if not block.startswith(b"{") or _NOT_AN_OBJECT.search(block):
        return None
    try:
        first = json.loads(block[: block.index(b"\n")])
        text_names, key_name = fields.find_texts(list(first), ""), fields.find_key(list(first), "")
        types = dict.fromkeys(text_names, pa.string())
        if key_name is not None:
            types.setdefault(key_name, pa.int64() if isinstance(first[key_name], int) else pa.string())
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block)),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except (InputError, ValueError, RecursionError, pa.ArrowException):
        return None
    # Arrow gives null for a missing field, and never looks at one that the first row lacks.
    if len(table) != lines or any(column.null_count for column in table.columns):
        return None
    # Some versions of Arrow read -0 as 0.
    if key_name is not None and types[key_name] == pa.int64() and _NEGATIVE_ZERO.search(block):
        return None
    if key_name is None and fields.key and _may_have_field(block, fields.key):
        return None
    texts = join_texts([table[name].chunk(0) for name in text_names])
    return Rows(texts, None if key_name is None else pc.cast(table[key_name].chunk(0), pa.string()))


def _may_have_field(block: bytearray, name: str) -> bool:
    return bool(re.search(rb'"(?i: *%s *)"\s*:' % re.escape(name.encode()), block))
