"""A run's statistics as text."""

from collections.abc import Iterator

from seq2sparse.tools.stats import Bin, Statistics, Term

_BAR_WIDTH = 40


def describe(stats: Statistics) -> str:
    frequent = "Most frequent terms" + ("" if _has(stats.frequent_terms, "occurrences") else ", by DF")
    sections = {
        frequent: stats.frequent_terms,
        "Best collocations": stats.collocations,
        f"Removed as too common: {stats.too_common.count:,}": stats.too_common.terms,
        f"Removed as too rare: {stats.too_rare.count:,}": stats.too_rare.terms,
    }
    parts = [
        _counts(stats),
        *([title, *_table(terms, stats.documents)] for title, terms in sections.items() if terms),
        ["Terms by document frequency (DF)", *_histogram(stats)],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def df_range(bin_: Bin) -> str:
    return f"{bin_.min_df:,}" + (f"-{bin_.max_df:,}" if bin_.max_df > bin_.min_df else "")


def cutoffs(stats: Statistics) -> dict[int, str]:
    """What to say of each cut-off that matters, by the lowest DF above it."""
    # Without options, the ends of the range are cut-offs only if something lies beyond them.
    stated = stats.cutoffs_from == "options"
    marks = {}
    if stats.too_rare.count or (stated and stats.min_df > 1):
        marks[stats.min_df] = f"cut-off: DF below {stats.min_df:,} is removed"
    if stats.too_common.count or (stated and stats.max_df < stats.documents):
        marks[stats.max_df + 1] = f"cut-off: DF above {stats.max_df:,} is removed"
    return marks


def _counts(stats: Statistics) -> list[str]:
    rows = {
        "documents": f"{stats.documents:,}",
        "vectors": f"{stats.vectors:,}"
        + (f" ({stats.weight})" if stats.weight else "")
        + f", of which {stats.empty_vectors:,} are empty",
        "terms": f"{stats.kept_terms:,} kept, of {stats.terms:,} in the dictionary",
        "entries": f"{stats.entries:,}, or {stats.entries / max(stats.vectors, 1):,.1f} a vector",
        "sparsity": f"{stats.sparsity:.3%}",
    }
    return [f"{label:<10} {text}" for label, text in rows.items()]


def _has(terms: list[Term], field: str) -> bool:
    return any(getattr(term, field) is not None for term in terms)


def _table(terms: list[Term], documents: int) -> Iterator[str]:
    """The term comes last, where its width cannot upset the columns."""
    score = "count" if _has(terms, "occurrences") else "LLR" if _has(terms, "llr") else ""
    yield f"{'DF':>13} {'share':>7}" + (f" {score:>13}" if score else "") + "  term"
    for term in terms:
        value = {"count": f" {term.occurrences or 0:>13,}", "LLR": f" {term.llr or 0:>13,.1f}", "": ""}[score]
        # A term may hold a line break or a terminal's escape code.
        name = term.term if term.term.isprintable() else repr(term.term)
        removed = "  (removed)" if score and not term.kept else ""
        yield f"{term.df:>13,} {term.df / max(documents, 1):>7.1%}{value}  {name}{removed}"


def _histogram(stats: Statistics) -> Iterator[str]:
    bins, marks = stats.df_histogram, cutoffs(stats)
    width = max([13, *(len(df_range(bin_)) + 2 for bin_ in bins)])
    most = max([1, *(bin_.terms for bin_ in bins)])
    yield f"{'DF':>{width}} {'terms':>11}"
    rows = [(df, f"  {f' {text} ':-^{width + _BAR_WIDTH + 12}}") for df, text in marks.items()]
    for bin_ in bins:
        bar = ("█" if bin_.kept else "░") * -(-_BAR_WIDTH * bin_.terms // most)
        rows.append((bin_.min_df, f"{df_range(bin_):>{width}} {bin_.terms:>11,}  {bar}".rstrip()))
    yield from (line for _, line in sorted(rows, key=lambda row: row[0]))
