"""The options that say how to read the input."""

from dataclasses import dataclass

from seq2sparse.errors import OptionError
from seq2sparse.formats.decoding import Decoding, find_encoding

INPUT_FORMATS = ("sequencefile", "files", "lines", "jsonl", "csv", "tsv", "parquet")
DECODE_ERRORS = ("strict", "replace")
REPEATED_KEYS = ("merge", "number")


@dataclass(frozen=True)
class InputOptions:
    """docs/inputs.md describes each. None leaves the choice to the input."""

    input_format: str | None = None
    text_fields: tuple[str, ...] = ("text",)
    key_field: str | None = None
    charset: str = "utf-8"
    decode_errors: str = "strict"
    repeated_keys: str | None = None

    def __post_init__(self) -> None:
        _check_choice("--inputFormat", self.input_format, INPUT_FORMATS)
        _check_choice("--decodeErrors", self.decode_errors, DECODE_ERRORS)
        _check_choice("--repeatedKeys", self.repeated_keys, REPEATED_KEYS)
        if isinstance(self.text_fields, str) or not self.text_fields or not all(self.text_fields):
            raise OptionError(f"--textField needs a list of field names, not {self.text_fields!r}")
        if self.key_field == "":
            raise OptionError("--keyField needs the name of a field")
        if find_encoding(self.charset) is None:
            raise OptionError(
                f"--charset {self.charset!r} is not a known encoding; try UTF-8, windows-1252 or GB18030"
            )

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.charset, self.decode_errors)


def _check_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"{option} {value!r} is not one of {', '.join(choices)}")
