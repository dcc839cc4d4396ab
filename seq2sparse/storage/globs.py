r"""Hadoop's path patterns: comma lists, * and ?, [a-c] and [^a-c], {one,two}, and \ before a literal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.walking import children, unbroken

_TOKEN = re.compile(r"\\.|\[[!^]?[^]/]+\]|.", re.DOTALL)


def split_commas(text: str) -> list[str]:
    """Splits at the commas that are outside braces and brackets."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth = max(0, depth + (token == "{") - (token == "}"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def expand_braces(text: str) -> list[str]:
    """a{b,c{d,e}} gives ab, acd and ace. A brace with no partner is an ordinary character."""
    opened = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            start = opened.pop()
            if not opened:
                before, inside, after = text[:start], text[start + 1 : token.start()], text[token.end() :]
                choices = (before + choice + after for choice in split_commas(inside))
                return [result for choice in choices for result in expand_braces(choice)]
    return [text]


def has_wildcards(text: str) -> bool:
    return any(token in "*?" or (token.endswith("]") and token[0] == "[") for token in _TOKEN.findall(text))


def expand(patterns: Sequence[Location]) -> Iterator[Entry]:
    """What each choice of one glob's braces matches, in the order of the paths, with the `glob_root`."""
    root = patterns[0].parent
    while root != root.parent and not (all(_is_below(pattern, root) for pattern in patterns) and root.stat()):
        root = root.parent
    for pattern in patterns:
        for entry in _matches(pattern):
            yield entry._replace(glob_root=root) if _is_below(entry.location, root) else entry


def _is_below(place: Location, folder: Location) -> bool:
    return place.path.startswith(folder.path.removesuffix("/") + "/")


def _matches(pattern: Location) -> Iterable[Entry]:
    """What a path with wildcards, but no braces, stands for. A name that exists is taken literally."""
    if found := pattern.stat():
        return [found]
    if pattern.parent == pattern:
        return []
    folders = (entry.location for entry in _matches(pattern.parent) if entry.is_dir)
    return (entry for folder in folders for entry in _children(folder, pattern.name))


def _children(folder: Location, pattern: str) -> Iterator[Entry]:
    tokens = _TOKEN.findall(pattern)
    if not has_wildcards(pattern):
        if found := (folder / "".join(token[-1] for token in tokens)).stat():
            yield found
        return
    translated = "".join(map(_for_fnmatch, tokens))
    for entry in children(folder):
        name = entry.location.name
        # As in a shell, a wildcard does not match a leading dot.
        if fnmatchcase(name, translated) and (pattern.startswith(".") or not name.startswith(".")):
            yield unbroken(entry)


def _for_fnmatch(token: str) -> str:
    if token.startswith("[^"):
        return f"[!{token[2:]}"
    if token == "[" or token.startswith("\\"):
        return f"[{token[-1]}]" if token[-1] in "*?[" else token[-1]
    return token
