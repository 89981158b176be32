"""The map of a table's missing values."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from gpuboruta.core.parameters import check_parameters, whole
from gpuboruta.report.axes import MAX_NAMED_COLUMNS, name_rows, new_axes
from gpuboruta.table import Table, as_table, to_host

MAX_BANDS = 400  # fewer than the map has pixels, so that none is dropped in drawing
_CELLS_PER_READ = 1 << 26
_NO_GAP = "#F4F4F4"
_SOME_TO_ALL = LinearSegmentedColormap.from_list("missing", ["#F7CBA4", "#D55E00", "#3D1A00"])


def plot_missing(X: Any, ax: Axes | None = None, max_columns: int = MAX_NAMED_COLUMNS) -> Axes:
    """Draw where a table has gaps: a strip per column, the emptiest on top, with its share of missing rows.

    Past 400 rows, a band of rows is shaded by its share of gaps, and a single gap still shows.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Any container that `Boruta` takes.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.
    max_columns : int, default=40
        Past this many, the emptiest columns are named and the others share one strip.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.

    Examples
    --------
    >>> from gpuboruta import plot_missing
    >>> plot_missing([[1, None], [2, 3]]).get_title("left")
    'Missing: 1 of 4 cells (25.0%)'
    """
    table = as_table(X)
    if table.n_rows == 0:
        raise ValueError("X has no rows to draw.")
    check_parameters(locals(), max_columns=whole(1))
    edges = np.linspace(0, table.n_rows, min(table.n_rows, MAX_BANDS) + 1).round().astype(np.int64)
    counts = _gaps_per_band(table, edges)
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    named, others = order[:max_columns], order[max_columns:]
    strips, labels = counts[named].astype(np.float64), [table.names[column] for column in named]
    if len(others):
        strips = np.vstack([strips, counts[others].mean(axis=0)])
        labels.append(f"{len(others):,} more")

    ax = ax or new_axes(1.5 + 0.24 * max(len(labels), 4))
    image = ax.imshow(
        np.ma.masked_equal(strips / np.diff(edges), 0),
        cmap=_SOME_TO_ALL.with_extremes(bad=_NO_GAP),
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
        extent=(0, table.n_rows, len(labels) - 0.5, -0.5),
    )
    positions = np.arange(len(labels))
    ax.hlines(positions[1:] - 0.5, 0, table.n_rows, color="white", linewidth=1.5)
    name_rows(ax, labels, table.names)
    shares = ax.secondary_yaxis("right")
    shares.set_ticks(positions, [_percent(gaps / table.n_rows) for gaps in strips.sum(axis=1)])
    for side in (ax, shares):
        side.tick_params(axis="y", length=0)
        side.spines[:].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set_xlabel("Row")
    n_cells = table.n_rows * table.n_columns
    ax.set_title(
        f"Missing: {counts.sum():,} of {n_cells:,} cells ({_percent(counts.sum() / n_cells)})", loc="left"
    )
    if table.n_rows > MAX_BANDS or len(others):
        ax.figure.colorbar(
            image, ax=ax, format=PercentFormatter(1), label="Share missing in a band", pad=0.02
        )
    return ax


def _gaps_per_band(table: Table, edges: np.ndarray) -> np.ndarray:
    """[columns][bands], counted on the side where the table lives."""
    counts = []
    for columns in table.blocks(_CELLS_PER_READ):
        missing = table.is_missing(columns)
        bands = [missing[:, start:stop].sum(axis=1) for start, stop in pairwise(edges.tolist())]
        counts.append(to_host(table.xp.stack(bands, axis=1)))
    return np.concatenate(counts)


def _percent(share: float) -> str:
    """Never rounded to none or all, since those mean something else."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"
