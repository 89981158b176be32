"""The twin against independent references. The kernels are held equal to it in test_twins.py."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gpuboruta.dataset.dataset import prepare
from gpuboruta.dataset.dependence import grouped, independent, ordered_in_time
from gpuboruta.engines.base import Round
from gpuboruta.engines.native import NativeEngine
from gpuboruta.forest.base import TEST, TRAIN, tag_sources
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.forest.shadows import lay_out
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


def shadows_of(values, count, dependence, key=0):
    out = np.empty((count, len(values)), values.dtype)
    lay_out(values[None], out, np.zeros(count, int), np.ones(count, bool), key, dependence)
    return out


@given(st.integers(1, 5000), st.integers(0, 2**64 - 1))
def test_a_shadow_is_a_permutation(n, key):
    np.testing.assert_array_equal(
        np.sort(shadows_of(np.arange(n), 1, independent(n, np), key)[0]), np.arange(n)
    )


@pytest.mark.parametrize("n", [10, 62, 203, 1025])
def test_shadows_of_sorted_rows_are_as_uncorrelated_as_random_ones(n):
    shadows = shadows_of(np.arange(n), 8000, independent(n, np))
    standard = (np.arange(n) - (n - 1) / 2) / np.arange(n).std()
    assert (standard[shadows] @ standard / n).std() * (n - 1) ** 0.5 == pytest.approx(1, abs=0.04)
    assert chisquare(np.bincount((shadows[:, 1] - shadows[:, 0]) % n)[1:]).pvalue > 1e-4


def test_shadows_keep_groups_and_time():
    groups = np.random.default_rng(0).integers(9, size=100)
    for shadow in shadows_of(groups, 5, grouped(groups)):
        assert len(set(zip(groups, shadow, strict=True))) == len(set(shadow)) == 9
    for shadow in shadows_of(np.arange(100), 5, ordered_in_time(100, np)):
        assert abs(np.diff(shadow)).max() == 1
        assert abs(shadow - np.arange(100)).max() >= 10


@pytest.mark.gpu
@pytest.mark.parametrize("order", ["C", "F"])
def test_device_shadows_of_floats_are_the_host_s(order):
    import cupy

    values = np.random.default_rng(0).random(1000, np.float32)
    out = cupy.empty((3, 1000), np.float32, order)
    lay_out(cupy.asarray(values[None]), out, np.zeros(3, int), np.ones(3, bool), 7, independent(1000, cupy))
    np.testing.assert_array_equal(out.get(), shadows_of(values, 3, independent(1000, np), 7))
