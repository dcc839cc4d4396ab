"""Hadoop's XML configuration, read by the rules of its class `Configuration`."""

import getpass
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from seq2sparse.errors import OptionError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

UMASK = "fs.permissions.umask-mode"
_OLD_NAMES = {"fs.default.name": "fs.defaultFS", "dfs.umaskmode": UMASK}
_XINCLUDE = "{http://www.w3.org/2001/XInclude}"
_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
# As in Hadoop, which thus ends a variable that is defined by itself.
_MAX_SUBSTITUTIONS = 20


def site_files() -> list[Path]:
    """Those of core-site.xml and hdfs-site.xml that exist."""
    if not (folder := os.environ.get("HADOOP_CONF_DIR")) and (home := os.environ.get("HADOOP_HOME")):
        folder = f"{home}/etc/hadoop"
    files = [Path(folder, name) for name in ("core-site.xml", "hdfs-site.xml")] if folder else []
    return [file for file in files if os.path.lexists(file)]


def read_configuration(files: Sequence[Path], overrides: Mapping[str, str]) -> dict[str, str]:
    """A later file replaces an earlier one's value, unless that is final. `overrides`, from -D, always do."""
    found, final = {}, set()
    for file in files:
        try:
            properties = list(_properties(_parse(file), file))
        except (OSError, SyntaxError, RecursionError) as error:
            raise OptionError(f"cannot read Hadoop's configuration {file}: {error}; mend it") from error
        for element in properties:
            name, value = _field(element, "name"), _field(element, "value")
            name = _OLD_NAMES.get(name, name)
            if value and name not in final:
                found[name] = value
            if _field(element, "final") == "true":
                final.add(name)
    found |= {_OLD_NAMES.get(name, name): value for name, value in overrides.items()}
    return {name: _substitute(value, found) for name, value in found.items()}


def _parse(file: Path) -> "Element":
    from xml.etree import ElementTree

    return ElementTree.parse(file).getroot()


def _properties(element: "Element", file: Path) -> Iterator["Element"]:
    """Includes are followed here, since the standard library's ElementInclude has no xi:fallback."""
    if element.tag == "property":
        yield element
    elif element.tag == f"{_XINCLUDE}include":
        included = file.parent / unquote(re.sub("^file:(//(localhost)?)?", "", element.get("href", "")))
        fallback = element.find(f"{_XINCLUDE}fallback")
        if fallback is None or os.access(included, os.R_OK):
            yield from _properties(_parse(included), included)
        else:
            yield from _properties(fallback, file)
    else:
        for child in element:
            yield from _properties(child, file)


def _field(element: "Element", name: str) -> str:
    return (element.findtext(name) or element.get(name, "")).strip()


def _substitute(value: str, properties: Mapping[str, str]) -> str:
    for _ in range(_MAX_SUBSTITUTIONS):
        use = _VARIABLE.search(value)
        if not use or (filling := _look_up(use[1], properties)) is None:
            break
        value = value[: use.start()] + filling + value[use.end() :]
    return value


def _look_up(name: str, properties: Mapping[str, str]) -> str | None:
    """Besides properties: ${env.X}, ${env.X-if unset}, ${env.X:-if unset or empty}, and two of Java's own."""
    if use := re.fullmatch(r"env\.(.+?)(?:(:?-)(.*))?", name):
        value = os.environ.get(use[1])
        return use[3] if value is None or (not value and use[2] == ":-") else value
    if name == "user.name":
        with suppress(KeyError, OSError):
            return getpass.getuser()
    return os.path.expanduser("~") if name == "user.home" else properties.get(name)


def parse_umask(text: str) -> int:
    """In octal, the bits to clear. In symbols, as in u=rwx,g=rx,o=, the bits to keep."""
    if re.fullmatch(r"\+?0?[0-7]{1,3}", text):
        return int(text, 8)
    clause = r"([ugoa]*)([+=-]+)([rwx]*)[,\s]*"
    if not re.fullmatch(f"(?>{clause})+", text):
        raise OptionError(f"{UMASK} is {text!r}; give it as in -D{UMASK}=022, or as u=rwx,g=rx,o=rx")
    kept = dict.fromkeys("ugo", 0)
    for who, signs, letters in re.findall(clause, text):
        bits = 0 if signs[-1] == "-" else 4 * ("r" in letters) + 2 * ("w" in letters) + ("x" in letters)
        kept |= dict.fromkeys("ugo" if "a" in who or not who else who, bits)
    return 0o777 & ~(kept["u"] << 6 | kept["g"] << 3 | kept["o"])
