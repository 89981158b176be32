from typing import ClassVar

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gpuboruta import Boruta, BorutaPy


def select(estimator, X, y, **parameters):
    fit = {name: parameters.pop(name) for name in ("sample_weight", "groups") if name in parameters}
    return Boruta(estimator=estimator, **{"max_iter": 11, "random_state": 0, **parameters}).fit(X, y, **fit)


BOOSTERS = {
    "xgboost": ("XGB", {"n_estimators": 8, "max_depth": 3, "n_jobs": 1}),
    "lightgbm": ("LGBM", {"n_estimators": 8, "max_depth": 3, "n_jobs": 1}),
    "catboost": ("CatBoost", {"iterations": 12, "depth": 3, "thread_count": 1, "border_count": 16}),
}


def booster(library, kind):
    prefix, options = BOOSTERS[library]
    return getattr(pytest.importorskip(library), prefix + kind)(**options)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("library", BOOSTERS)
@pytest.mark.parametrize(
    ("kind", "importance"),
    [("Regressor", "auto"), ("Regressor", "shap"), ("Classifier", "shap"), ("Classifier", "permutation")],
)
def test_boosters_work_quietly(library, kind, importance, table, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = table
    X = np.where(np.arange(300)[:, None] % 29 == np.arange(6), np.nan, X)
    y = y if kind == "Regressor" else np.array(["low", "mid", "top"])[np.digitize(y, [-0.6, 0.6])]
    model = booster(library, kind)
    before = repr(model.get_params())
    assert select(model, X, y, importance=importance).confirmed_ == ["x0", "x1"]
    assert repr(model.get_params()) == before
    assert capfd.readouterr().out == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("library", BOOSTERS)
def test_boosters_in_borutapy(library, table):
    fitted = BorutaPy(booster(library, "Regressor"), n_estimators=10, max_iter=10, random_state=0).fit(*table)
    assert list(np.flatnonzero(fitted.support_)) == [0, 1]


@pytest.mark.parametrize(
    "model",
    [DecisionTreeRegressor(max_depth=4), Ridge(), KNeighborsRegressor()],
    ids=["tree", "linear", "other"],
)
def test_shap_package(model, table):
    pytest.importorskip("shap")
    X, y = (part[:60] for part in table)
    np.random.seed(1)  # noqa: NPY002
    importances = select(model, X[:, :3], y, importance="shap", max_iter=1).history_.importances[0]
    assert importances[:2].min() > 2 * importances[2]
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002


def test_shap_without_the_package_says_so(table, monkeypatch):
    monkeypatch.setattr("gpuboruta.engines.importances.find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install shap"):
        select(Ridge(), *table, importance="shap")


@pytest.mark.parametrize("model", [Ridge(1e-9), make_pipeline(StandardScaler(), Ridge())])
def test_coefficients_do_not_depend_on_units(model, table):
    X, y = table
    plain, scaled = (select(model, X * units, y) for units in (1, [1e3, 1e-3, 1e-3, 1, 1, 1e3]))
    assert scaled.confirmed_ == ["x0", "x1"]
    np.testing.assert_allclose(scaled.history_.importances, plain.history_.importances, atol=1e-4)


def test_coefficients_of_several_classes_with_gaps(table):
    X, y = table
    X = np.where(np.arange(300)[:, None] % 29 == np.arange(6), np.nan, X)
    assert select(LogisticRegression(), X, np.digitize(y, [-1, 1])).confirmed_ == ["x0", "x1"]


def test_a_model_without_importances_is_scored_on_held_out_rows(table):
    auto, asked = (select(KNeighborsRegressor(), *table, importance=how) for how in ("auto", "permutation"))
    assert auto.confirmed_ == ["x0", "x1"]
    np.testing.assert_array_equal(auto.history_.importances, asked.history_.importances)


def test_permutation_gives_the_rise_in_squared_error(table):
    rises = select(Ridge(), *table, importance="permutation").summary()["mean_importance"]
    np.testing.assert_allclose(rises, [2, 2, 0, 0, 0, 0], atol=0.35)


def test_permutation_without_probabilities_and_with_a_class_of_one_row(table):
    X, y = table
    y = np.r_[2, y[1:] > 0]
    for model in (RidgeClassifier(), LogisticRegression()):
        assert select(model, X, y, importance="permutation").confirmed_ == ["x0", "x1"]


def test_whole_groups_are_held_out():
    rng = np.random.default_rng(0)
    groups = np.arange(300) // 10
    X, y = rng.normal(size=(30, 1))[groups] + 1e-3 * rng.normal(size=(300, 1)), rng.normal(size=30)[groups]
    options = {"importance": "permutation", "max_iter": 8}
    assert select(DecisionTreeRegressor(), X, y, **options).confirmed_ == ["x0"]
    assert select(DecisionTreeRegressor(), X, y, groups=groups, **options).confirmed_ == []


@pytest.mark.parametrize(
    "function", [lambda model: abs(model.coef_), lambda model, X, y: abs(X.T @ (y - y.mean()))]
)
def test_a_function_gives_importances(function, table):
    assert select(Ridge(), *table, importance=function).confirmed_ == ["x0", "x1"]


class Spy(DecisionTreeClassifier):
    fits: ClassVar = []

    def fit(self, X, y, sample_weight=None):
        self.fits.append((self.random_state, self.class_weight, sample_weight))
        return super().fit(X, y, sample_weight)


def test_each_clone_gets_a_new_integer_seed_and_its_class_weights(table):
    X, y = table
    Spy.fits.clear()
    model = Spy(random_state=np.random.RandomState(0), class_weight={1: 3.0})
    select(make_pipeline(StandardScaler(), model), X, 1 + (y > 0), max_iter=3)
    seeds, class_weights, row_weights = zip(*Spy.fits, strict=True)
    assert [type(seed) for seed in set(seeds)] == [int] * 3
    assert class_weights[0] == {0: 3.0, 1: 1.0}
    assert row_weights[0] is None
    assert not hasattr(model, "tree_")


def test_balancing_when_asked_weights_the_rows(table):
    X, y = table
    Spy.fits.clear()
    select(make_pipeline(StandardScaler(), Spy()), X, y > 1, balance_classes=True, max_iter=1)
    np.testing.assert_allclose(np.bincount(y > 1, Spy.fits[0][2]), [150, 150])


def test_the_model_decides_the_task(table):
    X, y = table
    assert select(Ridge(), X, np.rint(y), max_iter=1).task_ == "regression"


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (RandomForestRegressor, {}, TypeError, "must be a model"),
        ("forest", {}, TypeError, "must be a model"),
        (RandomForestClassifier(), {"task": "regression"}, ValueError, "is a classifier"),
        (Ridge(), {"importance": "gain"}, ValueError, "importance must be"),
        (Ridge(), {"importance": "impurity"}, ValueError, "Ridge lacks"),
        (Ridge(), {"importance": lambda model: [1, 2]}, ValueError, "Expected 12 importances"),
        (KNeighborsRegressor(), {"sample_weight": np.arange(1, 301)}, ValueError, "takes no sample_weight"),
    ],
)
def test_what_cannot_work_is_refused(model, options, error, message, table):
    with pytest.raises(error, match=message):
        select(model, *table, **options)
