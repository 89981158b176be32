"""The plot of a subset search."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gpuboruta.report.axes import MAX_NAMED_COLUMNS, add_legend, label_x, name_rows, new_axes
from gpuboruta.report.plots import COLOURS
from gpuboruta.report.tables import Measure
from gpuboruta.report.wording import counted


def plot_steps(steps: pd.DataFrame, names: list[Hashable], scoring: str, ax: Axes | None) -> Axes:
    """The score after each step, from the top down. Past 40 steps they are numbered, not named."""
    ax = ax or new_axes(1.5 + 0.26 * min(len(steps), MAX_NAMED_COLUMNS))
    measure, chosen = Measure.of(scoring), steps[steps["selected"]]
    grey: dict[str, Any] = {"color": COLOURS["shadow"], "markerfacecolor": "#555555", "markersize": 4}
    ax.plot(measure.sign * steps["score"], steps.index, "o-", **grey)
    label = f"selected: {counted(chosen['n_columns'].iloc[0], 'column')}"
    keys = ax.plot(
        measure.sign * chosen["score"], chosen.index, "o", color=COLOURS["confirmed"], ms=10, label=label
    )
    if len(steps) <= MAX_NAMED_COLUMNS:
        name_rows(ax, steps["change"], (f"{sign} {name}" for sign in "+-" for name in names), first=1)
    else:
        ax.set_ylabel("Step")
    ax.set_ylim(len(steps) + 0.7, 0.3)
    label_x(ax, f"{measure.name[:1].upper()}{measure.name[1:]} ({measure.better} is better)")
    ax.grid(color="#EEEEEE")
    ax.spines[["top", "right"]].set_visible(False)
    add_legend(ax, keys)
    return ax
