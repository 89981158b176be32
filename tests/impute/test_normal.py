"""The batched EM and draws against the textbook, one row at a time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuboruta.impute import patterns
from gpuboruta.impute.normal import IncompleteRows, draw_missing, fit_normal


def correlated_with_gaps(seed, n_rows, n_columns, share):
    random = np.random.default_rng(seed)
    values = (random.standard_normal((n_rows, n_columns)) + random.standard_normal((n_rows, 1))) / 1.4 + 0.3
    return np.where(random.random(values.shape) < share, np.nan, values)


def rows_of(values):
    return IncompleteRows(np.vstack([values.T, np.ones(len(values))]))


def conditional(row, mean, covariance):
    gap = np.isnan(row)
    slopes = np.linalg.solve(covariance[np.ix_(~gap, ~gap)], covariance[np.ix_(~gap, gap)]).T
    expected = mean[gap] + slopes @ (row[~gap] - mean[~gap])
    return gap, expected, covariance[np.ix_(gap, gap)] - slopes @ covariance[np.ix_(~gap, gap)]


def mean_and_covariance(precision):
    moments = np.linalg.inv(precision)
    mean = moments[-1, :-1]
    return mean, moments[:-1, :-1] - np.outer(mean, mean)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    n_columns=st.sampled_from([1, 2, 5, 9, 70]),
    share=st.sampled_from([0.0, 0.03, 0.3, 0.55, 0.8]),
    budget=st.sampled_from([8, 200, 1 << 18]),
)
def test_the_fit_is_a_fixed_point_of_textbook_em(seed, n_columns, share, budget):
    values = correlated_with_gaps(seed, 60, n_columns, share)
    weights = np.random.default_rng(seed).poisson(1, 60)
    ridge = 2.0 * n_columns
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(patterns._BATCH_ENTRIES, "numpy", budget)
        fit = fit_normal(rows_of(values), weights, ridge, max_iter=500, tol=1e-9)
    mean, covariance = mean_and_covariance(fit.precision)

    sums, products = np.zeros(n_columns), ridge * np.eye(n_columns)
    for row, weight in zip(values.copy(), weights, strict=True):
        gap, expected, spread = conditional(row, mean, covariance)
        row[gap] = expected
        sums += weight * row
        products += weight * np.outer(row, row)
        products[np.ix_(gap, gap)] += weight * spread
    total = weights.sum() + ridge
    assert fit.converged
    np.testing.assert_allclose(sums / total, mean, atol=1e-7)
    np.testing.assert_allclose(products / total - np.outer(mean, mean), covariance, atol=1e-7)


@pytest.mark.parametrize("budget", [1000, 1 << 30])
def test_draws_follow_the_conditional_normal(budget, monkeypatch):
    monkeypatch.setitem(patterns._BATCH_ENTRIES, "numpy", budget)
    fit = fit_normal(rows_of(correlated_with_gaps(0, 200, 4, 0.0)), np.ones(200), 0.0, 1, 1e-4)
    examples = np.array([[np.nan, 2.0, np.nan, np.nan], [np.nan, np.nan, -1.0, np.nan]])
    data = rows_of(np.tile(examples, (20_000, 1)))
    completed = draw_missing(data.incomplete, data.gaps, fit.precision, np.random.default_rng(0))

    for position, example in enumerate(examples):
        gap, expected, spread = conditional(example, *mean_and_covariance(fit.precision))
        drawn = completed[data.incomplete_rows % 2 == position, :-1]
        assert (drawn[:, ~gap] == example[~gap]).all()
        np.testing.assert_allclose(drawn[:, gap].mean(axis=0), expected, atol=0.03)
        np.testing.assert_allclose(np.cov(drawn[:, gap].T), spread, atol=0.03)
