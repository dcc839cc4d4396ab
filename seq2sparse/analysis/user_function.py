"""Loads the function that `-a package.module:function` names."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable

from seq2sparse.errors import OptionError


def load_function(name: str) -> Callable[[str], Iterable[str]]:
    # Unlike `python -m`, a console script does not look in the working folder.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    importlib.invalidate_caches()
    try:
        function: Callable[[str], Iterable[str]] = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise OptionError(
            f"--analyzerName {name!r} cannot be loaded ({describe(error)}): "
            "give module:function, with the module in the working folder or on PYTHONPATH"
        ) from error
    if not callable(function):
        raise OptionError(
            f"--analyzerName {name!r} is not a function: name one that turns a text into tokens"
        )
    return function


def describe(error: BaseException) -> str:
    """An exception of the user's code, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
