import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from benchmarks.borutapy import stroke_recipe
from gpuboruta import BorutaPy

_ROWS = 40


class Script:
    """Importances by round and column. It survives cloning, and counts the rounds."""

    def __init__(self, seed, n_columns, decimals):
        rng = np.random.default_rng(seed)
        self.real = (rng.uniform(0, 4, n_columns) + rng.normal(size=(60, n_columns))).round(decimals)
        self.shadows = rng.normal(size=(60, 8 + n_columns)).round(decimals)
        self.trees = []

    def __deepcopy__(self, memo):
        return self


class Scripted(RegressorMixin, BaseEstimator):
    def __init__(self, script=None, n_estimators=1, max_depth=7, random_state=None):
        self.script, self.n_estimators = script, n_estimators
        self.max_depth, self.random_state = max_depth, random_state

    def fit(self, X, y):
        """Column j counts up from 100 j, which tells it from the others and from its shadow."""
        is_real, index = (np.diff(X, axis=0) == 1).all(axis=0), len(self.script.trees)
        self.feature_importances_ = np.empty(X.shape[1])
        self.feature_importances_[is_real] = self.script.real[index, X[0, is_real].astype(int) // 100]
        self.feature_importances_[~is_real] = self.script.shadows[index, : (~is_real).sum()]
        self.script.trees.append(self.n_estimators)
        return self


def _scripted(selector, seed, n_columns, decimals=1, **parameters):
    X = np.arange(_ROWS)[:, None] + 100.0 * np.arange(n_columns)
    script = Script(seed, n_columns, decimals)
    return selector(Scripted(script), random_state=0, **parameters).fit(X, np.linspace(0, 1, _ROWS)), script


@given(
    st.integers(0, 2**32 - 1),
    st.integers(1, 30),
    st.integers(0, 3),
    st.fixed_dictionaries(
        {
            "n_estimators": st.sampled_from(["auto", 7]),
            "perc": st.sampled_from([100, 90, 55.5]),
            "alpha": st.sampled_from([0.05, 0.01, 0.125, 0.9]),
            "two_step": st.booleans(),
            "max_iter": st.sampled_from([2, 12, 30, 60]),
            "early_stopping": st.booleans(),
            "n_iter_no_change": st.sampled_from([1, 9, 20]),
        }
    ),
)
def test_the_same_importances_give_the_originals_results(seed, n_columns, decimals, parameters):
    original = pytest.importorskip("boruta").BorutaPy
    ours, our_script = _scripted(BorutaPy, seed, n_columns, decimals, **parameters)
    with warnings.catch_warnings(action="ignore"):
        theirs, their_script = _scripted(original, seed, n_columns, decimals, **parameters)
    assert our_script.trees == their_script.trees
    for name in ("support_weak_", "ranking_", "n_features_", "importance_history_"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    # With nothing left to reject, the original wrongly marks its weak columns as confirmed.
    np.testing.assert_array_equal(ours.support_, theirs.support_ & ~theirs.support_weak_)


@pytest.mark.parametrize("verbose", [0, 1, 2])
def test_prints_what_the_original_prints(verbose, capsys):
    original = pytest.importorskip("boruta").BorutaPy
    _scripted(original, 0, 12, verbose=verbose, max_iter=20)
    expected = capsys.readouterr().out
    _scripted(BorutaPy, 0, 12, verbose=verbose, max_iter=20)
    assert capsys.readouterr().out == expected


def test_takes_the_originals_arguments():
    original = pytest.importorskip("boruta").BorutaPy
    for method in ("__init__", "fit", "transform", "fit_transform"):
        theirs, ours = (
            [
                (name, value.default)
                for name, value in inspect.signature(getattr(of, method)).parameters.items()
            ]
            for of in (original, BorutaPy)
        )
        assert ours[: len(theirs)] == theirs


def test_stroke_recipe(data_dir, engine):
    X, y = stroke_recipe()
    forest = RandomForestRegressor(max_depth=10, n_jobs=-1)
    fitted = BorutaPy(forest, n_estimators="auto", max_iter=50, random_state=1, engine=engine).fit(
        X.values, y
    )
    assert list(X.columns[fitted.support_]) == ["age", "avg_glucose_level"]
    assert fitted.engine_ == engine


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestRegressor(),
        RandomForestRegressor(max_depth=2, max_features=0.3),
        RandomForestRegressor(min_samples_leaf=0.1, max_features="sqrt"),
        RandomForestRegressor(min_samples_split=60, max_samples=0.5, max_features=2),
        RandomForestClassifier(max_depth=3),
        RandomForestClassifier(max_depth=3, class_weight="balanced"),
        RandomForestClassifier(max_depth=3, class_weight={"rare": 20}),
    ],
    ids=repr,
)
def test_the_native_forest_measures_what_scikit_learn_does(forest, table):
    X, y = table
    if isinstance(forest, RandomForestClassifier):
        y = np.where(X[:, 2] > 1.3, "rare", np.where(X[:, 0] > 0, "high", "low"))
    native, given = (
        BorutaPy(forest, 100, max_iter=3, random_state=0, accelerate=accelerate).fit(X, y)
        for accelerate in (True, False)
    )
    assert native.engine_ in ("cpu", "cuda")
    assert given.engine_ == "estimator"
    np.testing.assert_allclose(
        *(fit.importance_history_[1:].mean(axis=0) for fit in (native, given)), atol=0.07
    )


