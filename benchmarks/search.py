"""Subset search with the built-in tree, beside scikit-learn and mlxtend with a tree of the same limits."""

from functools import partial

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.datasets import generated
from benchmarks.timing import compare, engines, installed
from gpuboruta import SubsetSearch

FOLDS = KFold(5, shuffle=True, random_state=0)
# rows, columns, classes (0 for regression), direction, size of the result
QUICK_CASES = [(2000, 30, 2, "forward", 4), (500, 20, 0, "backward", 17)]
FULL_CASES = [(2000, 100, 2, "forward", 4), (20_000, 20, 0, "forward", 3)]


def main(quick: bool) -> None:
    for case in QUICK_CASES if quick else QUICK_CASES + FULL_CASES:
        _beside_peers(*case, repeats=1 if quick else 2)


def _beside_peers(rows: int, columns: int, classes: int, direction: str, size: int, repeats: int) -> None:
    """All score the same number of subsets. Ours bins the columns, so near ties can fall differently."""
    X, y = generated(rows, columns, classes)
    limits = dict(min_samples_leaf=int(np.sqrt(rows)) // 2, max_depth=None)
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(random_state=0, **limits)
    shared = dict(scoring="neg_brier_score" if classes else "neg_mean_squared_error", cv=FOLDS, n_jobs=-1)

    def ours(engine):
        search = SubsetSearch(direction, min_size=size, max_size=size, cv=FOLDS, engine=engine, **limits)
        return search.fit(X, y).get_support(indices=True).tolist()

    def scikit_learn():
        search = SequentialFeatureSelector(tree, n_features_to_select=size, direction=direction, **shared)
        return search.fit(X, y).get_support(indices=True).tolist()

    def mlxtend():
        from mlxtend.feature_selection import SequentialFeatureSelector

        search = SequentialFeatureSelector(tree, k_features=size, forward=direction == "forward", **shared)
        return list(map(int, search.fit(X, y).k_feature_idx_))

    contenders = {engine: partial(ours, engine) for engine in engines()}
    contenders["scikit-learn"] = scikit_learn
    if installed("mlxtend") and _mlxtend_runs():
        contenders["mlxtend"] = mlxtend
    task = f"{classes} classes" if classes else "regression"
    compare(f"{direction} search to {size} columns, {rows:,} x {columns:,}, {task}", contenders, repeats)


def _mlxtend_runs() -> bool:
    from mlxtend.feature_selection import SequentialFeatureSelector

    try:
        SequentialFeatureSelector(DecisionTreeRegressor(), cv=2).fit(*generated(20, 20, classes=0))
    except TypeError as error:  # mlxtend 0.25 takes scikit-learn 1.10 for an old release
        print(f"(mlxtend does not run with this scikit-learn, so it is skipped: {error})")
        return False
    return True
