"""The drop-in beside BorutaPy, with only the import changed."""

from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks import datasets
from benchmarks.timing import compare, engines, installed
from gpuboruta import BorutaPy


def stroke_recipe() -> tuple[pd.DataFrame, np.ndarray]:
    """The stroke table as BorutaPy needs it: text as codes, and no gaps."""
    X, y = datasets.load("stroke")
    X = X.drop(columns="id")
    for name in X.select_dtypes(exclude="number"):
        X[name] = pd.factorize(X[name])[0]
    complete = X.notna().all(axis=1)
    return X[complete], y[complete].to_numpy()


def _compare(title, X, y, forest, seeds, repeats, **parameters) -> None:
    """Over several seeds, since the number of rounds depends on the draw."""

    def run(selector):
        fits = [
            selector(forest, "auto", random_state=seed, **parameters).fit(X.to_numpy(), y) for seed in seeds
        ]
        always = X.columns[np.all([fit.support_ for fit in fits], axis=0)]
        rounds = sum(len(fit.importance_history_) - 1 for fit in fits)
        return f"{rounds} rounds, {len(always)} confirmed: {', '.join(map(str, always))}"

    contenders = {f"gpuboruta, {engine}": partial(BorutaPy, engine=engine) for engine in engines()}
    if installed("boruta"):
        contenders["BorutaPy"] = import_module("boruta").BorutaPy
    compare(
        f"{title}, {len(seeds)} seed(s)", {name: partial(run, of) for name, of in contenders.items()}, repeats
    )


def main(quick: bool) -> None:
    repeats = 1 if quick else 3
    X, y = datasets.generated(1000, 30)
    forest = RandomForestClassifier(max_depth=7, n_jobs=-1)
    _compare("Generated, 1,000 x 30", pd.DataFrame(X), y, forest, [1], repeats, max_iter=12 if quick else 50)
    if not datasets.available():
        print("(GPUBORUTA_DATA is not set: stroke and Madelon skipped)")
        return
    forest = RandomForestRegressor(max_depth=10, n_jobs=-1)
    _compare("Stroke", *stroke_recipe(), forest, range(2 if quick else 10), 1, max_iter=50)
    if not quick:
        X, y = datasets.load("madelon")
        _compare("Madelon", X, y.to_numpy(), RandomForestClassifier(max_depth=5, n_jobs=-1), [1], 1)
