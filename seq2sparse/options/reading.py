"""The options that say how to read the input. None leaves the choice to the input."""

from dataclasses import dataclass

from seq2sparse.formats.input_formats import INPUT_FORMATS
from seq2sparse.formats.text.decoding import Decoding, find_encoding
from seq2sparse.options.declaration import option
from seq2sparse.options.groups import VECTOR_JOBS
from seq2sparse.options.kinds import NAME, NAMES, TEXT, choice

_CHARSET = TEXT._replace(
    wanted="a known encoding, such as UTF-8, windows-1252 or GB18030",
    fits=lambda name: TEXT.fits(name) and find_encoding(name),
)


@dataclass(frozen=True)
class InputOptions:
    HEADING = "Reading"

    input_format: str | None = option(
        "--inputFormat",
        choice(INPUT_FORMATS),
        None,
        f"One of {', '.join(INPUT_FORMATS)}. By default, known by each file's name and first bytes.",
        metavar="KIND",
    )
    text_fields: tuple[str, ...] = option(
        "--textField",
        NAMES,
        ("text",),
        "The field of a table that holds the text. Repeat it to join several.",
    )
    key_field: str | None = option(
        "--keyField",
        NAME,
        None,
        "The field that holds the key. By default id, or else the file and row number.",
        only_for=VECTOR_JOBS,
    )
    charset: str = option("-c --charset", _CHARSET, "utf-8", "The encoding of text files.")
    decode_errors: str = option(
        "--decodeErrors",
        choice(("strict", "replace")),
        "strict",
        "Whether bytes that are not in the charset stop the run or become U+FFFD.",
    )
    repeated_keys: str | None = option(
        "--repeatedKeys",
        choice(("merge", "number")),
        None,
        "Add up the records of one key, or key every record by file and row number. By default, "
        "Text keys in SequenceFiles merge and other repeats are an error.",
        only_for=VECTOR_JOBS,
    )

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.charset, self.decode_errors)
