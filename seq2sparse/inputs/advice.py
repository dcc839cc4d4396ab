"""Messages for a user who expected the input to be read in another way."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from seq2sparse.errors import EmptyResultError, InputError
from seq2sparse.formats.input_formats import INPUT_FORMATS, KINDS_WITHOUT_FIELDS
from seq2sparse.inputs.discover import Corpus

_FIELD_FLAGS = {"text_fields": "--textField", "key_field": "--keyField"}


def check_format_applies(corpus: Corpus) -> None:
    """A binary file's first bytes overrule --inputFormat, which must still fit some of the input."""
    if (chosen := corpus.options.input_format) and corpus.kinds and chosen not in corpus.kinds:
        file = corpus.examples[0]
        raise InputError(
            f"--inputFormat {chosen} cannot apply to {file}, which is "
            f"{INPUT_FORMATS[file.kind].description}; leave it out"
        )


def check_fields_apply(corpus: Corpus, given: Mapping[str, Any]) -> None:
    """Refuses a field that the user named, even if it is the default, where no input is a table."""
    flag = next((flag for keyword, flag in _FIELD_FLAGS.items() if given.get(keyword)), None)
    if flag and set(corpus.kinds) <= set(KINDS_WITHOUT_FIELDS):
        file = corpus.examples[0]
        remedy = "" if file.kind == "sequencefile" else ", or name the kind of table with --inputFormat"
        raise InputError(
            f"{flag} is for tables, but {file} is read as {INPUT_FORMATS[file.kind].description}; "
            f"leave it out{remedy}"
        )


@contextmanager
def explaining_one_document(corpus: Corpus) -> Iterator[None]:
    """A lone text file leaves no terms under the default thresholds, but they are seldom what is wrong."""
    try:
        yield
    except EmptyResultError as error:
        if (
            corpus.kinds != ["files"]
            or len(corpus.files) > 1
            or corpus.options.input_format
            or not corpus.size
        ):
            raise
        raise EmptyResultError(
            f"{corpus.files[0]} is read as one document; for a document on each line, "
            f"pass --inputFormat lines. As one document, {error}"
        ) from None
