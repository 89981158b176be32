"""Whether mRMR and the searches pick right: `chance_` on noise, and each constant beside its neighbours.

The constants were chosen on seeds under 2,000.
"""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from gpuboruta import MRMR, SubsetSearch, filter_scores

FIRST_SEED = 2000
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


# In each design the real columns come first. It gives X, y, and how many they are.
Design = Callable[[np.random.Generator], tuple[pd.DataFrame, Any, int]]


def related(rng: np.random.Generator, rows: int = 500, columns: int = 100) -> tuple[pd.DataFrame, Any, int]:
    X = normal(rng, rows, columns)
    X.iloc[:, 1:5] = 0.6 * X[["x0"]].to_numpy() + 0.8 * X.iloc[:, 1:5]
    return X, X.iloc[:, :5].sum(axis=1) + 2 * rng.normal(size=rows), 5


def faint_beside_echoes(rng: np.random.Generator) -> tuple[pd.DataFrame, Any, int]:
    """One strong column and four faint ones. Twenty more only echo the strong one, and count as misses."""
    X = normal(rng, 500, 100)
    X.iloc[:, 5:25] = X[["x0"]].to_numpy() + 2 * X.iloc[:, 5:25]
    return X, X["x0"] + 0.3 * X.iloc[:, 1:5].sum(axis=1) + rng.normal(size=500), 5


def among_nearly_empty(rng: np.random.Generator) -> tuple[pd.DataFrame, Any, int]:
    X = normal(rng, 400, 60)
    y = X.iloc[:, :3].sum(axis=1) + 4 * rng.normal(size=400)
    return X.mask(rng.random(X.shape) > np.r_[1, 1, 1, np.geomspace(0.01, 1, 57)]), y, 3


def real_but_gappy(rng: np.random.Generator) -> tuple[pd.DataFrame, Any, int]:
    X = normal(rng, 400, 60)
    y = X.iloc[:, :3].sum(axis=1) + 2 * rng.normal(size=400)
    return X.mask(rng.random(X.shape) > np.r_[0.1, 0.2, 0.4, np.ones(57)]), y, 3


def levels(rng: np.random.Generator) -> tuple[pd.DataFrame, Any, int]:
    sizes = [5, 30, 150] * 4
    codes = rng.integers(sizes, size=(600, len(sizes)))
    y = sum(0.3 * rng.normal(size=sizes[at])[codes[:, at]] for at in range(3)) + rng.normal(size=600)
    return (pd.DataFrame(codes).astype(str) + "!").add_prefix("text").join(normal(rng, 600, 10)), y, 3


def oversampled(
    rng: np.random.Generator, made: int = 600, columns: int = 12
) -> tuple[pd.DataFrame, Any, int]:
    """Rows made between rows of the rare class, as SMOTE makes them."""
    X = normal(rng, 700, columns)
    y = rng.random(700) < np.where(X["x0"] > 1, 0.4, 0.03)
    rare = X[y].to_numpy()
    nearest, start = (
        ((rare[:, None] - rare) ** 2).sum(axis=2).argsort(axis=1),
        rng.integers(len(rare), size=made),
    )
    ends = rare[nearest[start, rng.integers(1, 6, made)]]
    rows = rare[start] + rng.random((made, 1)) * (ends - rare[start])
    return pd.DataFrame(np.r_[X, rows], columns=X.columns), np.r_[y, np.ones(made, bool)], 1


def graded(
    rng: np.random.Generator, rows: int = 1000, classes: bool = False
) -> tuple[pd.DataFrame, Any, int]:
    X = normal(rng, rows, 20)
    y = X.iloc[:, :4] @ [1, 0.8, 0.6, 0.4] + 0.7 * rng.normal(size=rows)
    return X, y > 0 if classes else y, 4


def faint_among_flags(rng: np.random.Generator) -> tuple[pd.DataFrame, Any, int]:
    X = normal(rng, 1000, 20)
    X.iloc[:, 1:] = np.sign(X.iloc[:, 1:])
    return X, 0.3 * X["x0"] + rng.normal(size=1000), 1


def _picked(selector: Any, design: Design, rng: np.random.Generator) -> list[float]:
    X, y, n_real = design(rng)
    is_real = selector.fit(X, y).get_support(indices=True) < n_real
    return [is_real.sum(), (~is_real).sum()]


def _best_scores(design: Design, rng: np.random.Generator) -> list[float]:
    X, y, n_real = design(rng)
    return [(np.argsort(-filter_scores(X, y, "pearson").to_numpy())[:n_real] < n_real).sum()]


def _noise_that_beats_chance(made: int, rng: np.random.Generator) -> list[float]:
    X, y, _ = oversampled(rng, made, columns=rng.choice([12, 40]))
    return [MRMR(3).fit(X.iloc[:, 1:], y).chance_ <= 0.05]


def _by_mrmr(k: int, design: Design, **options: Any) -> Callable[[np.random.Generator], list[float]]:
    return lambda rng: _picked(MRMR(k, n_jobs=1, **options), design, rng)[:1]


def sweeps(n_tables: int, only: str = "") -> None:
    search = SubsetSearch(n_jobs=1, random_state=0)
    by_search = {
        f"real / false, {rows} rows{', classes' * classes}": partial(
            _picked, search, partial(graded, rows=rows, classes=classes)
        )
        for rows, classes in ((200, False), (1000, True), (3000, False))
    }
    by_search["real / false, among flags"] = partial(_picked, search, faint_among_flags)
    on_made_rows = {
        f"noise passes, {made} made": partial(_noise_that_beats_chance, made) for made in (100, 600)
    }
    on_levels = {"real of 3, text": _by_mrmr(3, levels)}
    trials: dict[str, tuple[tuple, dict]] = {
        "mrmr.relevance.DOUBT": (
            (0.001, 0.005, 0.05, 1),
            {
                "real of 5, related": _by_mrmr(5, related),
                "real of 5, faint": _by_mrmr(5, faint_beside_echoes),
            },
        ),
        "mrmr.relevance.PATIENCE": (
            (3, 20, 100),
            {"real of 5, faint": _by_mrmr(5, faint_beside_echoes, relevance="spearman")},
        ),
        "filters.sample.FULL_ENOUGH": (
            (1e-9, 0.25, 0.5, 1),
            {
                "real of 3, empty noise": partial(_best_scores, among_nearly_empty),
                "real of 3, gappy real": partial(_best_scores, real_but_gappy),
            },
        ),
        "filters.guarding.CALM_SHARE": (
            (0, 0.55, 0.65, 0.75),
            on_made_rows,
        ),
        "filters.guarding.PLAINLY_REAL": ((5, 200, 1e9), on_made_rows),
        "filters.levels.FOLDS": ((2, 5, 10), on_levels),
        "filters.levels.PRIOR_ROWS": ((1, 5, 25), on_levels),
        "search.tree.CHANCE_GAIN": ((0.3, 0.6, 1.2), by_search),
        "search.tree.LEAF_ROWS": ((0.25, 0.5, 1), by_search),
    }
    print(f"\nMeans over {n_tables} tables")
    for name, (values, measures) in trials.items():
        if not re.search(only, name):
            continue
        print(f"{name:<30}", *(f"{title:>32}" for title in measures))
        for value in values:
            with patch(f"gpuboruta.{name}", value):
                means = [
                    np.mean(list(map(measure, streams(n_tables))), axis=0) for measure in measures.values()
                ]
            print(
                f"  {value:<28g}",
                *(f"{' / '.join(map('{:.2f}'.format, mean)):>32}" for mean in means),
                flush=True,
            )
