"""The options that say how to read the input."""

from dataclasses import dataclass

from seq2sparse.errors import OptionError, check_choice
from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.formats.text.decoding import Decoding, find_encoding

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
        if self.input_format is not None:
            check_choice("--inputFormat", self.input_format, tuple(INPUT_FORMATS))
        check_choice("--decodeErrors", self.decode_errors, DECODE_ERRORS)
        if self.repeated_keys is not None:
            check_choice("--repeatedKeys", self.repeated_keys, REPEATED_KEYS)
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
