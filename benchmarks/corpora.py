"""The benchmark inputs. Each is made once, under the work folder, at a `scale` of its usual size."""

import gzip
import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

import seq2sparse
from seq2sparse.formats.sequencefile.writer import Layout
from seq2sparse.formats.writables import classes
from seq2sparse.formats.writables.coding import encode_texts

SHARED = Path(__file__).resolve().parents[2] / "shared"
USUAL_MEGABYTES = 200
_BATCH = 100_000
_SLOT = "\ue000"
_BLOCKS = classes.Compression(classes.codec_class("DefaultCodec"), block=True)


@dataclass(frozen=True)
class Corpora:
    work: Path
    megabytes: int = USUAL_MEGABYTES

    def count(self, usual: float) -> int:
        """A number that grows with `megabytes`."""
        return round(usual * self.megabytes / USUAL_MEGABYTES)

    def text(self, scale: float = 1) -> Path:
        """Reuters and 20 Newsgroups, repeated with a growing vocabulary."""
        size = round(self.megabytes * scale)
        grow = [sys.executable, SHARED / "bench" / "grow", str(size)]
        return self.once(f"grown-{size}", lambda path: subprocess.run([*grow, path], check=True)) / "text.seq"

    def table(self, scale: float = 1) -> Path:
        return self.text(scale).with_suffix(".parquet")

    def csv(self, *columns: str) -> Path:
        def make(path: Path) -> None:
            pyarrow.csv.write_csv(pq.read_table(self.table(), columns=list(columns)), path)

        return self.once(f"grown-{self.megabytes}-{'-'.join(columns)}.csv", make)

    def jsonl_gz(self) -> Path:
        def make(path: Path) -> None:
            with gzip.open(path, "wt", compresslevel=6) as file:
                for batch in pq.ParquetFile(self.table()).iter_batches(1000):
                    file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())

        return self.once(f"grown-{self.megabytes}.jsonl.gz", make)

    def large(self, scale: int) -> Path:
        """What `table` would give, made much faster and with no SequenceFile beside it."""

        def make(path: Path) -> None:
            templates, rng = _templates(), np.random.default_rng(2)
            schema = pa.schema([("id", pa.string()), ("text", pa.string())])
            repeat, left = 0, self.megabytes * scale * 1e6
            with pq.ParquetWriter(path, schema) as file:
                while left > 0:
                    suffix = "".join(chr(97 + int(digit)) for digit in str(repeat)) if repeat else ""
                    texts = pc.replace_substring(templates, _SLOT, suffix)
                    keys = [f"/{number:016x}" for number in rng.integers(1 << 63, size=len(texts)).tolist()]
                    rows = pa.table([keys, texts], schema)
                    file.write_table(rows[: int(len(rows) * left / rows.nbytes) + 1], row_group_size=4096)
                    repeat, left = repeat + 1, left - rows.nbytes

        return self.once(f"grown-{self.megabytes * scale}.parquet", make)

    def one_line_documents(self, scale: float) -> Path:
        return self._sequence(
            f"lines-{self.megabytes * scale:g}", _random_lines(self.count(20e6 * scale), 5, _latin(1000))
        )

    def distinct_terms(self, scale: float) -> Path:
        def texts() -> Iterator[pa.Array]:
            for start in range(0, self.count(10e6 * scale), _BATCH):
                # Multiplying by a number coprime to 10⁹ scatters the words and repeats none.
                numbers = pa.array(np.arange(start, start + _BATCH) * 387_420_489 % 10**9).cast(pa.string())
                yield _lines(pc.binary_join_element_wise("w", numbers, ""), 100, " ")

        return self._sequence(f"terms-{self.megabytes * scale:g}", texts())

    def small_files(self, scale: float) -> Path:
        def make(folder: Path) -> None:
            for number, text in enumerate(self._texts(1)[: self.count(100_000 * scale)].to_pylist()):
                file = folder / f"{number // 1000:03d}" / f"{number}.txt"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)

        return self.once(f"files-{self.megabytes * scale:g}", make)

    def one_document(self, scale: float) -> Path:
        return self._document(
            f"document-{self.megabytes * scale:g}",
            lambda: " ".join(self._texts(1).to_pylist())[: self.count(100e6 * scale)],
        )

    def one_key(self, scale: float) -> Path:
        return self._sequence(
            f"key-{self.megabytes * scale:g}",
            _random_lines(self.count(1e6 * scale), 30, _latin(50_000)),
            key="/same",
        )

    def no_white_space(self, scale: float) -> Path:
        def letters() -> str:
            return (
                np.random.default_rng(1)
                .integers(97, 123, self.count(50e6 * scale), np.uint8)
                .tobytes()
                .decode()
            )

        return self._document(f"unbroken-{self.megabytes * scale:g}", letters)

    def underscores(self, scale: float) -> Path:
        return self._document(
            f"underscores-{self.megabytes * scale:g}", lambda: "_" * self.count(50e6 * scale) + " tea"
        )

    def chinese(self, scale: float) -> Path:
        characters = pa.array([chr(0x4E00 + n) for n in range(6000)] + ["，"])
        return self._sequence(
            f"chinese-{self.megabytes * scale:g}",
            _random_lines(self.count(130_000 * scale), 500, characters, ""),
        )

    def cyrillic(self, scale: float) -> Path:
        table = {ord("a") + n: 0x430 + n for n in range(26)}
        words = pa.array([word.translate(table) for word in _latin(200_000).to_pylist()])
        return self._sequence(
            f"cyrillic-{self.megabytes * scale:g}", _random_lines(self.count(130_000 * scale), 120, words)
        )

    def compressed(self, scale: float) -> Path:
        def texts() -> Iterator[pa.Array]:
            yield self._texts(scale)

        return self._sequence(f"blocks-{self.megabytes * scale:g}", texts(), compression=_BLOCKS)

    def udhr(self) -> Path:
        """The Universal Declaration of Human Rights in 530 translations, repeated."""
        texts = pa.array([text for _, text in seq2sparse.read_sequencefile(SHARED / "corpora" / "udhr.seq")])
        return self._sequence(f"udhr-{self.megabytes}", [texts] * self.count(200e6 / texts.nbytes))

    def _texts(self, scale: float) -> pa.Array:
        return pq.read_table(self.table(scale))["text"].combine_chunks()

    def _document(self, name: str, text: Callable[[], str]) -> Path:
        return self._sequence(name, (pa.array([make()]) for make in [text]))

    def _sequence(
        self,
        name: str,
        batches: Iterable[pa.Array],
        key: str = "",
        compression: classes.Compression | None = None,
    ) -> Path:
        def make(path: Path) -> None:
            layout, rng = Layout(classes.TEXT, classes.TEXT, compression), np.random.default_rng(2)
            with open(path, "wb") as file:
                file.write(layout.header())
                for texts in batches:
                    numbers = pa.array(rng.integers(1 << 62, size=len(texts))).cast(pa.string())
                    keys = pa.array([key] * len(texts)) if key else numbers
                    file.writelines(layout.encode(encode_texts(keys), encode_texts(texts)))

        return self.once(f"{name}.seq", make)

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        path, unfinished = self.work / name, self.work / f"{name}.unfinished"
        if not path.exists():
            make(unfinished)
            unfinished.rename(path)
        return path


