"""Selection frequencies as bars."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gpuboruta.report.axes import MAX_NAMED_COLUMNS, label_x, name_rows, new_axes, wrapped
from gpuboruta.report.plots import COLOURS
from gpuboruta.report.stability import describe


def plot_stability(
    result: pd.DataFrame, ax: Axes | None = None, max_columns: int = MAX_NAMED_COLUMNS
) -> Axes:
    """The `max_columns` most often selected columns. Those never selected are counted, not drawn."""
    ranked = result["frequency"].sort_values(ascending=False, kind="stable")
    shown = ranked[ranked > 0].head(max_columns)
    ax = ax or new_axes(1.6 + 0.24 * max(2, len(shown)))
    ax.barh(np.arange(len(shown)), shown.to_numpy(), height=0.66, color=COLOURS["confirmed"], zorder=2)
    name_rows(ax, shown.index, result.index)
    ax.set(xlim=(0, 1), ylim=(max(1, len(shown)) - 0.3, -0.7))
    label_x(ax, "Share of subsamples that select the column" + _others(ranked.iloc[len(shown) :]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title(wrapped(ax, describe(result.attrs)), loc="right", fontsize="small")
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#EEEEEE", zorder=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _others(frequencies: pd.Series) -> str:
    if frequencies.empty:
        return ""
    how_often = f"at most {frequencies.max():.0%}" if frequencies.any() else "never selected"
    return f" ({len(frequencies):,} not shown: {how_often})"
