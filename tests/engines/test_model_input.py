"""What a caller's model is given, and what a run with one may be continued with."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.tree import DecisionTreeRegressor

from benchmarks import awkward
from gpuboruta import Boruta, BorutaPy
from gpuboruta.engines.signature import signature
from tests.engines.test_estimator import BOOSTERS, booster, select


@pytest.mark.parametrize("seed", range(10))
def test_a_model_gets_the_callers_target(seed):
    rng, seen = np.random.default_rng(seed), []
    X, y = rng.normal(size=(100 + 30 * seed, 4)), rng.exponential(size=100 + 30 * seed)
    y = y * rng.choice([-1, 1], len(y))
    y[0] = 500
    options = {"importance": lambda model, X, y: seen.append(y) or model.coef_, "max_iter": 1}
    select(Ridge(), X, y, **options)
    select(Ridge(), X, y, robust_target=True, **options)
    np.testing.assert_array_equal(seen[0], y)
    np.testing.assert_array_equal(seen[1], y.argsort().argsort() + 0.5)


def test_a_model_is_spared_placeholders_and_gets_the_effects_of_many_levels():
    for case in (awkward.spoilt_target(0), awkward.shops(0)):
        assert set(select(Ridge(), case.X, case.y).confirmed_) >= case.real


def with_kinds(seed):
    """Every other level is high, which no few cuts of the codes can show."""
    rng, levels = np.random.default_rng(seed), 6 + seed % 5
    kind = rng.integers(levels, size=600)
    X = (
        pd.DataFrame(rng.normal(size=(600, 2 + seed % 2)))
        .add_prefix("x")
        .assign(code=rng.integers(4, size=600))
    )
    X.insert(1, "kind", pd.Series([f"k{code}" for code in kind], dtype="category").mask(X.index % 30 == 0))
    return X, 2.0 * (kind % 2) + 0.5 * rng.normal(size=600)


def categories_of(model):
    if hasattr(model, "get_cat_feature_indices"):
        return model.get_cat_feature_indices()
    if hasattr(model, "get_booster"):
        return [at for at, kind in enumerate(model.get_booster().feature_types) if kind == "c"]
    infos = model.booster_.dump_model()["feature_infos"]
    return [at for at, name in enumerate(model.feature_name_) if infos[name]["values"]]


@pytest.mark.filterwarnings("ignore:.*categorical_feature")
@pytest.mark.parametrize("library", BOOSTERS)
@pytest.mark.parametrize("seed", range(10))
def test_categories_and_their_shadows_stay_categories(library, seed):
    X, y = with_kinds(seed)
    X = X.assign(**{f"more{at}": X["x0"] * at + X["x1"] for at in range(5 - X.shape[1])})
    model, seen = booster(library, "Regressor"), []
    if seed % 2:
        types = ["c" if name == "code" else "q" for name in X]
        model.set_params(
            **{
                "catboost": {"cat_features": ["kind", "code"] if seed % 3 else [X.columns.get_loc("code")]},
                "lightgbm": {"categorical_feature": "name:code" if seed % 3 else [X.columns.get_loc("code")]},
                "xgboost": {"feature_types": types},
            }[library]
        )

    def spy(fitted, frame, y):
        seen.append((categories_of(fitted), np.flatnonzero(frame.dtypes == "category").tolist()))
        return fitted.feature_importances_

    before = repr(model.get_params())
    select(model, X, y, importance=spy, max_iter=2)
    assert all(known == given and len(known) == (4 if seed % 2 else 2) for known, given in seen)
    assert repr(model.get_params()) == before
    assert (
        "kind" in select(model, X, y, importance=("shap", "permutation")[seed // 5], max_iter=10).confirmed_
    )


def test_a_category_that_the_table_lacks_is_named():
    model = booster("catboost", "Regressor").set_params(cat_features=["sort"])
    with pytest.raises(ValueError, match="'sort' as a category column"):
        select(model, *with_kinds(0))


@pytest.mark.parametrize("seed", range(10))
def test_a_run_refuses_other_values_in_the_same_order(seed, tmp_path):
    case = awkward.spoilt_target(seed, 0, n_rows=50 + 10 * seed)
    resume = {"checkpoint": tmp_path / "run.npz"} if seed % 2 else {"warm_start": True}
    selector = Boruta(max_iter=2, estimator=Ridge(), **resume).fit(case.X, case.y)
    assert selector.set_params(max_iter=3).fit(case.X.copy(), case.y).n_iter_ == 3
    with pytest.raises(ValueError, match="other data"):
        selector.fit(case.X.assign(**{f"x{seed}": np.exp(case.X[f"x{seed}"])}), case.y)


def powered(model, power=1):
    return abs(model.coef_) ** power


def closure(power):
    return lambda model: powered(model, power)


class Powered:
    def __init__(self, power):
        self.power, self.calls = power, 0

    def __call__(self, model):
        self.calls += 1
        return powered(model, self.power)


@pytest.mark.parametrize(
    "make",
    [
        closure,
        Powered,
        lambda power: partial(powered, power=power),
        lambda power: lambda model, power=power: powered(model, power),
        lambda power: (lambda model: abs(model.coef_), lambda model: -model.coef_)[power - 1],
    ],
)
def test_a_run_refuses_another_importance_function(make):
    case = awkward.spoilt_target(0, 0)
    selector = Boruta(max_iter=2, estimator=Ridge(), importance=make(1), warm_start=True).fit(case.X, case.y)
    selector.fit(case.X, case.y)
    assert selector.set_params(importance=make(1), max_iter=3).fit(case.X, case.y).n_iter_ == 3
    with pytest.raises(ValueError, match=r"other settings \(importance\)"):
        selector.set_params(importance=make(2)).fit(case.X, case.y)


def test_a_function_is_the_same_wherever_it_is_written():
    assert signature(eval("lambda m: m.a in {'p', 'q'}")) == signature(
        eval("\n\nlambda m:  m.a in {'q', 'p'}")
    )


def test_borutapy_advises_only_what_it_offers():
    class Untyped(BaseEstimator):
        def fit(self, X, y):
            self.feature_importances_ = DecisionTreeRegressor().fit(X, y).feature_importances_

    X = np.random.default_rng(0).normal(size=(40, 2))
    with pytest.raises(ValueError, match="give it a model for regression"):
        BorutaPy(RidgeClassifier()).fit(X, X[:, 0])
    with pytest.warns(UserWarning, match="give it a model for regression"):
        BorutaPy(Untyped(), max_iter=2).fit(X, np.arange(40) % 3 * 5)
