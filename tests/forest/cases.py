"""Small tables that reach every path of the forests."""

from dataclasses import replace

import numpy as np

from gpuboruta.dataset.dataset import prepare
from gpuboruta.dataset.dependence import panel
from gpuboruta.forest.base import tag_sources
from gpuboruta.forest.data import encode
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target

CASES = {
    "two classes": {},
    "votes": {"balance_classes": False, "max_depth": 3},
    "regression": {"classes": 0},
    "regression, heavy nodes": {"classes": 0, "rows": 1300, "max_depth": 4},
    "five classes": {"classes": 5},
    "many classes, shallow": {"classes": 70, "max_depth": 2},
    "class votes": {"classes": 4, "balance_classes": False, "max_depth": 3},
    "missing": {"missing": True},
    "missing, weighted regression": {"classes": 0, "missing": True, "weighted": True},
    "missing, weighted classes": {"classes": 3, "missing": True, "weighted": True},
    "class cuts that FP32 cannot tell apart": {"classes": 4, "weighted": 6, "importance": "impurity"},
    "classes of over a thousand rows": {"classes": 3, "rows": 5400, "columns": 2, "max_depth": 2},
    "classes, all of many columns": {"rows": 120, "columns": 20, "classes": 3, "max_features": None},
    "impurity": {"importance": "impurity"},
    "regression impurity": {"classes": 0, "importance": "impurity", "weighted": True},
    "class impurity": {"classes": 4, "importance": "impurity"},
    "leaf limits": {"min_samples_leaf": 5, "min_samples_split": 14, "missing": True},
    "class leaf limits": {"classes": 3, "min_samples_leaf": 4},
    "missing, class leaf limits": {"classes": 3, "rows": 600, "min_samples_leaf": 4, "missing": True},
    "missing, many classes": {"classes": 40, "rows": 400, "missing": True, "max_depth": 5},
    "weighted leaf limits": {"classes": 0, "min_samples_leaf": 3, "weighted": True},
    "keeps looking": {"max_features": 1, "keep_looking": True, "sparse": True},
    "all of many columns": {"rows": 70, "columns": 40, "max_features": None, "missing": True},
    "long paths": {"rows": 400, "columns": 90, "classes": 0, "sparse": True, "max_features": 30},
    "ten rows, often none drawn": {"rows": 10, "max_samples": 1},
    "bands": {"rows": 600, "columns": 35, "banded": True},
    "bands, missing classes": {"columns": 17, "classes": 3, "missing": True, "banded": True},
    "bands, too wide to stage": {"rows": 120, "columns": 150, "classes": 0, "banded": True},
    "one column": {"columns": 1},
    "groups": {"grouped": True},
    "panel": {"grouped": True, "time_ordered": True, "classes": 0},
    "in time": {"time_ordered": True, "classes": 0},
}


def make_case(rows=200, columns=6, classes=2, seed=0, xp=np, **options):
    """The forest's data, its settings, and two rounds' sources and keys."""
    flags = {
        name: options.pop(name, False)
        for name in ("missing", "weighted", "sparse", "grouped", "time_ordered")
    }
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    X[:, 1::3] = X[:, 1::3].round()
    if flags["sparse"]:
        X *= rng.random(X.shape) < 0.02
    y = X.sum(axis=1) + rng.standard_normal(rows)
    if classes:
        y = y.argsort().argsort() * classes // rows
    if flags["missing"]:
        X[:, ::2] = np.where(rng.random(X[:, ::2].shape) < 0.3, np.nan, X[:, ::2])
    table = as_table(X)
    dataset = prepare(
        table,
        read_target(y, table, "classification" if classes else "regression"),
        xp,
        weights=rng.lognormal(sigma=flags["weighted"], size=rows) if flags["weighted"] else None,
        groups=rng.integers(17, size=rows) if flags["grouped"] else None,
        time_ordered=flags["time_ordered"],
    )
    if flags["grouped"] and flags["time_ordered"]:
        dataset = replace(dataset, dependence=panel(dataset.dependence.units))
    settings = ForestSettings(**{"n_estimators": 3, **options})
    positions = np.arange(2 * columns)
    both = tag_sources(positions % columns, positions >= columns)
    sources = np.array([rng.permutation(both) for _ in range(2)])
    return encode(dataset, settings), settings, sources, rng.integers(2**64, size=2, dtype=np.uint64)
