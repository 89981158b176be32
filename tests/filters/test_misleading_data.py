"""Data on which a score, taken by the textbook, would favour noise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks.picks import normal, oversampled
from gpuboruta import MRMR, filter_scores
from gpuboruta.filters.scores import METHODS

ON_NUMBERS = ["f", "pearson", "spearman", "distance_correlation", "mutual_info"]
ON_CLASSES = ["f", "fisher", "pearson", "ks", "distance_correlation", "mutual_info"]
REAL = {"x0", "x1", "x2"}


@pytest.fixture(params=range(10))
def table(request):
    rng = np.random.default_rng(request.param)
    X = normal(rng, rng.integers(700, 1200), rng.integers(6, 14))
    return X, X["x0"] + X["x1"] + X["x2"] + rng.normal(size=len(X)) / 2


def best(X, y, method):
    return set(filter_scores(X, y, method).nlargest(3).index)


def test_a_column_with_a_few_cells_does_not_come_first(table):
    X, y = table
    for cells in (2, 3, 8):
        rows = np.r_[y.nlargest(cells // 2).index, y.nsmallest(cells - cells // 2).index]
        X[f"{cells} cells"] = np.sign(y[rows])
    for target, methods in ((y, ON_NUMBERS), (y > 0, ON_CLASSES)):
        assert set(MRMR(3).fit(X, target).selected_) == REAL
        assert all(best(X, target, method) == REAL for method in methods)


@pytest.mark.parametrize(("rows", "value", "note"), [(1, 1e4, "ranked"), (20, -9999, "placeholder")])
def test_extreme_values_in_the_target_hide_nothing(table, rows, value, note):
    X, y = table
    y = y.mask(y.index < rows, value)
    selector = MRMR(3).fit(X, y)
    assert set(selector.selected_) == REAL
    assert note in selector.notes_[0]
    for method in ("f", "pearson", "distance_correlation"):
        with pytest.warns(UserWarning, match=note):
            assert best(X, y, method) == REAL


def test_infinity_is_the_most_extreme_value(table, engine):
    X, y = table
    X = X.assign(x0=X["x0"].mask(X["x0"] > 1.5, np.inf), x1=X["x1"].mask(X["x1"] < -2, -np.inf), x3=np.inf)
    X["x2"] = np.where(X["x2"] > 0, np.inf, 0)
    X.loc[0, "x0"] = np.nan
    assert set(MRMR(3, engine=engine).fit(X, y).selected_) == REAL
    scores = filter_scores(X, y, "spearman", engine=engine)
    assert_allclose(scores[["x1", "x2", "x3"]], [*(stats.spearmanr(X[x], y)[0] for x in ("x1", "x2")), 0])


@pytest.mark.parametrize("seed", range(10))
def test_oversampled_rows_are_left_out(seed):
    X, y, _ = oversampled(np.random.default_rng(seed), columns=8 + 6 * seed)
    with pytest.warns(UserWarning, match="SMOTE"):
        scores = filter_scores(X, y)
    assert scores.drop("x0").max() < 20 < scores["x0"]


@pytest.mark.parametrize("method", [method for method in METHODS if method != "mutual_info"])
def test_rounding_is_no_relevance(method):
    for levels in range(3, 13):
        x, y = np.tile(0.1 + np.sqrt(np.arange(levels)), 2), np.repeat([0.3, 0.7], levels)
        assert filter_scores(x[:, None], y > 0.5, method).iloc[0] == 0


@pytest.mark.parametrize("seed", range(3))
def test_ties_are_not_broken_by_the_numbers_that_users_draw(seed):
    noise = np.random.default_rng(seed).standard_normal(1000)
    flag = np.random.default_rng(99).integers(2, size=1000)
    assert filter_scores(noise[:, None], flag, "mutual_info", task="regression").iloc[0] < 0.05
    assert filter_scores(pd.DataFrame({"flag": flag}), noise, "mutual_info").iloc[0] < 0.05
