"""The defaults that follow the input.

People who bring SequenceFiles want Mahout's result. People who bring anything else expect row i of the
matrix to be row i of their data. Tokens that are read again go on as their own run did.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from seq2sparse.errors import InputError
from seq2sparse.inputs.discover import Corpus
from seq2sparse.jobs.inherited import analyzer_of_tokens, manifests_of_tokens
from seq2sparse.options.declaration import options_of
from seq2sparse.options.tokens import AnalyzerSpec
from seq2sparse.results.manifest import MAHOUTS_FILES

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Group = TypeVar("_Group", bound="DataclassInstance")

# By the name of the option: its default for SequenceFiles, and for any other input.
_DEFAULTS = {"row_order": ("key", "input"), "keep_empty": (False, True), "normalize": ("none", "basic")}


def with_input_defaults(group: _Group, corpus: Corpus) -> _Group:
    """Settles each option of the group that follows the input and is still None."""
    unset = {
        name: option
        for name, option in options_of(group).items()
        if name in _DEFAULTS and getattr(group, name) is None
    }
    return replace(group, **{name: _default(name, option.flag, corpus) for name, option in unset.items()})


def analyzer_of(corpus: Corpus, chosen: AnalyzerSpec, given: Mapping[str, Any]) -> AnalyzerSpec:
    """The analyzer to use and to record for a new run."""
    if corpus.tokenized:
        return analyzer_of_tokens(corpus, chosen, given)
    if "normalize" in given:
        return chosen
    return replace(chosen, normalize=_default("normalize", "--normalize", corpus))


def _default(name: str, flag: str, corpus: Corpus) -> Any:
    for_sequencefiles, for_others = _DEFAULTS[name]
    if corpus.has_tables or not corpus.tokenized:
        return for_sequencefiles if corpus.kind == "sequencefile" else for_others
    found = {getattr(run.files if run else MAHOUTS_FILES, name) for run in manifests_of_tokens(corpus)}
    if len(found) > 1:
        raise InputError(f"the runs that made these tokens differ in {flag}: say which is meant")
    return found.pop()
