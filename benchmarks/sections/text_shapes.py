"""Texts of awkward shapes, each at its size and at a tenth of it. The labels give the usual sizes."""

from collections.abc import Iterator

from figures import duration, mebibytes, ratio
from measure import Bench, Row, ours


def text_shapes(bench: Bench) -> Iterator[Row]:
    corpora, everything = bench.corpora, ["-s", 1, "-x", 100]
    yield "`--memory 512M`, one run", "A tenth", "Whole", "Growth", "Peak memory", "One worker in 256M"
    for label, make, options in [
        ("20 million one-line documents", corpora.one_line_documents, []),
        ("10 million distinct terms", corpora.distinct_terms, ["-s", 1]),
        ("100,000 small files", corpora.small_files, []),
        ("one 100 MB document", corpora.one_document, everything),
        ("one key a million times", corpora.one_key, everything),
        ("50 MB with no white space", corpora.no_white_space, everything),
        ("50 MB of `_`", corpora.underscores, everything),
        ("200 MB of Chinese", corpora.chinese, []),
        ("200 MB of Cyrillic", corpora.cyrillic, []),
        ("200 MB, block-compressed", corpora.compressed, []),
        ("200 MB, `-nr 200`", corpora.text, ["-nr", 200]),
        ("200 MB, `-ng 3`", corpora.text, ["-ng", 3]),
        ("200 MB, `cooccur --window 5`", corpora.text, ["cooccur", "--window", 5]),
    ]:
        tenth, whole = (bench.once(ours(make(scale), *options, "--memory", "512M")) for scale in (0.1, 1))
        alone = bench.once(ours(make(1), *options, "--workers", 1, "--memory", "256M"))
        times = duration(tenth.seconds), duration(whole.seconds), ratio(whole.seconds, tenth.seconds)
        yield label, *times, mebibytes(max(tenth.memory, whole.memory)), mebibytes(alone.memory)
