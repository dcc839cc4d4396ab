"""What the options that decide the tokens cost."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from measure import best_times, peaks

if TYPE_CHECKING:
    from run import Bench


def token_options(bench: "Bench") -> Iterator[tuple[str, ...]]:
    text, udhr = bench.corpora.text(1).with_suffix(".parquet"), bench.corpora.udhr()
    none, basic = ("--normalize", "none"), ("--normalize", "basic")
    yield "200 MB", "Time", "Baseline", "Ratio", "Bar"
    for label, source, options, baseline, bar in [
        ("`--normalize basic`, against `none`", text, basic, none, "at most 1.05 ×"),
        ("The same on the UDHR", udhr, basic, none, "at most 1.3 ×"),
        ("`--tokenPattern '[a-z]{2,}'`", text, ("--tokenPattern", "[a-z]{2,}"), (), "at most 1.3 ×"),
        (r"`--tokenPattern '[#\w]+'`", text, ("--tokenPattern", r"[#\w]+"), (), "at most 1.3 ×"),
        ("`-a sklearn`", text, ("-a", "sklearn"), (), "at most 1.3 ×"),
        ("`--language english`", text, ("--language", "english"), (), ""),
    ]:
        commands = {"with": bench.ours(source, *options), "without": bench.ours(source, *baseline)}
        changed, plain = best_times(commands, bench.out).values()
        yield label, f"{changed:.2f} s", f"{plain:.2f} s", f"{changed / plain:.2f} ×", bar


def character_ngrams(bench: "Bench") -> Iterator[tuple[str, ...]]:
    """On a quarter of the usual text, since scikit-learn holds all of its n-grams' counts in memory."""
    text = bench.corpora.text(0.25).with_suffix(".parquet")
    peer = [sys.executable, Path(__file__).with_name("peers.py"), "scikit-learn-char-wb"]
    commands = {
        "ours": bench.ours(text, "--preset", "sklearn", "--charNgrams", "3-5", "--format", "npz"),
        "peer": [*peer, text, bench.out / "peer"],
    }
    mine, theirs = best_times(commands, bench.out, rounds=2).values()
    memory = peaks(commands["ours"], bench.out).memory >> 20
    yield "50 MB to `.npz`", "Ours", "scikit-learn", "Ratio", "Bar", "Our peak memory"
    yield (
        "`--charNgrams 3-5`",
        f"{mine:.2f} s",
        f"{theirs:.1f} s",
        f"{theirs / mine:.2f} ×",
        "8 ×",
        f"{memory:,} MiB",
    )
