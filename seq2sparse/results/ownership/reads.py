"""What a command reads: all that it is given but the results of earlier runs. No output may replace it."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from seq2sparse.formats.file_names import DICTIONARY, MANIFEST, ROWID_FILES
from seq2sparse.results.ownership.artifacts import COOCCUR_RUN, VECTOR_RUN, Artifacts
from seq2sparse.storage.filesystem import FileSystem
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.work_folder import WORK_PREFIX

# Only these make a folder a run's, so that a user's own `wordcount` is read like any other folder.
_RUN_MARKS = {MANIFEST, DICTIONARY + "0", VECTOR_RUN.unfinished_flag, COOCCUR_RUN.unfinished_flag}


class Reads:
    """`named` is a resolver's `reads`. What is found below those comes through `admits` or `note`.

    Only what lies in one of the `outputs` is kept, so a million input files take no memory here.
    """

    def __init__(
        self, named: Iterable[Location], outputs: Sequence[Location], writes: Artifacts = VECTOR_RUN
    ) -> None:
        self.named, self._writes = dict.fromkeys(named), writes
        self.within: dict[Location, dict[str, Location]] = {output: {} for output in outputs}
        """For each output, the top-level names that lead to something read; "" is the output itself."""
        self._prefixes = {output: output.resolved().path.removesuffix("/") + "/" for output in outputs}
        self._results_in, self._is_seen_by = cache(self._find_results), cache(Location.is_seen_by)
        self._follow = lru_cache(1024)(self._follow_links)
        for place in self.named:
            if not self._is_result(place):
                self.note(place)

    def admits(self, entry: Entry) -> bool:
        """Whether a file or folder is input rather than a result. If so, it is noted."""
        if self._is_result(entry.location):
            return False
        # A walk may pass through the output, which is read only if a file in it is.
        if not entry.is_dir:
            self.note(entry.location)
        return True

    def note(self, place: Location) -> None:
        real_path, links = self._follow(place.file_system, place.path)
        for output, prefix in self._prefixes.items():
            for path in (*links, real_path):
                if f"{path}/".startswith(prefix) and self._is_seen_by(output, place.file_system):
                    name = path[len(prefix) :].partition("/")[0]
                    if not name.startswith(WORK_PREFIX):  # The copy of a stream is the run's own.
                        self.within[output].setdefault(name, place)

    def _follow_links(self, file_system: FileSystem, path: str) -> tuple[str, tuple[str, ...]]:
        """The real path, and the links passed on the way."""
        above, name = posixpath.split(path)
        if not name:
            return "/", ()
        real_above, links = self._follow(file_system, above)
        step = posixpath.join(real_above, name)
        return (file_system.real_path(step), (*links, step)) if file_system.is_link(step) else (step, links)

    def _is_result(self, place: Location) -> bool:
        name, kinds = place.name, (VECTOR_RUN, COOCCUR_RUN, self._writes)
        if name not in ROWID_FILES and not any(kind.includes(name) for kind in kinds):
            return False
        # A run's tokens may be asked for by name. A glob that takes in the whole run asks for none of it.
        if place in self.named and not any(place.parent / mark in self.named for mark in _RUN_MARKS - {name}):
            return name in _RUN_MARKS and len(self.named) > 1 and name in self._results_in(place.parent)
        return name in self._results_in(place.parent)

    def _find_results(self, folder: Location) -> set[str]:
        names = [entry.location.name for entry in folder.list()]
        is_output = any(folder.resolved() == output.resolved() for output in self.within)
        found: set[str] = set()
        if is_output or _RUN_MARKS.intersection(names):
            # Both jobs write _run.json and a dictionary. Beside vectors, a part-r-00000 is somebody's input.
            if any(VECTOR_RUN.is_trace(name) and not COOCCUR_RUN.includes(name) for name in names):
                found.update(filter(VECTOR_RUN.includes, names), ROWID_FILES)
            elif any(map(COOCCUR_RUN.is_trace, names)):
                found.update(filter(COOCCUR_RUN.includes, names))
        if is_output and any(map(self._writes.is_trace, names)):
            found.update(filter(self._writes.includes, names))
        return found
