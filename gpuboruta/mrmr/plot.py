"""The plot of an mRMR run."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpuboruta.report.labels import shorten, text_style
from gpuboruta.report.plots import COLOURS, MAX_NAMED_COLUMNS, new_axes


def plot_picks(steps: pd.DataFrame, ax: Axes | None) -> Axes:
    """A bar of relevance for each pick, the first on top, labelled with its redundancy."""
    shown = steps.head(MAX_NAMED_COLUMNS)
    ax = ax or new_axes(1.5 + 0.26 * len(shown))
    relevance = shown["relevance"].to_numpy()
    # A perfect predictor has infinite relevance, and is drawn just past the others.
    longest = 1.15 * max(relevance[np.isfinite(relevance)], default=1.0)
    bars = ax.barh(
        np.arange(len(shown)), relevance.clip(max=longest), height=0.66, color=COLOURS["confirmed"]
    )
    ax.bar_label(bars, list(map(_remark, relevance, shown["redundancy"])), padding=4, color="#555555", size=8)
    labels = [shorten(name) for name in shown.index]
    ax.set_yticks(np.arange(len(shown)), labels, **text_style(labels))
    ax.set_xlim(0, 1.25 * longest)
    ax.set_ylim(max(len(shown), 1) - 0.3, -0.7)
    ax.set_xlabel("Relevance")
    ax.set_ylabel(
        "In pick order" if len(shown) == len(steps) else f"First {len(shown)} of {len(steps):,} picks"
    )
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if steps.empty:
        ax.text(0.5, 0.5, "No column has any relevance", ha="center", transform=ax.transAxes)
    return ax


def _remark(relevance: float, redundancy: float) -> str:
    if np.isinf(relevance):
        return "infinite"
    return "first pick" if np.isnan(redundancy) else f"redundancy {redundancy:.2g}"
