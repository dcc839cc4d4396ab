"""Settings that come from environment variables."""

import os
import re

from seq2sparse.errors import OptionError


def seconds_from(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise OptionError(f"{variable} is {text!r}; give a number of seconds above 0")
    return float(text)
