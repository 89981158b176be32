"""The twin against independent references. The kernels are held equal to it in test_twins.py."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.base import Round
from gpuboruta.engines.native import NativeEngine
from gpuboruta.forest.base import TEST, TRAIN, tag_sources
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target


def native(X, y, classes, weights=None, **settings):
    table = as_table(X)
    target = read_target(y, table, "classification" if classes else "regression")
    return NativeEngine(prepare(table, target, weights=weights), ForestSettings(**settings))


def make(classes, n=3000):
    rng = np.random.default_rng(classes)
    X = rng.integers(12, size=(n, 5)).astype(float)
    y = X[:, 0] + X[:, 1] * (X[:, 2] > 5) + 2 * rng.standard_normal(n)
    return X, y.argsort().argsort() * classes // n if classes else y, rng


@pytest.mark.parametrize("classes", [0, 2, 6])
@pytest.mark.parametrize("extra", ["plain", "weights", "missing", "leaf size"])
def test_a_tree_is_scikit_learn_s(classes, extra):
    X, y, rng = make(classes)
    weights = rng.integers(1, 5, len(y)).astype(float) if extra == "weights" else np.ones(len(y))
    if extra == "missing":
        X[(X[:, 0] < 3) & (rng.random(len(y)) < 0.7), 0] = np.nan
    limits = {"max_depth": 3, "min_samples_leaf": 250 if extra == "leaf size" else 1, "min_samples_split": 2}
    train = np.arange(len(y)) % 3 > 0
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(**limits).fit(
        X[train], y[train], weights[train]
    )
    errors = tree.predict(X[~train]) - y[~train]
    expected = np.average(errors != 0 if classes else errors**2, weights=weights[~train])
    forest = native(X, y, classes, weights, balance_classes=False, **limits).forest
    assert forest.held_out_losses(np.arange(5)[None], np.where(train, TRAIN, TEST)[None]) == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("classes", [2, 6])
def test_balanced_loss_is_the_squared_error_of_shares(classes):
    X, y, _ = make(classes)
    y[:1000], train = 0, np.arange(len(y)) % 3 > 0
    shares = DecisionTreeClassifier(max_depth=2).fit(X[train], y[train]).predict_proba(X[~train])
    errors = ((shares - np.eye(classes)[y[~train]]) ** 2).sum(axis=1) / (2 if classes == 2 else 1)
    loss = native(X, y, classes, max_depth=2).forest.held_out_losses(
        np.arange(5)[None], np.where(train, TRAIN, TEST)[None]
    )
    assert loss == pytest.approx(np.average(errors, weights=1 / np.bincount(y)[y[~train]]), rel=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 6])
def test_impurity_importance_is_scikit_learn_s(classes):
    X, y, _ = make(classes, 600)
    model = (RandomForestClassifier if classes else RandomForestRegressor)(
        200, max_features=2, random_state=0
    )
    engine = native(
        X, y, classes, importance="impurity", max_features=2, min_samples_split=2, keep_looking=True
    )
    ours = engine.importances([Round(0, 1, np.arange(5), np.arange(0))])[0]
    np.testing.assert_allclose(ours, model.fit(X, y).feature_importances_, atol=0.015)


@pytest.mark.parametrize("width", [8, 24])
def test_no_position_is_favoured(width):
    X, y, _ = make(2, 100)
    forest = native(X, y, 2, importance="impurity", n_estimators=6000).forest
    moments = forest.moments(tag_sources(np.zeros((1, width)), False), np.ones(1, np.uint64), range(6000))
    np.testing.assert_allclose(forest.importances(moments) * width, 1, atol=0.15)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [2.0**1021, 2.0**-1064])
def test_the_unit_of_the_weights_changes_nothing(unit):
    X, y, rng = make(2, 200)
    weights = rng.integers(1, 8, len(y))
    expected = native(X, y, 2, weights / 8).forest.data.weights
    np.testing.assert_array_equal(native(X, y, 2, weights * unit).forest.data.weights, expected)


@pytest.mark.parametrize("weight", [np.inf, np.nan])
def test_no_tree_is_grown_on_a_weight_that_is_no_number(weight):
    X, y, _ = make(2, 200)
    with pytest.raises(ValueError, match="finite"):
        native(X, y, 2, np.r_[weight, np.ones(199)])
