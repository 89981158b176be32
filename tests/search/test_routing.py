"""Weights, groups and other metadata."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.picks import normal
from gpuboruta import SubsetSearch


def two_populations(seed=0):
    rng = np.random.default_rng(seed)
    X = normal(rng, 400 + 20 * seed, 3)
    is_common = rng.random(len(X)) < 0.7
    y = np.where(is_common, X["x0"], X["x1"]) + rng.normal(size=len(X)) / 5
    return X, y, np.where(is_common, 0.01, 1), rng.integers(12, size=len(X))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("model", [None, Ridge(), make_pipeline(StandardScaler(), Ridge())])
def test_weights_decide_which_rows_matter(model, seed):
    X, y, weights, _ = two_populations(seed)
    search = SubsetSearch(estimator=model, max_size=1, cv=2, n_jobs=1, random_state=0)
    assert search.fit(X, y).selected_ == ["x0"]
    assert search.fit(X, y, sample_weight=weights).selected_ == ["x1"]


@pytest.mark.parametrize("model", [None, Ridge()])
def test_rows_of_weight_zero_are_in_no_fold(model, engine):
    X, y, _, groups = two_populations()
    weights = (np.arange(400) >= 100) * 1.0
    search = SubsetSearch(estimator=model, engine=engine, n_jobs=1, random_state=0)
    for given in (None, groups):
        search.fit(X, np.where(weights, y, 1e6 * X["x2"]), given, weights)
        assert "x0" in search.selected_
        assert "x2" not in search.selected_
        assert min(rows.min() for fold in search.folds_ for rows in fold) == 100


def test_weights_are_never_dropped():
    X, y, weights, _ = two_populations()
    for options in (
        {"estimator": KNeighborsRegressor()},
        {"evaluator": len},
        {"estimator": Ridge(), "scoring": lambda model, X, y: 0},
    ):
        with pytest.raises(ValueError, match="takes no sample_weight"):
            SubsetSearch(**options).fit(X, y, sample_weight=weights)
    with pytest.raises(TypeError, match="enable_metadata_routing"):
        SubsetSearch().fit(X, y, colour=weights)


def test_idle_traits_of_groups_stay_out(engine):
    with_traits = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        site = rng.integers(20 + seed, size=1500)
        X = (
            pd.DataFrame(rng.normal(size=(40, 10))[site] > 0)
            .add_prefix("trait")
            .assign(dose=rng.normal(size=1500))
        )
        y = X["dose"] + rng.normal(size=40)[site] + rng.normal(size=1500) / 3
        with_traits += SubsetSearch(engine=engine, random_state=0).fit(X, y, site).selected_ != ["dose"]
    assert with_traits <= 3


def test_a_pipeline_routes_to_the_estimator_the_scorer_and_the_splitter():
    X, y, weights, groups = two_populations()
    metadata = dict(sample_weight=weights, test_weight=weights[::-1], groups=groups)
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(r2_score).set_score_request(sample_weight="test_weight")
        model, shared = Ridge().set_fit_request(sample_weight=True), dict(scoring=scorer, cv=GroupKFold(3))
        search = SubsetSearch(estimator=model, max_size=1, n_jobs=1, **shared)
        make_pipeline(search, model).fit(X, y, **metadata)
        expected = cross_val_score(model, X[search.selected_], y, params=metadata, **shared)
        assert search.score_ == pytest.approx(expected.mean())
        with pytest.raises(UnsetMetadataPassedError):
            SubsetSearch(estimator=Ridge()).fit(X, y, sample_weight=weights)
        assert SubsetSearch(estimator=Ridge(), max_size=1, n_jobs=1).fit(X, y, groups).selected_ == ["x0"]


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
def test_a_pipeline_routes_to_the_built_in_tree(cv):
    X, y, weights, groups = two_populations()
    with config_context(enable_metadata_routing=True):
        search = SubsetSearch(cv=cv, random_state=0).set_fit_request(sample_weight=True, groups=True)
        make_pipeline(search, Ridge().set_fit_request(sample_weight=False)).fit(
            X, y, sample_weight=weights, groups=groups
        )
    assert search.score_ == SubsetSearch(cv=cv, random_state=0).fit(X, y, groups, weights).score_
