"""The plot of a subset search."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpuboruta.report.labels import shorten, text_style
from gpuboruta.report.plots import COLOURS, MAX_NAMED_COLUMNS, new_axes


def plot_steps(steps: pd.DataFrame, scoring: str, ax: Axes | None) -> Axes:
    """The score after each step, from the top down. Past 40 steps they are numbered, not named."""
    ax = ax or new_axes(1.5 + 0.26 * min(len(steps), MAX_NAMED_COLUMNS))
    chosen = steps[steps["selected"]]
    ax.plot(
        steps["score"], steps.index, "o-", color=COLOURS["shadow"], markerfacecolor="#555555", markersize=4
    )
    label = f"selected: {chosen['n_columns'].iloc[0]} column(s)"
    ax.plot(chosen["score"], chosen.index, "o", color=COLOURS["confirmed"], markersize=10, label=label)
    if len(steps) <= MAX_NAMED_COLUMNS:
        labels = [shorten(change) for change in steps["change"]]
        ax.set_yticks(np.asarray(steps.index), labels, **text_style(labels))
    ax.set_ylim(len(steps) + 0.7, 0.3)
    ax.set_xlabel(f"{scoring[:1].upper()}{scoring[1:]} (higher is better)")
    ax.set_ylabel("Step")
    ax.locator_params(axis="x", nbins=5)
    ax.grid(color="#EEEEEE")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
    return ax
