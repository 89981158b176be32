"""Generated tables whose relevant columns are known: they come first."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import datasets


class Design(NamedTuple):
    X: Any
    y: Any
    n_relevant: int
    fit: dict = {}  # noqa: RUF012 (further arguments of fit, never changed)
    parameters: dict = {}  # noqa: RUF012


def shifted(rng, rows: int, columns: int, shifts=(), share: float = 0.5) -> Design:
    X, y = rng.standard_normal((rows, columns)), (rng.permutation(rows) < share * rows).astype(int)
    X[:, : len(shifts)] += np.outer(y, shifts)
    return Design(X, y, len(shifts))


def regression_noise(rng) -> Design:
    return Design(rng.standard_normal((100, 5000)), rng.standard_normal(100), 0)


def mixed(rng) -> Design:
    return Design(*datasets.generated(1000, 200, seed=int(rng.integers(2**31))), datasets.N_RELEVANT)


def correlated_groups(rng) -> Design:
    factors = rng.standard_normal((300, 60))
    X = np.repeat(factors, 5, axis=1) + 0.5 * rng.standard_normal((300, 300))
    return Design(X, (factors[:, :3].sum(axis=1) + rng.standard_normal(300) > 0).astype(int), 15)


def interactions(rng) -> Design:
    X = rng.standard_normal((1000, 50))
    return Design(X, (X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] > 0).astype(int), 4)


def mixed_cardinalities(rng) -> Design:
    X = rng.integers(np.resize([2, 4, 10, 100, 1000], 100), size=(500, 100)).astype(float)
    standard = (X[:, :5] - X[:, :5].mean(axis=0)) / X[:, :5].std(axis=0)
    return Design(X, (standard.sum(axis=1) + 2 * rng.standard_normal(500) > 0).astype(int), 5)


def plain(rng) -> Design:
    X = rng.standard_normal((200, 20))
    return Design(X, 0.5 * X[:, :3].sum(axis=1) + rng.standard_normal(200), 3)


def pure_pair(rng) -> Design:
    X = rng.standard_normal((1000, 150))
    return Design(X, ((X[:, 0] * X[:, 1] > 0) ^ (rng.random(1000) < 0.05)).astype(int), 2)


def correlated_noise(rng) -> Design:
    X = np.repeat(rng.standard_normal((100, 25)), 40, axis=1) + 0.6 * rng.standard_normal((100, 1000))
    return Design(X, rng.permutation(100) % 2, 0)


def curves(rng) -> Design:
    X = rng.standard_normal((500, 200))
    a, b, c, d, e, f, g, h = X[:, :8].T
    y = 0.8 * abs(a) + 0.5 * np.sin(2 * b) + 0.8 * c * d + (e > 1.3) + f**2 / 4 + np.cos(3 * g) / 2 + 0.3 * h
    return Design(X, y + rng.standard_normal(500), 8)


def graded(rng, rows: int, columns: int, classes: bool) -> Design:
    """Eight effects that fade to the edge of what the rows can show, a pure pair, and a rare flag."""
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    X[:, 10] = rng.random(rows) < 100 / rows
    effects = np.geomspace(0.8, 6 / np.sqrt(rows), 8)
    y = X[:, :8] @ effects + 0.3 * X[:, 8] * X[:, 9] + 2 * X[:, 10] + rng.standard_normal(rows)
    return Design(X, (y > 0).astype(int) if classes else y, 11)


def noisy_pair(rng, rows: int, columns: int) -> Design:
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    return Design(X, ((X[:, 0] * X[:, 1] > 0) ^ (rng.random(rows) < 0.4)).astype(int), 2)


def many_classes(rng) -> Design:
    X, y = rng.standard_normal((240, 30)), rng.permutation(240) % 12
    X[:, :4] += 0.6 * rng.standard_normal((12, 4))[y]
    return Design(X, y.astype(str), 4)


def gaps(rng) -> Design:
    X, y, n_relevant, *_ = shifted(rng, 400, 60, [0.7] * 3)
    X[rng.random(X.shape) < np.resize([0.1, 0.3, 0.5, 0.9, 0.98], 60)] = np.nan
    return Design(X, y, n_relevant)


def nominal(rng) -> Design:
    codes = rng.integers(np.resize([3, 8, 20, 60], 24), size=(400, 24))
    effects = (rng.permutation(np.linspace(-0.8, 0.8, size)) for size in (3, 8, 20))
    y = sum(effect[column] for effect, column in zip(effects, codes.T, strict=False)) + rng.standard_normal(
        400
    )
    return Design(pd.DataFrame(codes).astype("category"), y, 3)


def rare_flags(rng) -> Design:
    X = rng.random((1000, 90)) < np.r_[[0.04] * 3, np.resize([0.003, 0.01, 0.04], 87)]
    return Design(X, rng.random(1000) < np.where(X[:, :3].any(axis=1), 0.45, 0.04), 3)


def weighted(rng) -> Design:
    X = rng.standard_normal((400, 40))
    y = 0.5 * X[:, :3].sum(axis=1) + rng.standard_normal(400)
    return Design(X, y, 3, {"sample_weight": rng.lognormal(0, 1, 400)})


def grouped(rng) -> Design:
    """Half of the noise is constant within the 40 groups."""
    groups, X = np.repeat(np.arange(40), 10), rng.standard_normal((400, 30))
    X[:, 16:] = rng.standard_normal((40, 14))[groups]
    y = 0.7 * X[:, :3].sum(axis=1) + 1.2 * rng.standard_normal(40)[groups] + rng.standard_normal(400)
    return Design(X, y, 3, {"groups": groups})


def in_time(rng) -> Design:
    """Half of the noise, and a part of the target, are random walks."""
    X, drift = rng.standard_normal((400, 30)), rng.standard_normal(400).cumsum()
    X[:, 16:] = X[:, 16:].cumsum(axis=0)
    y = 0.7 * X[:, :3].sum(axis=1) + 1.2 * drift / drift.std() + rng.standard_normal(400)
    return Design(X, y, 3, {}, {"time_ordered": True})


def survival(rng, rows: int = 400) -> Design:
    """The three columns after the relevant ones drive only the censoring."""
    X = rng.standard_normal((rows, 30))
    death, leaving = (rng.exponential(np.exp(-0.6 * X[:, at : at + 3].sum(axis=1))) for at in (0, 3))
    y = np.column_stack([np.minimum(death, leaving), death <= leaving])
    return Design(X, y, 3, {}, {"task": "survival"})


def confounded(rng, through_a_curve: bool) -> Design:
    """40 columns track the confounder: 35 of no other use, and all 5 relevant ones."""
    X = rng.standard_normal((300, 300))
    confounder = rng.uniform(20, 80, 300) if through_a_curve else rng.choice(["a", "b"], 300)
    effect = 1.5 * np.sin(confounder / 8) if through_a_curve else np.where(confounder == "a", 1.0, -1.0)
    y = 0.7 * X[:, :5].sum(axis=1) + 1.2 * effect + rng.standard_normal(300)
    X[:, :40] += effect[:, None]
    return Design(
        X, y if through_a_curve else y > 0, 5, {"adjust_for": pd.DataFrame({"confounder": confounder})}
    )


def panel(rng) -> Design:
    """Of 40 groups of unequal lengths. One relevant column varies within groups, and one between them."""
    groups = np.repeat(np.arange(40), rng.integers(5, 25, 40))
    walks = pd.DataFrame(rng.standard_normal((len(groups), 31))).groupby(groups).cumsum().to_numpy() / 3
    X = np.column_stack([rng.standard_normal(len(groups)), rng.standard_normal(40)[groups], walks[:, 1:]])
    y = 0.7 * X[:, 0] + X[:, 1] + walks[:, 0] + 0.5 * rng.standard_normal(len(groups))
    return Design(X, y, 2, {"groups": groups}, {"time_ordered": True})


PLAIN_DESIGNS: dict[str, Callable[[np.random.Generator], Design]] = {
    "noise, 500 x 20": partial(shifted, rows=500, columns=20),
    "noise, 200 x 1,000": partial(shifted, rows=200, columns=1000),
    "noise, 100 x 5,000, regression": regression_noise,
    "1 strong, 200 x 1,000": partial(shifted, rows=200, columns=1000, shifts=[1.2]),
    "10 strong, 200 x 1,000": partial(shifted, rows=200, columns=1000, shifts=[1.2] * 10),
    "20 mixed, 1,000 x 200": mixed,
    "40 graded, 100 x 5,000": partial(shifted, rows=100, columns=5000, shifts=np.linspace(0.4, 1.4, 40)),
    "20 faint, 200 x 1,000": partial(shifted, rows=200, columns=1000, shifts=[0.45] * 20),
    "15 in correlated groups, 300 x 300": correlated_groups,
    "4 in interactions, 1,000 x 50": interactions,
    "5 for a 3% class, 1,000 x 50": partial(shifted, rows=1000, columns=50, shifts=[0.8] * 5, share=0.03),
    "5 of mixed cardinality, 500 x 100": mixed_cardinalities,
    "3 plain, 200 x 20": plain,
    "a pure pair, 1,000 x 150": pure_pair,
    "noise in correlated blocks, 100 x 1,000": correlated_noise,
    "8 curved, 500 x 200": curves,
}
DESIGNS = PLAIN_DESIGNS | {
    "4 for 12 classes, 240 x 30": many_classes,
    "3 with gaps of 10% to 98%, 400 x 60": gaps,
    "3 nominal, 400 x 24": nominal,
    "3 rare flags, 1,000 x 90": rare_flags,
    "3 with uneven weights, 400 x 40": weighted,
    "3 in 40 groups, 400 x 30": grouped,
    "3 among random walks, 400 x 30": in_time,
    "3 for survival, beside 3 that drive censoring, 400 x 30": survival,
    "5 beyond a batch, 300 x 300": partial(confounded, through_a_curve=False),
    "5 beyond a curve of age, 300 x 300": partial(confounded, through_a_curve=True),
    "2 in a panel of random walks, 580 x 32": panel,
}
TALL_DESIGNS = {
    "noise, 50,000 x 12": partial(shifted, rows=50_000, columns=12),
    "11 graded, 50,000 x 14": partial(graded, rows=50_000, columns=14, classes=True),
    "a pure pair with 40% of labels flipped, 50,000 x 20": partial(noisy_pair, rows=50_000, columns=20),
}
