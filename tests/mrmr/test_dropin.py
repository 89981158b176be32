import json
import warnings
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import gpuboruta
from benchmarks.datasets import load
from gpuboruta import MRMR, mrmr_classif


def prepared(name):
    X, y = load(name)
    if name == "stroke":
        for column in X.select_dtypes(exclude="number"):
            X[column] = X[column].factorize()[0]
        X = X.drop(columns="id").dropna()
    return X, y[X.index]


@pytest.mark.parametrize("name", ["ozone", "stroke", "madelon", "colon"])
def test_recorded_runs_of_mrmr_selection(name, data_dir, engine):
    stem = "alon_colon" if name == "colon" else name
    reference = json.loads((data_dir / "reference" / f"{stem}.mrmr.json").read_text())
    X, y = prepared(name)
    for run in reference["runs"]:
        function = getattr(gpuboruta, reference["function"])
        assert function(X, y, run["K"], show_progress=False, engine=engine) == run["selected"]
        selector = MRMR(run["K"], engine=engine).fit(X, y)
        assert_allclose(selector.relevance_, pd.Series(reference["relevance"])[X.columns], 1e-6, 1e-6)
        # MRMR goes the same way until mrmr-selection picks a column that could be noise.
        is_sure = stats.false_discovery_control(stats.f.sf(selector.relevance_, 1, len(X) - 2)) <= 0.005
        same = len(list(takewhile(set(X.columns[is_sure]).__contains__, run["selected"])))
        assert selector.selected_[:same] == run["selected"][:same] != []
        assert_allclose(selector.summary()["score"][:same], run["score_at_selection"][:same], rtol=1e-7)


@pytest.fixture(scope="module")
def peer():
    with warnings.catch_warnings():  # importing it silences all warnings
        return pytest.importorskip("mrmr")


def table(function):
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(200, 9)), columns=["a_1", "a_2", "a_3", "b_1", "b_2", "b_3", *"cde"])
    X += X["a_1"].to_numpy()[:, None] * rng.random(9)
    X["a_town"] = rng.choice(list("pqrstu"), 200)
    y = X.iloc[:, :5].sum(axis=1) + 4 * X["a_town"].isin(["q", "t"]) + rng.normal(size=200)
    X = X.mask(rng.random(X.shape) < 0.05).assign(flat=1.0)
    return X, y if function == "mrmr_regression" else pd.qcut(y, 3, labels=False)


def spread(X, y):
    return X.std()[::-1]


def covariance(target_column, features, X):
    return X[features].apply(X[target_column].cov)


OPTIONS = [
    {},
    {"denominator": "max"},
    {"denominator": np.median},
    {"relevance": "rf"},
    {"relevance": spread, "redundancy": covariance},
    {"only_same_domain": True},
    *(
        {"cat_features": ["a_town"], "cat_encoding": name}
        for name in ("leave_one_out", "james_stein", "target")
    ),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("function", "options"),
    [
        *((function, options) for function in ("mrmr_classif", "mrmr_regression") for options in OPTIONS),
        ("mrmr_classif", {"relevance": "ks"}),
    ],
)
def test_each_option_beside_mrmr_selection(peer, function, options):
    X, y = table(function)
    X = X if "cat_features" in options else X.drop(columns="a_town")
    before = X.copy()
    options = dict(options, K=20, n_jobs=1, show_progress=False)
    picks, relevance, redundancy = getattr(peer, function)(X, y, return_scores=True, **options)
    ours = getattr(gpuboruta, function)(X, y, return_scores=True, **options)
    assert ours[0] == picks == getattr(gpuboruta, function)(X, y, **options)
    pd.testing.assert_series_equal(ours[1], relevance, check_like=True)
    pd.testing.assert_frame_equal(ours[2], redundancy, check_like=True)
    pd.testing.assert_frame_equal(X, before)


def test_unlisted_text_needs_no_argument():
    X, y = table("mrmr_classif")
    picks = mrmr_classif(X.assign(id=X.index.map("row{}".format)), y, 20, show_progress=False)
    assert set(picks) == set(X.columns) - {"flat"}


def test_a_copy_is_only_delayed_as_in_mrmr_selection():
    X, y = table("mrmr_classif")
    X = X[["c", "d", "e"]].assign(best=y + np.random.default_rng(0).normal(scale=0.1, size=200))
    assert mrmr_classif(X.assign(copy=X["best"]), y, 5, show_progress=False).index("copy") == 2


@pytest.mark.parametrize(
    "bad", [{"K": -1}, {"relevance": "x"}, {"redundancy": "x"}, {"denominator": "x"}, {"cat_features": ["x"]}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        mrmr_classif(*table("mrmr_classif"), **{"K": 2, **bad})
