"""Each method on a small table in which the first two columns matter. A trial returns its figures."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import gpuboruta
from gpuboruta.table import as_table, to_host

Trial = Callable[[str, str], np.ndarray]  # of an engine and a kind of input

INPUTS = {"NumPy": "NumPy", "pandas": "pandas", "CuPy": "NumPy", "cuDF": "pandas"}  # each with its host twin
RELEVANT = [0, 1]
_TREES, _ROUNDS = 24, 10


class Mismatch(Exception):
    """A wrong answer, in words."""


def _table(kind: str, classes: int = 2, rows: int = 200) -> tuple[Any, Any]:
    """Gaps, text, whole numbers, a flag, and a column that is rare at both ends."""
    random = np.random.default_rng(0)
    dose, site = random.uniform(0, 3, rows), random.integers(3, size=rows)
    y: Any = dose + site + random.normal(0, 0.1, rows)
    if classes:
        y = y.argsort().argsort() * classes // rows
    noise = [random.integers(4, size=rows), random.integers(2, size=rows), np.r_[0, np.ones(rows - 2), 2]]
    X = np.column_stack([dose, site, *noise])
    X[:, :4][random.random((rows, 4)) < 0.03] = np.nan
    if INPUTS[kind] == "pandas":
        X, y = pd.DataFrame(X, columns=["dose", "site", "visits", "flag", "ends"]), pd.Series(y)
        X = X.assign(site=X["site"].map({0: "east", 1: "north", 2: "west"})).astype({"ends": "int32"})
    if kind == INPUTS[kind]:
        return X, y
    upload = import_module("cupy").asarray if kind == "CuPy" else import_module("cudf").from_pandas
    return upload(X), upload(y)


def _require_relevant(found: np.ndarray) -> None:
    if sorted(found.tolist()) != RELEVANT:
        raise Mismatch(f"it chose columns {sorted(found.tolist())}, but {RELEVANT} are the relevant ones")


def _require_same_kind(result: Any, X: Any) -> None:
    if type(result) is not type(X):
        raise Mismatch(f"it returned a {type(result).__name__} for a {type(X).__name__}")


def _selected(selector: Any, X: Any, y: Any) -> Any:
    _require_same_kind(selector.set_params(random_state=0).fit(X, y).transform(X), X)
    _require_relevant(selector.get_support(indices=True))
    return selector


def _boruta(engine: str, kind: str, task: str = "classification", **table: int) -> np.ndarray:
    selector = gpuboruta.Boruta(_TREES, _ROUNDS, engine=engine, task=task, verbose=False)
    return _selected(selector, *_table(kind, **table)).history_.importances


def _borutapy(engine: str, kind: str) -> np.ndarray:
    from sklearn.ensemble import RandomForestRegressor

    selector = gpuboruta.BorutaPy(RandomForestRegressor(max_depth=4), 8, max_iter=_ROUNDS, engine=engine)
    return _selected(selector, *_table(kind, classes=0, rows=300)).importance_history_


def _search(engine: str, kind: str) -> np.ndarray:
    return (
        _selected(gpuboruta.SubsetSearch(max_size=2, engine=engine), *_table(kind)).trace_["score"].to_numpy()
    )


def _stability(engine: str, kind: str) -> np.ndarray:
    selector = gpuboruta.Boruta(_TREES, _ROUNDS, engine=engine, random_state=0)
    frequencies = gpuboruta.stability(selector, *_table(kind), 2, n_shuffles=0)["frequency"].to_numpy()
    _require_relevant(np.flatnonzero(frequencies))
    return frequencies


def _mrmr(engine: str, kind: str) -> np.ndarray:
    return _selected(gpuboruta.MRMR(2, engine=engine), *_table(kind)).relevance_


def _filters(engine: str, kind: str) -> np.ndarray:
    from gpuboruta.filters.scores import METHODS

    scores = np.array([gpuboruta.filter_scores(*_table(kind), method, engine=engine) for method in METHODS])
    for by_one_method in scores:
        _require_relevant(np.argsort(-by_one_method)[:2])
    return scores


def _imputer(engine: str, kind: str) -> np.ndarray:
    X, _ = _table(kind)
    completed = gpuboruta.MultipleImputer(1, engine=engine, random_state=0).fit_transform(X)
    _require_same_kind(completed, X)
    before, after = (to_host(as_table(table).numbers()) for table in (X, completed))
    if np.isnan(after).any() or ((before != after) & ~np.isnan(before)).any():
        raise Mismatch("it left a gap, or changed an observed cell")
    return after


def _cuml_model(engine: str, kind: str) -> np.ndarray:
    forest = import_module("cuml").ensemble.RandomForestClassifier(n_estimators=_TREES, max_depth=6)
    selector = gpuboruta.Boruta(max_iter=_ROUNDS, estimator=forest, verbose=False)
    return _selected(selector, *_table(kind)).history_.importances


_BORUTA_TRIALS: dict[str, Trial] = {
    "Boruta, two classes": _boruta,
    "Boruta, regression": partial(_boruta, task="regression", classes=0),
    # With this many rows, the rare ends ask cuML for more bins than its shared memory holds.
    "Boruta, twelve classes": partial(_boruta, classes=12, rows=1100),
}
FOREST_TRIALS = _BORUTA_TRIALS | {"BorutaPy": _borutapy, "SubsetSearch": _search, "stability": _stability}
ARRAY_TRIALS: dict[str, Trial] = {"MRMR": _mrmr, "filter_scores": _filters, "MultipleImputer": _imputer}
CUML_TRIALS = _BORUTA_TRIALS | {"Boruta, a cuML estimator": _cuml_model}


@cache
def attempt(method: str, engine: str, kind: str) -> np.ndarray:
    return (FOREST_TRIALS | ARRAY_TRIALS | CUML_TRIALS)[method](engine, kind)