def _templates() -> pa.Array:
    """Reuters and 20 Newsgroups, with a slot after each rare word, where a repeat respells it."""
    files = (SHARED / "corpora" / name for name in ("reuters.seq", "20news.seq"))
    texts = [text for file in files for _, text in seq2sparse.read_sequencefile(file)]
    random.Random(1).shuffle(texts)
    word = re.compile(r"[a-z]{5,}")
    counts = Counter(word.findall(" ".join(texts)))
    return pa.array(
        [word.sub(lambda found: found[0] + _SLOT * (counts[found[0]] <= 2), text) for text in texts]
    )


def _latin(count: int) -> pa.Array:
    rng = np.random.default_rng(count)
    return pa.array(
        [bytes(rng.integers(97, 123, rng.integers(2, 11), np.uint8)).decode() for _ in range(count)]
    )


def _random_lines(count: int, length: int, words: pa.Array, separator: str = " ") -> Iterator[pa.Array]:
    """Lines of words whose frequencies follow Zipf's law."""
    rng, step = np.random.default_rng(3), 10 * _BATCH // length
    for start in range(0, count, step):
        ranks = (len(words) + 1) ** rng.random(min(step, count - start) * length) - 1
        yield _lines(words.take(ranks.astype(np.int32)), length, separator)


def _lines(words: pa.Array, length: int, separator: str) -> pa.Array:
    offsets = np.arange(0, len(words) + 1, length, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, words), separator)
