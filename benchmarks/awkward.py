"""Generated tables on which a selector is easily wrong. The safeguards' benchmark and tests share them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

THREE = frozenset({"x0", "x1", "x2"})


class Case(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    real: frozenset[str] = THREE
    groups: np.ndarray | None = None
    time_ordered: bool = False
    n_original: int = 0  # where rows were added


def _table(seed: int, rows: int, columns: int) -> tuple[pd.DataFrame, np.random.Generator]:
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x"), rng


def _sum_of_three(X: pd.DataFrame, rng: np.random.Generator, noise: float = 1) -> np.ndarray:
    return X.iloc[:, :3].to_numpy().sum(axis=1) + noise * rng.normal(size=len(X))


def _words(codes: np.ndarray) -> list[str]:
    return [f"s{code}" for code in codes]


def shops(
    seed: int, rows: int = 1000, levels: int = 200, effect: float = 0.75, columns: int = 6, n_groups: int = 0
) -> Case:
    """At the default effect, the shop explains about a fifth of y."""
    X, rng = _table(seed, rows, columns)
    shop = rng.integers(levels, size=rows)
    y = X["x0"].to_numpy() + effect * rng.normal(size=levels)[shop] + rng.normal(size=rows)
    groups = np.arange(rows) * n_groups // rows if n_groups else None
    return Case(X.assign(shop=_words(shop)), y, frozenset({"shop"}), groups)


def idle_levels(seed: int, kind: str) -> Case:
    """A nominal column that only dependent rows make seem to matter."""
    X, rng = _table(seed, 1000, 2)
    row = np.arange(1000)
    if kind in ("runs", "cycle"):
        codes, y = row // 20 if kind == "runs" else row % 100, rng.normal(size=1000).cumsum()
        return Case(X.assign(shop=_words(codes)), y, frozenset(), time_ordered=True)
    groups = row // 50
    codes = {"group": groups, "nested": groups // 2 * 30 + rng.integers(30, size=1000), "visit": row % 50}[
        kind
    ]
    y = 5 * rng.normal(size=20)[groups] + rng.normal(size=(20, 50)).cumsum(axis=1).ravel()
    return Case(X.assign(shop=_words(codes)), y, frozenset(), groups)


def oversampled(
    seed: int, rows: int = 1000, columns: int = 10, rare: int = 60, made: int = 900, decimals: int = 17
) -> Case:
    """SMOTE: each made row lies between a rare row and one of its five nearest rare neighbours."""
    X, rng = _table(seed, rows, columns)
    y = (X["x0"] + rng.normal(size=rows)).rank(ascending=False).to_numpy() <= rare
    parents = X[y].to_numpy()
    nearest = NearestNeighbors(n_neighbors=5).fit(parents).kneighbors(return_distance=False)
    start = rng.integers(rare, size=made)
    end = nearest[start, rng.integers(5, size=made)]
    between = parents[start] + rng.random((made, 1)) * (parents[end] - parents[start])
    X = pd.DataFrame(np.r_[X, between].round(decimals), columns=X.columns)
    return Case(X, np.r_[y, np.ones(made, bool)], frozenset({"x0"}), n_original=rows)


def grid(seed: int) -> Case:
    X, rng = _table(seed, 3000, 3)
    return Case(X.round(2), _sum_of_three(X, rng) > 0)


def repeated(
    seed: int, rows: int = 300, columns: int = 8, values: int = 50, copies: int = 1, relabelled: float = 0
) -> Case:
    rng = np.random.default_rng(seed)
    X = np.tile(rng.integers(values, size=(rows, columns)), (1 + copies, 1))
    y = (X[:, 0] < values / 2) ^ (rng.random(len(X)) < relabelled)
    return Case(pd.DataFrame(X).add_prefix("x"), y)


def related_flags(seed: int, flags: int, noise: float = 0) -> Case:
    """Rows that repeat by chance, and more often than independent columns would make them."""
    rng = np.random.default_rng(seed)
    X = rng.random((400, flags)) < 0.5
    return Case(pd.DataFrame(np.tile(X, 4)).add_prefix("x"), X[:, 0] ^ (rng.random(400) < noise))


def spoilt_target(seed: int, rows: int = 15, value: Any = -9999, scale: float = 1, n_rows: int = 500) -> Case:
    X, rng = _table(seed, n_rows, 10)
    y = scale * _sum_of_three(X, rng)
    y[:rows] = value
    return Case(X, y)


def skewed_target(seed: int) -> Case:
    X, rng = _table(seed, 500, 3)
    return Case(X, np.exp(0.4 * _sum_of_three(X, rng)))


def prices(seed: int) -> Case:
    X, rng = _table(seed, 500, 3)
    return Case(X, rng.choice([*range(49, 800, 25), 999], 500))


def counts(seed: int, rows: int = 400, columns: int = 10) -> Case:
    """Poisson counts with extra zeros, cut at 8."""
    X, rng = _table(seed, rows, columns)
    x0, x1, x2 = X.iloc[:, :3].to_numpy().T
    y = rng.poisson(np.exp(0.5 + 0.4 * x0 + 0.4 * x1)) * (rng.random(rows) < 1 / (1 + np.exp(-1.5 * x2)))
    return Case(X, np.minimum(y, 8))


def ratings(seed: int) -> Case:
    X, rng = _table(seed, 400, 10)
    return Case(X, np.clip(np.rint(3.5 + 0.55 * _sum_of_three(X, rng)), 1, 5))


def classes(seed: int, n_values: int = 9, rows: int = 400, decay: float = 1, effect: float = 1) -> Case:
    """Each class has a centre of its own in three columns, and is `decay` times as common as the last."""
    X, rng = _table(seed, rows, 10)
    shares = decay ** np.arange(n_values)
    y = rng.choice(n_values, rows, p=shares / shares.sum())
    X.iloc[:, :3] += effect * rng.normal(size=(n_values, 3))[y]
    return Case(X, y)


def steps(seed: int, n_values: int) -> Case:
    """A quantity, cut into equally common steps."""
    X, rng = _table(seed, 400, 10)
    return Case(X, _sum_of_three(X, rng, 2).argsort().argsort() * n_values // 400)


def drifting(seed: int) -> Case:
    X, rng = _table(seed, 600, 13)
    X.iloc[:, 3:] = X.iloc[:, 3:].cumsum()
    drift = rng.normal(size=600).cumsum()
    return Case(X, _sum_of_three(X, rng) + 1.5 * drift / drift.std(), time_ordered=True)


def long_table(seed: int) -> Case:
    X, rng = _table(seed, 1500, 4)
    return Case(X, _sum_of_three(X, rng, 2))
