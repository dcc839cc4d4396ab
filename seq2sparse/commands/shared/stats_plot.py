"""A run's DF histogram as a PNG. This needs the `plot` extra."""

from typing import BinaryIO

from matplotlib.figure import Figure

from seq2sparse.commands.shared.stats_text import cutoffs, df_range
from seq2sparse.tools.stats import Statistics

_KINDS = [("kept", True, "#2b6cb0"), ("removed", False, "#b8bec6")]
_CUTOFF_COLOUR = "#c2410c"


def draw(stats: Statistics, file: BinaryIO) -> None:
    bins = stats.df_histogram
    figure = Figure(figsize=(10, 5.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for label, kept, colour in _KINDS:
        counts = {place: bin_.terms for place, bin_ in enumerate(bins) if bin_.kept == kept and bin_.terms}
        if counts:
            total = sum(counts.values())
            bars = axes.bar(
                list(counts), list(counts.values()), color=colour, label=f"{label}: {total:,} terms"
            )
            axes.bar_label(bars, fmt="{:,.0f}", fontsize=8, padding=2)
    for (df, text), style in zip(cutoffs(stats).items(), ("--", ":"), strict=False):
        axes.axvline(sum(bin_.min_df < df for bin_ in bins) - 0.5, color=_CUTOFF_COLOUR, ls=style, label=text)
    axes.set_xticks(range(len(bins)), map(df_range, bins), rotation=35, ha="right", rotation_mode="anchor")
    axes.set(yscale="log", xlabel="Documents that hold the term (DF)", ylabel="Terms (log scale)")
    axes.set_ylim(0.5, 2 * max([5, *(bin_.terms for bin_ in bins)]))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.set_title(f"Document frequencies of {stats.terms:,} terms in {stats.documents:,} documents")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    figure.savefig(file, format="png")
