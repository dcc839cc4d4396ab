"""What `--idsFrom`, `--vocabulary` and `--hashBits` need around the stages: files, checks and defaults."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seq2sparse.engines.workspace import Progress
from seq2sparse.errors import InputError, OptionError
from seq2sparse.formats import file_names
from seq2sparse.jobs.inherited import UNKNOWN_ANALYZER
from seq2sparse.options.declaration import options_of
from seq2sparse.options.groups import VectorOptions
from seq2sparse.options.tokens import AnalyzerSpec
from seq2sparse.results.folder import Result
from seq2sparse.results.ownership.artifacts import VECTOR_RUN
from seq2sparse.storage.location import Location
from seq2sparse.storage.resolve import Resolver


def with_given_columns(options: VectorOptions, typed: Mapping[str, Any]) -> VectorOptions:
    """Whoever gives the columns wants every term counted, so thresholds apply only if they are typed."""
    if not (options.vocabulary or options.hash_bits):
        return options
    flag = "--vocabulary" if options.vocabulary else "--hashBits"
    if typed.get("compact"):
        raise OptionError(f"--compact would move the columns that {flag} gives: leave out one of the two")
    if options.hash_bits and "min_llr" in typed and options.min_llr > 0:
        raise OptionError("-ml needs each n-gram's own count, which --hashBits does not keep: leave out -ml")
    no_limits = {"min_support": 1, "min_llr": 0.0, "compact": False}
    if options.vocabulary:
        no_limits["max_df_percent"] = 100
    unset: dict[str, Any] = {name: value for name, value in no_limits.items() if name not in typed}
    return replace(options, **unset)


class IdSource:
    """Where a run's known terms are. It is made before the output is touched, and opened under its lock."""

    def __init__(self, options: VectorOptions, resolver: Resolver, output: str) -> None:
        self._vocabulary = resolver.locate_input(options.vocabulary) if options.vocabulary else None
        if self._vocabulary and not ((found := self._vocabulary.stat()) and not found.is_dir):
            raise InputError(
                f"--vocabulary {self._vocabulary} is not a file: give one with a term on each line"
            )
        self._run, self._is_output = None, False
        if options.ids_from:
            self._run, folder = resolver.locate(options.ids_from), resolver.locate(output)
            self._is_output = folder.contains(self._run) and self._run.contains(folder)
            if not self._is_output:
                resolver.locate_input(options.ids_from)
            _refuse_half_replaced(self._run)

    def open(self, analyzer: AnalyzerSpec, progress: Progress) -> Result | Location | None:
        """The earlier run, the vocabulary file, or nothing."""
        if not self._run:
            return self._vocabulary
        marks = (file_names.MANIFEST, f"{file_names.DICTIONARY}0")
        if self._is_output and not any((self._run / name).stat() for name in marks):
            progress.note(f"{self._run} holds no result yet, so this run gives the first ids")
            return None
        run = Result(self._run)
        stored = run.manifest.options if run.manifest else None
        if run.manifest and (not stored or stored.hash_bits):
            raise InputError(
                f"--idsFrom {run.folder} is a result of {'--hashBits' if stored else 'cooccur'}: give a run "
                "of the main job that has a dictionary"
            )
        if stored and UNKNOWN_ANALYZER not in (stored.analyzer, analyzer):
            _refuse_other_analyzer(run, stored.analyzer, analyzer)
        else:
            progress.note(
                f"the analyzer cannot be compared with that of {run.folder}: see that it is the same"
            )
        return run


def _refuse_half_replaced(run: Location) -> None:
    """Starting afresh would change every id, and clear the killed run's files, which still hold them."""
    if (run / VECTOR_RUN.unfinished_flag).stat() and not (run / file_names.SUCCESS).stat():
        raise InputError(
            f"a run was killed while it replaced {run}, so its ids cannot be read: give --idsFrom a copy of "
            "it, or a result of transform that used it; or remove it, to start with new ids"
        )


def _refuse_other_analyzer(run: Result, theirs: AnalyzerSpec, ours: AnalyzerSpec) -> None:
    for name, option in options_of(theirs).items():
        if (stored := getattr(theirs, name)) != getattr(ours, name):
            made = "without it" if stored is None or stored is False else f"with {stored!r:.60}"
            raise OptionError(
                f"{option.flag} differs from that of --idsFrom {run.folder}, which was made {made}: "
                "give the same, since other tokens would be other terms"
            )
