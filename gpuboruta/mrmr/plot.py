"""The plot of an mRMR run."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpuboruta.report.axes import MAX_NAMED_COLUMNS, figures_beside, label_x, name_rows, new_axes
from gpuboruta.report.plots import COLOURS


def plot_picks(steps: pd.DataFrame, names: list[Hashable], ax: Axes | None) -> Axes:
    """A bar of relevance for each pick, the first on top, beside its redundancy."""
    shown = steps.head(MAX_NAMED_COLUMNS)
    ax = ax or new_axes(1.5 + 0.26 * len(shown))
    relevance = shown["relevance"].to_numpy()
    # A perfect predictor has infinite relevance, and is drawn just past the others.
    longest = 1.15 * max(relevance[np.isfinite(relevance)], default=1.0)
    bars = ax.barh(
        np.arange(len(shown)), relevance.clip(max=longest), height=0.66, color=COLOURS["confirmed"]
    )
    perfect = np.where(np.isinf(relevance), "perfect", "")
    ax.bar_label(bars, perfect, label_type="center", color="white", size="small")
    name_rows(ax, shown.index, names)
    figures_beside(
        ax, ["" if np.isnan(value) else f"{value:.2f}" for value in shown["redundancy"]], "redundancy"
    )
    ax.set_xlim(0, longest)
    ax.set_ylim(max(len(shown), 1) - 0.3, -0.7)
    cut = f" of the first {len(shown)} of {len(steps):,} picks" if len(shown) < len(steps) else ""
    label_x(ax, f"Relevance{cut}")
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if steps.empty:
        ax.text(0.5, 0.5, "No column has any relevance", ha="center", transform=ax.transAxes)
    return ax
