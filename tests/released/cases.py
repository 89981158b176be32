"""Seeded random uses of every method, through public names only, so that any release can run them.

    python tests/released/cases.py 0 300 > results.txt

prints a digest of each case's result. Equal files from two checkouts mean equal results.
"""

import hashlib
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gpuboruta
from gpuboruta.impute import blank_cells


def random_table(rng):
    rows, columns = rng.integers(60, 400), rng.integers(4, 14)
    X = rng.standard_normal((rows, columns))
    X[:, 1::3] = X[:, 1::3].round()
    y = X[:, :3].sum(axis=1) + rng.standard_normal(rows) * rng.choice([0.3, 1])
    if classes := rng.choice([0, 2, 5]):
        y = y.argsort().argsort() * classes // rows
    X[rng.random(X.shape) < rng.choice([0, 0.1])] = np.nan
    if rng.random() < 0.2:
        X, y = np.vstack([X, X[:30]]), np.r_[y, y[:30]]
    frame = pd.DataFrame(X).add_prefix("c").assign(word=rng.choice(list("abcd"), len(y)))
    arrow = pa.Table.from_pandas(frame)
    return [X, frame, arrow, pl.from_arrow(arrow), scipy.sparse.csr_array(X)][rng.integers(5)], y


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def boruta_options(rng, y):
    tree = (DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier)(max_depth=3)
    extra = pick(
        rng,
        {},
        {"importance": "impurity"},
        {"time_ordered": True},
        {"max_depth": 3, "max_samples": 0.5, "max_features": 2},
        {"balance_classes": False, "robust_target": True},
        {"estimator": tree, "importance": pick(rng, "auto", "permutation")},
        {"imputer": gpuboruta.MultipleImputer(2)},
    )
    return {"n_estimators": 20, "max_iter": 16, "random_state": int(rng.integers(99)), **extra}


def boruta(rng, X, y):
    options = boruta_options(rng, y)
    vectors = pick(rng, {}, {"sample_weight": rng.random(len(y))}, {"groups": rng.integers(12, size=len(y))})
    fitted = pick(rng, gpuboruta.Boruta, gpuboruta.Boruta.classic)(**options).fit(X, y, **vectors)
    return fitted.history_.importances, fitted.ranking_, fitted.rough_fix().selected_, fitted.notes_


def borutapy(rng, X, y):
    forest = (RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier)(max_depth=3)
    fitted = gpuboruta.BorutaPy(forest, 5, max_iter=9, random_state=1, accelerate=pick(rng, True, False)).fit(
        X, y
    )
    return fitted.importance_history_, fitted.ranking_, fitted.support_weak_


def mrmr(rng, X, y):
    relevance = pick(rng, "f", "mutual_info", "forest", "distance_correlation")
    fitted = gpuboruta.MRMR(3, relevance=relevance, denominator=pick(rng, "mean", "max"), random_state=0).fit(
        X, y
    )
    drop_in = gpuboruta.mrmr_regression if y.dtype.kind == "f" else gpuboruta.mrmr_classif
    return fitted.summary().to_numpy(), fitted.selected_, drop_in(X, y, 3, show_progress=False)


def filters(rng, X, y):
    methods = ("pearson", "spearman") if y.dtype.kind == "f" else ("fisher", "ks")
    return [gpuboruta.filter_scores(X, y, method).to_numpy() for method in ("f", *methods)]


def search(rng, X, y):
    strategy = pick(rng, "forward", "backward", "hill_climbing", "best_first", "exhaustive")
    fitted = gpuboruta.SubsetSearch(strategy, max_size=2, random_state=0).fit(X, y)
    return fitted.trace_["score"].to_numpy(), fitted.selected_


def imputer(rng, X, y):
    tables = gpuboruta.MultipleImputer(2, random_state=0).fit(X).imputations(blank_cells(X, 0.1, 0))
    return [pd.DataFrame(getattr(table, "to_pandas", lambda t=table: t)()).to_csv() for table in tables]


def stability(rng, X, y):
    selector = pick(rng, gpuboruta.Boruta.classic(**boruta_options(rng, y)), gpuboruta.MRMR(2))
    result = gpuboruta.stability(selector, X, y, 2, n_shuffles=1, random_state=0)
    return result["frequency"].to_numpy(), result.attrs


METHODS = [boruta, boruta, boruta, borutapy, mrmr, filters, search, imputer, stability]


def digest(number):
    rng, method = np.random.default_rng(number), METHODS[number % len(METHODS)]
    try:
        parts = [
            part.tolist() if isinstance(part, np.ndarray) else part
            for part in method(rng, *random_table(rng))
        ]
    except (TypeError, ValueError) as refusal:
        return f"{number} {method.__name__} {refusal}"
    return f"{number} {method.__name__} {hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for number in range(*map(int, sys.argv[1:3])):
        print(digest(number), flush=True)
