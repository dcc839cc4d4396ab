"""The options that decide the tokens. `analysis/spec.py` checks that they work together."""

from dataclasses import dataclass

from seq2sparse.options.declaration import option
from seq2sparse.options.kinds import TEXT, WORDS

ANALYZER_NAMES = ("standard", "whitespace", "simple", "stop", "english", "cjk", "chinese")


@dataclass(frozen=True)
class AnalyzerSpec:
    HEADING = "Tokens"

    name: str = option(
        "-a --analyzerName",
        TEXT,
        "standard",
        f"One of {', '.join(ANALYZER_NAMES)}; a Lucene class; or your package.module:function.",
        keyword="analyzer",
    )
    stop_words: tuple[str, ...] | None = option(
        "--stopWords", WORDS, None, "Replaces the analyzer's stop words.", metavar="FILE|none"
    )
    stem: str | None = option(
        "--stem", TEXT, None, "Adds a Snowball stemmer, such as german.", metavar="LANGUAGE"
    )
    token_pattern: str | None = option(
        "--tokenPattern", TEXT, None, "Takes each match as a token.", metavar="REGEX"
    )

    @property
    def is_user_function(self) -> bool:
        return ":" in self.name
