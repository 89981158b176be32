"""True and false confirmations on tables whose relevant columns are known, beside the peers.

The peers are slow, so they see only the first few tables of each design.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks import datasets
from benchmarks.boruta import fru_decisions
from benchmarks.timing import installed
from gpuboruta import Boruta

FIRST_SEED = 1000  # the default rule was chosen on seeds below this
Design = tuple[np.ndarray, np.ndarray, int]  # X, y, and how many leading columns are relevant


def shifted(rng: np.random.Generator, rows: int, columns: int, shifts=(), share: float = 0.5) -> Design:
    X, y = rng.standard_normal((rows, columns)), (rng.permutation(rows) < share * rows).astype(int)
    X[:, : len(shifts)] += np.outer(y, shifts)
    return X, y, len(shifts)


def regression_noise(rng: np.random.Generator) -> Design:
    return rng.standard_normal((100, 5000)), rng.standard_normal(100), 0


def mixed(rng: np.random.Generator) -> Design:
    return *datasets.generated(1000, 200, seed=int(rng.integers(2**31))), datasets.N_RELEVANT


def correlated_groups(rng: np.random.Generator) -> Design:
    factors = rng.standard_normal((300, 60))
    X = np.repeat(factors, 5, axis=1) + 0.5 * rng.standard_normal((300, 300))
    return X, (factors[:, :3].sum(axis=1) + rng.standard_normal(300) > 0).astype(int), 15


def interactions(rng: np.random.Generator) -> Design:
    X = rng.standard_normal((1000, 50))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] > 0).astype(int), 4


def mixed_cardinalities(rng: np.random.Generator) -> Design:
    levels = np.resize([2, 4, 10, 100, 1000], 100)
    X = rng.integers(levels, size=(500, 100)).astype(float)
    standard = (X[:, :5] - X[:, :5].mean(axis=0)) / X[:, :5].std(axis=0)
    return X, (standard.sum(axis=1) + 2 * rng.standard_normal(500) > 0).astype(int), 5


DESIGNS: dict[str, Callable[[np.random.Generator], Design]] = {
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
}


def borutapy(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from boruta import BorutaPy

    forest = RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier
    return (
        BorutaPy(forest(max_depth=5, max_features="sqrt", n_jobs=-1), "auto", random_state=seed)
        .fit(X, y)
        .support_
    )


def score(design: str, select: Callable, seeds: range) -> str:
    counts = []
    for seed in seeds:
        X, y, n_relevant = DESIGNS[design](np.random.default_rng(seed))
        try:
            support = select(X, y, seed)
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # a peer's Rust code; the class cannot be imported
                raise
            return "crashed"
        counts.append((support[:n_relevant].sum(), support[n_relevant:].sum()))
    return "{:.1f} / {:.2f}".format(*np.mean(counts, axis=0))


def main(quick: bool) -> None:
    n_ours, n_peers = (6, 1) if quick else (40, 5)
    methods = {
        "Boruta()": (lambda X, y, seed: Boruta(random_state=seed).fit(X, y).support_, n_ours),
        "Boruta.classic()": (lambda X, y, seed: Boruta.classic(random_state=seed).fit(X, y).support_, n_ours),
    }
    if installed("boruta"):
        methods["BorutaPy"] = (borutapy, n_peers)
    if installed("boruta_fru"):
        methods["boruta-fru"] = (
            lambda X, y, seed: fru_decisions(X, y, y.dtype.kind == "f", seed) == "Confirmed",
            n_peers,
        )
    print(
        "| Mean true / false |",
        " | ".join(f"{name}, {count} tables" for name, (_, count) in methods.items()),
        "|",
    )
    for design in DESIGNS:
        cells = [
            score(design, select, range(FIRST_SEED, FIRST_SEED + count)) for select, count in methods.values()
        ]
        print(f"| {design} |", " | ".join(cells), "|", flush=True)
    for name, (select, count) in list(methods.items())[:2] if datasets.available() else ():
        counts = [int(select(*datasets.load("colon"), FIRST_SEED + seed).sum()) for seed in range(count)]
        print(f"colon, {name}: {np.mean(counts):.1f} confirmed, sd {np.std(counts):.1f}")
