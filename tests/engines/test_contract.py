"""What every engine promises."""

import pickle

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_finds_the_relevant_columns_and_reports_alike(any_boruta, table, task):
    X, y = table
    X, y = X.copy(), y > 0 if task == "classification" else y
    fitted = any_boruta(task).fit(X, y)
    assert fitted.confirmed_ == ["x0", "x1"]
    assert fitted.task_ == task
    assert fitted.engine_ == {"scikit-learn": "estimator", "cuml-estimator": "estimator"}.get(
        any_boruta.name, any_boruta.name.partition("-")[0]
    )
    assert sorted(fitted.ranking_[:2]) == [1, 2]
    assert fitted.history_.importances.shape == (fitted.n_iter_, 6)
    assert fitted.summary().loc["x0", "hit_rate"] == 1
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(X), table[0][:, :2])
    np.testing.assert_array_equal(X, table[0])


def test_text_gaps_dates_and_infinities_need_no_preparation(any_boruta):
    rng = np.random.default_rng(1)
    colour, absent = rng.choice(["red", "green", "blue"], 400), rng.random(400) < 0.4
    days = rng.integers(1000, size=400)
    X = pd.DataFrame(
        {
            "colour": colour,
            "gappy": np.where(absent, np.nan, rng.normal(size=400)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "wild": np.where(rng.random(400) < 0.05, np.inf, rng.normal(size=400)),
            "constant": 1.0,
            "empty": np.nan,
        }
    )
    y = 1.0 * (colour == "green") + absent + (days > 500) + 0.1 * rng.normal(size=400)
    fitted = any_boruta("regression").fit(X, y)
    assert fitted.confirmed_ == ["colour", "gappy", "day"]
    assert {"constant", "empty"} <= set(fitted.rejected_)


def test_a_seed_repeats_a_run_and_each_round_draws_afresh(any_boruta, table):
    X, y = table
    first, again, other = (
        any_boruta(max_iter=3, random_state=seed, n_jobs=jobs).fit(X, y > 0).history_.importances
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    np.testing.assert_allclose(first, again, rtol=1e-4)
    assert not np.allclose(first, other)
    assert not np.allclose(first[0], first[1])


def test_copies_of_a_column_share_its_importance(any_boruta, table):
    X, y = np.tile(table[0][:, :4], 2), table[0][:, :4].sum(axis=1)
    fitted = any_boruta(max_iter=40, alpha=1e-13).fit(X, y > 0)
    left, right = fitted.history_.importances.mean(axis=0).reshape(2, 4).sum(axis=1)
    assert left / (left + right) == pytest.approx(0.5, abs=0.12 if "stand-in" in any_boruta.name else 0.04)


def test_a_target_far_from_zero_loses_nothing(any_boruta, table):
    X, y = table
    assert any_boruta("regression").fit(X, y + 1e5).confirmed_ == ["x0", "x1"]


def test_rows_without_weight_are_ignored(any_boruta, table):
    X, y = table
    ignored = np.arange(300) % 2 == 1
    y = np.where(ignored, 5 * X[:, 2], y)
    assert any_boruta("regression").fit(X, y, sample_weight=1.0 * ~ignored).confirmed_ == ["x0", "x1"]


def test_repeated_rows_confirm_no_noise(any_boruta, table):
    X, y = table
    rows = np.r_[:150, np.repeat(np.arange(50), 5)]
    assert any_boruta().fit(X[rows], y[rows] > 0).confirmed_ == ["x0", "x1"]


def test_grouped_rows_are_taken(any_boruta, table):
    X, y = table
    assert any_boruta().fit(X, y > 0, groups=np.arange(300) // 3).confirmed_ == ["x0", "x1"]
