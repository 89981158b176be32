"""Plots of a fitted Boruta. Each draws on the Axes it is given, or on a new figure, and returns it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gpuboruta.report.axes import MAX_NAMED_COLUMNS, add_legend, figures_beside, label_x, name_rows, new_axes
from gpuboruta.report.results import VERDICTS, Verdicts
from gpuboruta.report.tables import format_chance

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {"confirmed": "#0072B2", "tentative": "#F0E442", "rejected": "#D55E00", "shadow": "#BBBBBB"}
LINE_COLOURS = {**COLOURS, "tentative": "#C9B700", "shadow": "#222222"}
MAX_NAMED_REJECTED = 10  # where not every column can be named


@dataclass(frozen=True)
class _Box:
    label: str
    verdict: str
    values: np.ndarray
    column: int | None = None  # where it stands for one


def plot_importances(selector: Any, ax: Axes | None = None, max_columns: int = MAX_NAMED_COLUMNS) -> Axes:
    """Draw each column's importance over the rounds as a box, the highest on top, among the shadows'.

    Parameters
    ----------
    selector : Boruta or BorutaPy
        Fitted.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.
    max_columns : int, default=40
        Past this many, the best-ranked columns are named and the others share one box per verdict.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    result = selector.plain_result()
    boxes = _boxes(result, max_columns)
    ax = ax or new_axes(_height(boxes))
    if not boxes:
        return _nothing_to_plot(ax)
    positions = np.arange(len(boxes))
    low, lower, median, upper, high = np.array([_five_numbers(box.values) for box in boxes]).T
    edge: dict[str, Any] = {"color": "#333333", "linewidth": 0.8}
    ax.hlines(positions, low, high, zorder=2, **edge)
    ax.barh(
        positions,
        upper - lower,
        left=lower,
        height=0.66,
        color=[COLOURS[box.verdict] for box in boxes],
        edgecolor=[
            COLOURS[box.verdict] if box.verdict in ("confirmed", "rejected") else "#555555" for box in boxes
        ],
        linewidth=0.8,
        zorder=3,
    )
    ax.vlines(median, positions - 0.33, positions + 0.33, zorder=4, **{**edge, "color": "black"})
    outliers = [
        (value, at)
        for at, box in enumerate(boxes)
        for value in box.values
        if not low[at] <= value <= high[at]
    ]
    if outliers:
        values, heights = np.transpose(outliers)
        ax.scatter(values, heights, s=5, color="#555555", linewidths=0, zorder=2)
    bar = ax.axvline(
        float(np.median(result.history.thresholds)), linestyle="--", zorder=1, label="to beat", **edge
    )

    name_rows(ax, [box.label for box in boxes], result.names)
    for label, box in zip(ax.get_yticklabels(), boxes, strict=True):
        if box.column is None:
            label.set(style="italic", color="#555555")
    if result.fdr is not None:
        q = result.summary["q_value"].to_numpy()
        figures_beside(
            ax, ["" if box.column is None else format_chance(q[box.column]) for box in boxes], "q-value"
        )
    ax.use_sticky_edges = False
    ax.set_ylim(len(boxes) - 0.3, -0.7)
    ax.tick_params(axis="y", length=0)
    label_x(ax, "Importance over the rounds")
    ax.grid(color="#EEEEEE", zorder=0)
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    shown = {box.verdict for box in boxes}
    keys = [Patch(color=colour, label=verdict) for verdict, colour in COLOURS.items() if verdict in shown]
    add_legend(ax, [*keys, bar])
    return ax


def plot_history(result: Verdicts, ax: Axes | None = None) -> Axes:
    """Each column's importance round by round. A rejected column's line ends where it was dropped."""
    history = result.history
    ax = ax or new_axes(4.0)
    if not len(history):
        return _nothing_to_plot(ax)
    rounds = np.arange(1, len(history) + 1)
    importances, decisions = history.importances, result.decisions
    keys = []
    for verdict in reversed(VERDICTS):
        count = np.count_nonzero(decisions == verdict)
        if not count:
            continue
        # Thousands of lines make one smear, so an even spread of them by rank draws the same picture.
        columns = np.flatnonzero(decisions == verdict)
        columns = columns[np.argsort(result.ranking[columns])][:: -(-count // 2000)]
        lines = [np.column_stack([rounds, importances[:, column]]) for column in columns]
        colour, alpha = LINE_COLOURS[verdict], float(np.clip(6 / np.sqrt(len(lines)), 0.15, 0.9))
        ax.add_collection(
            LineCollection(lines, colors=colour, linewidths=1, alpha=alpha, rasterized=count > 100)
        )
        keys.append(Line2D([], [], color=colour, label=f"{verdict} ({count:,})"))
    band = ax.fill_between(
        rounds,
        history.shadow_min,
        history.shadow_max,
        color=COLOURS["shadow"],
        alpha=0.4,
        lw=0,
        label="shadows",
    )
    (bar,) = ax.plot(rounds, history.thresholds, "--", color=LINE_COLOURS["shadow"], lw=1, label="to beat")
    ax.autoscale_view()
    ax.set(xlabel="Round", ylabel="Importance")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    add_legend(ax, [*reversed(keys), band, bar])
    return ax


def importances_height(result: Verdicts, max_columns: int = MAX_NAMED_COLUMNS) -> float:
    """Inches that give every label of `plot_importances` room."""
    return _height(_boxes(result, max_columns))


def _height(boxes: list[_Box]) -> float:
    return 1.2 + 0.24 * len(boxes)


def _boxes(result: Verdicts, max_columns: int) -> list[_Box]:
    history = result.history
    if not len(history):
        return []
    importances, medians = history.importances, history.median_importances()
    decisions = result.decisions
    ranked = np.argsort(result.ranking)
    ranked = ranked[~np.isnan(medians[ranked])]  # a constant column never took part
    if len(ranked) > max_columns:
        max_columns = min(max_columns, int(np.sum(decisions != "rejected")) + MAX_NAMED_REJECTED)
    named, others = ranked[:max_columns], ranked[max_columns:]

    boxes = [
        _Box(str(result.names[column]), decisions[column], _present(importances[:, column]), column)
        for column in named
    ]
    for verdict in VERDICTS:
        if len(pooled := others[decisions[others] == verdict]):
            boxes.append(_Box(f"{len(pooled):,} more {verdict}", verdict, medians[pooled]))
    shadows = {"best": history.shadow_max, "mean": history.shadow_mean, "worst": history.shadow_min}
    boxes += [_Box(f"{name} shadow", "shadow", values) for name, values in shadows.items()]
    return sorted(boxes, key=lambda box: -float(np.median(box.values)))


def _present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _five_numbers(values: np.ndarray) -> tuple[float, ...]:
    """Tukey's whiskers, quartiles and median."""
    lower, median, upper = np.percentile(values, [25, 50, 75])
    reach = 1.5 * (upper - lower)
    inside = values[(values >= lower - reach) & (values <= upper + reach)]
    return inside.min(), lower, median, upper, inside.max()


def _nothing_to_plot(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "No round was run,\nso there is nothing to plot.", ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
