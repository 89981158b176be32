"""Whether imputed columns keep their shape and pooled intervals cover, by each constant's value.

A table has 500 rows. A third of the column is missing, mostly where another column is high.
"""

from collections.abc import Callable
from unittest.mock import patch

import numpy as np
from scipy import stats

from gpuboruta import MultipleImputer
from gpuboruta.impute import pool

FIRST_SEED = 2000  # the constants were chosen on lower seeds
# From two standard normals, of which the first is in the table: the column.
SHAPES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda seen, own: 0.5 * seen + own,
    "log-normal": lambda seen, own: np.exp(0.5 * seen + own),
    "mildly skewed": lambda seen, own: np.exp(0.2 * seen + 0.35 * own),
    "half zeros": lambda seen, own: np.maximum(0.5 * seen + own, 0),
    "uniform": lambda seen, own: stats.norm.cdf(0.6 * seen + 0.8 * own),
}
NEIGHBOURS = {
    "scales.MOST_CLIPPED": (0.003, 0.05, 1),  # 1 is clipped normal draws
    "donors.NEIGHBOURS": (2, 20),
    "donors.POOR_MATCH": (0.1, 2, 1e9),
    "design.NEARLY_EXACT": (0.005, 0.3),
}


def table(shape: str, rng: np.random.Generator, n_rows: int, noise: float = 1) -> np.ndarray:
    """The cause of the gaps, the column, an outcome that is linear in both, and an idle column."""
    seen, own, error, idle = rng.normal(size=(4, n_rows))
    column = SHAPES[shape](seen, own)
    return np.column_stack([seen, column, seen + column + noise * error, idle])


def mean_and_slope(rows: np.ndarray) -> tuple[list[float], list[float]]:
    """Of the column, and of the outcome on it; and their squared standard errors."""
    design = np.column_stack([np.ones(len(rows)), rows[:, :2]])
    fit, squares = np.linalg.lstsq(design, rows[:, 2])[:2]
    variance = squares[0] / (len(rows) - 3) * np.linalg.inv(design.T @ design)[2, 2]
    return [rows[:, 1].mean(), fit[2]], [rows[:, 1].var(ddof=1) / len(rows), variance]


def trial(shape: str, seed: int, true_mean: float, n_rows: int = 500, noise: float = 1) -> list[float]:
    """Whether the two intervals cover, and the draws' largest gap from the hidden values' distribution."""
    rng = np.random.default_rng(seed)
    full = table(shape, rng, n_rows, noise)
    gappy, is_gap = full.copy(), rng.random(n_rows) < np.where(full[:, 0] > 0, 0.5, 0.16)
    gappy[is_gap, 1] = np.nan
    tables = MultipleImputer(5, random_state=seed).fit(gappy).imputations(gappy)
    pooled = pool(*zip(*map(mean_and_slope, tables), strict=True), dof=n_rows - 3)
    covers = (pooled["lower"] <= [true_mean, 1]) & (pooled["upper"] >= [true_mean, 1])
    draws = np.concatenate([completed[is_gap, 1] for completed in tables])
    return [*covers, stats.ks_2samp(draws, full[is_gap, 1], method="asymp").statistic]


def measure(shape: str, n_tables: int, **options: float) -> np.ndarray:
    true_mean = table(shape, np.random.default_rng(0), 400_000)[:, 1].mean()
    return np.mean([trial(shape, FIRST_SEED + at, true_mean, **options) for at in range(n_tables)], axis=0)


def main(quick: bool) -> None:
    n_tables = 60 if quick else 500
    cases = [(shape, {}) for shape in SHAPES] + [("log-normal", {"noise": noise}) for noise in (0.2, 0.02)]
    print(f"Over {n_tables} tables: coverage of the mean, of the slope; the gap between distributions")
    print(
        " " * 26,
        *(f"{shape + ''.join(f', {noise}' for noise in more.values()):>17}" for shape, more in cases),
    )

    def show(title: str) -> None:
        figures = (measure(shape, n_tables, **options) for shape, options in cases)
        print(f"{title:<26}", *("{:6.0%} {:4.0%} {:5.2f}".format(*row) for row in figures), flush=True)

    show("defaults")
    for name, values in NEIGHBOURS.items():
        for value in values:
            with patch(f"gpuboruta.impute.{name}", value):
                show(f"{name} {value}")
