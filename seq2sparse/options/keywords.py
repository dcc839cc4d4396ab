"""From flat keywords, as the command line and the API give them, to each job's checked options."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from seq2sparse.analysis.spec import AnalyzerSpec, analyzer_spec, parse_stop_words
from seq2sparse.errors import OptionError, StorageError
from seq2sparse.formats.writables.classes import Compression, codec_class
from seq2sparse.limits import MIB
from seq2sparse.options.groups import FileOptions, PairOptions, RunOptions, VectorOptions
from seq2sparse.options.reading import InputOptions
from seq2sparse.storage import resolve

_Options = TypeVar("_Options", VectorOptions, PairOptions, FileOptions, InputOptions, RunOptions)

# Hadoop's properties, each by its new name and its old.
_COMPRESS = ("mapreduce.output.fileoutputformat.compress", "mapred.output.compress")
_CODEC = ("mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec")
_TYPE = ("mapreduce.output.fileoutputformat.compress.type", "mapred.output.compression.type")
_WINDOW = ("neighbor.window",)
_LEAST_CHUNK, _MOST_CHUNK = 100, 10_000


class Keywords:
    """Each method takes the keywords that it knows, and `finish` refuses any that are left."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._left = dict(given)
        self._properties = dict(self._left.pop("properties", None) or {})
        self._unused = {name for name in self._properties if not resolve.honours(name)}
        if isinstance(memory := self._left.get("memory"), str):
            self._left["memory"] = parse_size(memory)
        if (temp_dir := self._left.get("temp_dir")) is not None:
            self._left["temp_dir"] = os.fspath(temp_dir)
        self.run = self._take(RunOptions(properties=self._properties))
        self.resolver = resolve.Resolver(self.run.fs, self._properties)

    def vector_options(self, defaults: VectorOptions) -> VectorOptions:
        if isinstance(weight := self._left.get("weight"), str):
            self._left["weight"] = weight_name(weight)
        if (self._left.get("max_df_sigma") or 0) < 0:
            self._left["max_df_sigma"] = None  # Mahout's way to say "off".
        if isinstance(norm := self._left.get("norm"), str):
            self._left["norm"] = _number("-n/--norm", norm, float, "a power of at least 0, or INF")
        return self._take(replace(defaults, analyzer=self._analyzer(defaults.analyzer)))

    def pair_options(self) -> PairOptions:
        if (window := self._property(_WINDOW)) is not None:
            self._left.setdefault("window", _number("-Dneighbor.window", window, int, "a whole number"))
        return self._take(PairOptions(analyzer=self._analyzer(PairOptions().analyzer)))

    def file_options(self, *, compressible: bool = True) -> FileOptions:
        chunk_size = min(max(self._left.pop("chunk_size", _LEAST_CHUNK), _LEAST_CHUNK), _MOST_CHUNK)
        skip = [name.strip() for names in _strings(self._left.pop("skip", ())) for name in names.split(",")]
        compression = self._compression() if compressible else None
        return self._take(
            FileOptions(chunk_bytes=chunk_size * MIB, skip=tuple(skip), compression=compression)
        )

    def input_options(self) -> InputOptions:
        if "text_fields" in self._left:
            self._left["text_fields"] = _strings(self._left["text_fields"])
        return self._take(InputOptions())

    def finish(self) -> list[str]:
        """The names of the properties that had no effect."""
        if self._left:
            raise OptionError(f"{', '.join(map(repr, self._left))} is not an option here; see docs/api.md")
        return sorted(self._unused)

    def _take(self, defaults: _Options) -> _Options:
        names = self._left.keys() & {field.name for field in fields(defaults)}
        return replace(defaults, **{name: self._left.pop(name) for name in names})

    def _property(self, names: tuple[str, ...]) -> str | None:
        self._unused -= set(names)
        return next(
            (value.strip() for name, value in reversed(self._properties.items()) if name in names), None
        )

    def _compression(self) -> Compression | None:
        switch, codec, kind = map(self._property, (_COMPRESS, _CODEC, _TYPE))
        switch, kind = (switch or "false").lower(), (kind or "RECORD").upper()
        if switch not in ("true", "false"):
            raise OptionError(f"-D{_COMPRESS[0]} is {switch!r}: give true or false")
        if kind not in ("NONE", "RECORD", "BLOCK"):
            raise OptionError(f"-D{_TYPE[0]} is {kind!r}: give NONE, RECORD or BLOCK")
        if switch == "false" or kind == "NONE":
            return None
        return Compression(codec_class(codec or "DefaultCodec"), block=kind == "BLOCK")

    def _analyzer(self, default: AnalyzerSpec) -> AnalyzerSpec:
        if default.is_user_function and self._left.get("analyzer") != default.name:
            raise OptionError(
                f"the model was made with the function {default.name}, and a model never runs code by "
                f"itself: if you trust that function, give -a {default.name}"
            )
        return analyzer_spec(
            self._left.pop("analyzer", default.name),
            stop_words=self._stop_words(self._left.pop("stop_words", default.stop_words)),
            stem=self._left.pop("stem", default.stem),
            token_pattern=self._left.pop("token_pattern", default.token_pattern),
        )

    def _stop_words(self, given: str | os.PathLike[str] | Iterable[str] | None) -> Iterable[str] | None:
        if given == "none":
            return ()
        if not isinstance(given, str | os.PathLike):
            return given
        file = self.resolver.locate_input(os.fspath(given))
        try:
            return parse_stop_words(file.read_bytes(), str(file))
        except StorageError as error:
            raise OptionError(f"--stopWords needs a file of words, or none: {error}") from None


def weight_name(given: str) -> str:
    """The checked name of a weight in any of its spellings."""
    return VectorOptions(weight=given.lower().replace("tf-idf", "tfidf")).weight


def _strings(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _number(flag: str, text: str, kind: type[int] | type[float], wanted: str) -> float:
    try:
        return kind(text)
    except ValueError:
        raise OptionError(f"{flag} is {text!r}: give {wanted}") from None


def parse_size(text: str) -> int:
    """Bytes in a size such as "512M" or "1.5g". As in Java's -Xmx, the units are powers of 1024."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise OptionError(f"--memory {text!r} is not a size: give one such as 512M or 4G")
    return int(float(match[1]) * (1 << 10 * " kmgt".index(match[2] or " ")))
