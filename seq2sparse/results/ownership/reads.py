"""What a command reads: all that it is given but the results of earlier runs. No output may replace it."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from seq2sparse.formats.file_names import DICTIONARY, MANIFEST, SUCCESS, TOKENS
from seq2sparse.results.ownership.artifacts import COOCCUR_RUN, ROWID_HEADS, VECTOR_RUN, Artifacts
from seq2sparse.results.ownership.inventory import Inventory, begins_with
from seq2sparse.results.ownership.provenance import MOST_LINKS
from seq2sparse.storage.filesystem import FileSystem
from seq2sparse.storage.location import Entry, Location
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.storage.walking import children

# Only a folder with one of these, or an output, is examined for results.
RUN_MARKS = {MANIFEST, DICTIONARY + "0", VECTOR_RUN.unfinished_flag, COOCCUR_RUN.unfinished_flag}
_MOST_KEPT = 1000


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
        self.linked: dict[str, Location] = {}
        """The first links that were read, by where they lead."""
        self._prefixes = {output: output.resolved().path.removesuffix("/") + "/" for output in outputs}
        self._results_in, self._is_seen_by = cache(self._find_results), cache(Location.is_seen_by)
        self._follow = lru_cache(1024)(self._follow_links)
        self._beside_corpus = {place.parent for place in self.named if not self._is_artifact(place.name)}
        for place in self.named:
            if place.name != SUCCESS and not self._is_result(place):
                self.note(place)

    def admits(self, entry: Entry) -> bool:
        """Whether a file or folder is input rather than a result. If so, it is noted."""
        if self._is_result(entry.location):
            return False
        # A walk may pass through the output, which is read only if a file in it is.
        if not entry.is_dir or entry.location.file_system.is_link(entry.location.path):
            self.note(entry.location)
        return True

    def note(self, place: Location) -> None:
        real_path, links = self._follow(place.file_system, place.path)
        if links and len(self.linked) < MOST_LINKS and place.file_system.is_link(place.path):
            self.linked[real_path] = place
        for output, prefix in self._prefixes.items():
            for path in (*links, real_path):
                if f"{path}/".startswith(prefix) and self._is_seen_by(output, place.file_system):
                    name, kept = path[len(prefix) :].partition("/")[0], self.within[output]
                    # If the whole output is read, -ow is refused, and nothing but a result is replaced.
                    is_spare = "" in kept and len(kept) > _MOST_KEPT and not self._writes.find(name)
                    # All that is read in our own work folder is the copy of a stream.
                    if not is_spare and not name.startswith(WORK_PREFIX):
                        kept.setdefault(name, place)

    def _follow_links(self, file_system: FileSystem, path: str) -> tuple[str, tuple[str, ...]]:
        """The real path, and the links passed on the way."""
        above, name = posixpath.split(path)
        if not name:
            return "/", ()
        real_above, links = self._follow(file_system, above)
        step = posixpath.join(real_above, name)
        return (file_system.real_path(step), (*links, step)) if file_system.is_link(step) else (step, links)

    def _is_result(self, place: Location) -> bool:
        is_candidate = self._is_artifact(place.name) and self._may_be_unasked(place)
        return is_candidate and place.name in self._results_in(place.parent)

    def _is_artifact(self, name: str) -> bool:
        return any(kind.find(name) for kind in (VECTOR_RUN, COOCCUR_RUN, self._writes))

    def _may_be_unasked(self, place: Location) -> bool:
        """A run's tokens may be asked for by name. A glob that takes in a run's other files asks for none."""
        if place not in self.named or any(
            place.parent / mark in self.named for mark in RUN_MARKS - {place.name}
        ):
            return True
        if place.name in RUN_MARKS:
            return len(self.named) > 1
        # As in `-i 'X/*.parquet' -o X`, where the glob also takes in the corpus.
        return place.name != TOKENS and place.parent in self._beside_corpus

    def _find_results(self, folder: Location) -> set[str]:
        is_output = any(folder.resolved() == output.resolved() for output in self.within)
        if not is_output and not any(entry.location.name in RUN_MARKS for entry in children(folder)):
            return set()
        found: set[str] = set()
        for kind in {VECTOR_RUN, COOCCUR_RUN, self._writes if is_output else VECTOR_RUN}:
            if (inventory := Inventory(folder, kind)).has_run:
                found |= inventory.own
                for name in ROWID_HEADS.keys() & inventory.entries:
                    if begins_with(inventory.entries[name], [ROWID_HEADS[name]]):
                        found.add(name)
        return found
