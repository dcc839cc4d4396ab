"""Each command that writes, with an old input and a new one, and what it may leave behind."""

import os
from pathlib import Path
from typing import NamedTuple

from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from tests.support.running import CORPUS_C, ok, snapshot, write_corpus

CORPORA = {
    "old": CORPUS_C | {"/b/5": "egg fig banana"},
    "new": {f"/c/{n}": f"apple w{n % 3} w{n % 5} egg{n % 2}" for n in range(12)},
}


class Command(NamedTuple):
    line: str
    """{} stands for the folder of the inputs."""
    markers: tuple[str, ...]
    """If any of these is there, the result looks finished."""

    def arguments(self, inputs):
        return [word.format(inputs) for word in self.line.split()]


_RUN = ("out/dictionary.file-0", "out/_SUCCESS")
COMMANDS = {
    "main": Command("-i {}/corpus.seq -o out -q", _RUN),
    "transform": Command("transform --model {}/run -i {}/corpus.seq -o out -q", _RUN),
    "cooccur": Command("cooccur -i {}/corpus.seq -o out --format vectors -q", _RUN),
    "export": Command("export -i {}/run -o out/x.npz -q", ("out/x.npz",)),
    "stats": Command("stats -i {}/run --plot out/df.png", ("out/df.png",)),
    "seqdirectory": Command("seqdirectory -i {}/texts -o out -q", ("out/_SUCCESS",)),
    "seqdumper": Command("seqdumper -i {}/corpus.seq -fa -o out/dump", ("out/dump",)),
    "vectordump": Command(
        "vectordump -i {}/run/tfidf-vectors -d {}/run/dictionary.file-0 -o out/dump", ("out/dump",)
    ),
    "rowid": Command("rowid -i {}/run/tfidf-vectors -o out -q", ("out/matrix",)),
    "split": Command("split -i {}/corpus.seq -tr out -te test -rp 40 -q", ("out/_SUCCESS", "test/_SUCCESS")),
    "split-mro": Command("split -i {}/corpus.seq -mro out -rp 40 -q", ("out/_SUCCESS",)),
}


def make_inputs(folder, documents):
    write_corpus(folder / "corpus.seq", documents)
    (folder / "texts").mkdir()
    for number, text in enumerate(list(documents.values())[:2]):
        (folder / "texts" / str(number)).write_text(text)
    ok("-i", folder / "corpus.seq", "-o", folder / "run", "-nr", 2)


def result():
    """All that is in the working folder, but for working files."""
    return {path: data for path, data in snapshot(".").items() if WORK_PREFIX not in path}


def leftovers():
    return [*Path().rglob(f"{WORK_PREFIX}*"), *Path(os.environ["TMPDIR"]).iterdir()]


class Case:
    """A command in the working folder, which holds its old result to begin with."""

    def __init__(self, name, inputs):
        self.name, self.markers, self.inputs = name, COMMANDS[name].markers, inputs / "new"
        self.arguments = COMMANDS[name].arguments(self.inputs)
        self._old_arguments = COMMANDS[name].arguments(inputs / "old")
        ok(*self.arguments)
        self.new = result()
        ok(*self._old_arguments)
        self.old = result()
        assert self.old != self.new

    def state(self):
        """ "old", "new" or "unfinished". A mix that looks finished fails."""
        found = result()
        if not any(marker in found for marker in self.markers):
            return "unfinished"
        states = {"old": self.old, "new": self.new}
        matching = [name for name, files in states.items() if _unmarked(files) == _unmarked(found)]
        assert matching, f"a mix looks finished: {sorted(found)}"
        return matching[0]

    def is_untouched(self):
        return result() == self.old and not leftovers()

    def run_again(self):
        """The next run must succeed and clear up. It brings back the old result."""
        ok(*self._old_arguments)
        assert self.is_untouched(), leftovers()


def _unmarked(files):
    return {path: data for path, data in files.items() if not path.endswith("_SUCCESS")}
