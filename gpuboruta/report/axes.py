"""What the plots share: labels and legends that fit the figure's width, from a page's to a phone's."""

import textwrap
from collections.abc import Hashable, Iterable
from typing import Any

from matplotlib.axes import Axes

from gpuboruta.report.labels import LABEL_WIDTH, in_own_direction, short_labels, text_style

MAX_NAMED_COLUMNS = 40
WIDTH_INCHES = 8.0
_LETTERS_PER_INCH = 11
_INCHES_PER_KEY = 1.2


def new_axes(height: float) -> Axes:
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(WIDTH_INCHES, height), layout="constrained")[1]


def _inches(ax: Axes) -> float:
    return ax.figure.bbox.width / ax.figure.dpi


def name_rows(ax: Axes, names: Iterable[Hashable], among: Iterable[Hashable], first: int = 0) -> None:
    """The labels take at most about half of the figure."""
    width = min(LABEL_WIDTH, max(12, round(_inches(ax) * _LETTERS_PER_INCH / 2)))
    labels = list(map(in_own_direction, short_labels(names, width, among)))
    ax.set_yticks(range(first, first + len(labels)), labels, **text_style(labels))


def figures_beside(ax: Axes, figures: list[str], heading: str) -> None:
    """A figure for each row, down the right side."""
    side = ax.secondary_yaxis("right")
    side.set_ticks(range(len(figures)), figures, fontsize="small")
    side.tick_params(length=0)
    side.spines[:].set_visible(False)
    side.set_ylabel(heading, fontsize="small")


def wrapped(ax: Axes, text: str) -> str:
    return textwrap.fill(text, round(_inches(ax) * _LETTERS_PER_INCH))


def label_x(ax: Axes, text: str) -> None:
    """It ends at the right, since names may leave the plot narrower than its label."""
    ax.set_xlabel(wrapped(ax, text), loc="right")
    ax.xaxis.set_major_formatter("{x:,.6g}")  # or a common factor would be written over the label
    ax.locator_params(axis="x", nbins=max(2, round(0.75 * _inches(ax))))


def add_legend(ax: Axes, handles: list[Any]) -> None:
    ax.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, min(len(handles), int(_inches(ax) / _INCHES_PER_KEY) - 1)),
        frameon=False,
        fontsize="small",
        handlelength=1.4,
        columnspacing=1.1,
        borderaxespad=0.2,
    )
