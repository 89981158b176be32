"""Whether mRMR and the searches pick right: `chance_` on noise, and each constant beside its neighbours.

Seeds start at 1,000, and no constant was chosen on them.
"""

import warnings
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import pandas as pd

from gpuboruta import MRMR, SubsetSearch, filter_scores

FIRST_SEED = 1000
Case = tuple[pd.DataFrame, np.ndarray, dict]  # X, y, and the other arguments of fit


def normal(rng: np.random.Generator, rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def _grouped_noise(rng: np.random.Generator) -> Case:
    site = rng.integers(30, size=600)
    X = normal(rng, 600, 20)
    X.iloc[:, :10] = rng.normal(size=(30, 10))[site]
    return X, 2 * rng.normal(size=30)[site] + rng.normal(size=600), {"groups": site}


def _copied_noise(rng: np.random.Generator) -> Case:
    rows = rng.integers(100, size=600)
    return normal(rng, 100, 20).iloc[rows], rng.normal(size=100)[rows], {}


NOISE: dict[str, Callable[[np.random.Generator], Case]] = {
    "500 x 20": lambda rng: (normal(rng, 500, 20), rng.normal(size=500), {}),
    "60 x 500, two classes": lambda rng: (normal(rng, 60, 500), rng.integers(2, size=60), {}),
    "300 x 20, 20 classes": lambda rng: (
        normal(rng, 300, 20),
        rng.choice(list("abcdefghijklmnopqrst"), 300),
        {},
    ),
    "rare flags, a 3% class": lambda rng: (normal(rng, 500, 100) > 2.3, np.arange(500) < 15, {}),
    "skewed": lambda rng: (np.exp(2 * normal(rng, 200, 50)), np.exp(rng.normal(size=200)), {}),
    "95% gaps": lambda rng: (
        normal(rng, 300, 50).mask(rng.random((300, 50)) < 0.95),
        rng.normal(size=300),
        {},
    ),
    "text": lambda rng: (
        pd.DataFrame(rng.integers([3, 4, 5, 10, 30, 100], size=(400, 6))).astype(str) + "!",
        rng.normal(size=400),
        {},
    ),
    "weights": lambda rng: (
        normal(rng, 400, 20),
        rng.normal(size=400),
        {"sample_weight": rng.lognormal(size=400)},
    ),
    "groups": _grouped_noise,
    "copied rows": _copied_noise,
}


def main(quick: bool) -> None:
    with warnings.catch_warnings(action="ignore"):
        chance_levels(100 if quick else 1000)
        sweeps(30 if quick else 200)


def streams(n_tables: int) -> list[np.random.Generator]:
    return [np.random.default_rng(FIRST_SEED + table) for table in range(n_tables)]


def chance_levels(n_tables: int) -> None:
    print(f"\nThe share of {n_tables} tables with chance_ <= 0.05: MRMR(5), and a forward search")
    selectors = MRMR(5, n_jobs=1), SubsetSearch(max_size=3, n_jobs=1, random_state=0)
    real = {"one column with r = 0.2, 500 x 20": _one_faint_column}
    for name, make in ({f"noise, {name}": make for name, make in NOISE.items()} | real).items():
        cases = map(make, streams(n_tables))
        chances = [[selector.fit(X, y, **more).chance_ for selector in selectors] for X, y, more in cases]
        print(f"  {name:<36}", *(f"{share:6.1%}" for share in np.mean(np.array(chances) <= 0.05, axis=0)))


def _one_faint_column(rng: np.random.Generator) -> Case:
    X = normal(rng, 500, 20)
    return X, 0.2 * X["x0"] + 0.98 * rng.normal(size=500), {}