@pytest.mark.parametrize(
    ("forest", "reason"),
    [
        (RandomForestRegressor(bootstrap=False), "bootstrap=False"),
        (RandomForestRegressor(max_leaf_nodes=8), "max_leaf_nodes=8"),
        (RandomForestRegressor(criterion="absolute_error", max_depth=1), "criterion"),
        (ExtraTreesRegressor(), "not a plain"),
        (Ridge(), "not a plain"),
    ],
)
def test_anything_else_is_fit_as_given(forest, reason, table):
    fitted = BorutaPy(forest, 2, max_iter=2).fit(*table)
    assert fitted.engine_ == "estimator"
    assert reason in fitted.engine_note_
    with pytest.raises(ValueError, match=reason):
        BorutaPy(forest, engine="cuda").fit(*table)


@pytest.mark.parametrize("accelerate", [True, False])
def test_refitting_repeats_and_changes_nothing_of_the_callers(table, accelerate):
    forest = RandomForestRegressor(max_depth=3)
    selector = BorutaPy(forest, 5, max_iter=3, random_state=3, accelerate=accelerate)
    first = selector.fit(*table).importance_history_
    np.testing.assert_array_equal(selector.fit(*table).importance_history_, first)
    assert selector.random_state == 3
    assert forest.get_params() == RandomForestRegressor(max_depth=3).get_params()
    assert not hasattr(forest, "estimators_")


def test_weak_columns_are_not_confirmed_when_none_is_rejected(table):
    X, y = table
    fitted = BorutaPy(RandomForestRegressor(), 20, max_iter=4, random_state=0).fit(X[:, :2], y)
    assert (fitted.n_features_, fitted.support_.sum(), fitted.support_weak_.sum()) == (0, 0, 2)
    assert fitted.transform(X[:, :2]).shape == (300, 0)
    np.testing.assert_array_equal(fitted.transform(X[:, :2], weak=True), X[:, :2])


def test_frames_lists_gaps_and_pipelines(table):
    X, y = table
    frame = pd.DataFrame(X, columns=list("abcdef")).mask(np.eye(300, 6, dtype=bool))
    selector = BorutaPy(RandomForestRegressor(max_depth=4), 30, max_iter=12, random_state=0)
    with pytest.raises(NotFittedError):
        selector.transform(frame)
    pd.testing.assert_frame_equal(selector.fit_transform(frame, y), frame[["a", "b"]])
    pd.testing.assert_frame_equal(selector.transform(frame, return_df=True), frame[["a", "b"]])
    assert list(selector.get_feature_names_out()) == ["a", "b"]
    assert list(selector.fit(X.tolist(), y.tolist()).transform(X, False, True).columns) == ["x0", "x1"]
    assert make_pipeline(clone(selector), Ridge()).fit(X, y).score(X, y) > 0.9


def test_automatic_trees_with_a_negative_depth():
    script = Script(0, 2, 1)
    X = np.arange(_ROWS)[:, None] + [0.0, 100.0]
    BorutaPy(Scripted(script, max_depth=-1), "auto", max_iter=2).fit(X, np.linspace(0, 1, _ROWS))
    assert script.trees == [20]


@pytest.mark.parametrize(
    "bad",
    [{"perc": 0}, {"alpha": 2}, {"max_iter": 1}, {"n_estimators": "many"}, {"engine": "gpu"}],
    ids=lambda bad: next(iter(bad)),
)
def test_bad_arguments_are_named(bad, table):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        BorutaPy(RandomForestRegressor(), **bad).fit(*table)


def test_a_forests_bad_argument_is_not_passed_over(table):
    with pytest.raises(ValueError, match="max_features"):
        BorutaPy(RandomForestRegressor(max_features=0)).fit(*table)
