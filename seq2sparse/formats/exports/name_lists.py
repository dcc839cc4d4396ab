"""Lists of keys, terms or labels: one JSON string a line, since a name may hold any character."""

import json
import re
from collections.abc import Sequence

from seq2sparse.errors import InputError

# JSON allows these in a string, but some readers end a line at them.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def encode_names(names: Sequence[str]) -> bytes:
    lines = json.dumps(names, ensure_ascii=False, separators=("\n", ":"))[1:-1]
    escaped = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", lines)
    return f"{escaped}\n".encode() if names else b""


def decode_names(data: bytes, name: str) -> list[str]:
    """The names in the file that messages call `name`. Blank lines hold none."""
    names = []
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            found = json.loads(line)
            found.encode()
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f'{name}, line {number}: {line[:60]!r} is not a JSON string in UTF-8; write it as "name"'
            ) from None
        names.append(found)
    return names
