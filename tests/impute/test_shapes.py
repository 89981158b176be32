"""Columns that no normal fits."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.imputed_shapes import measure, table
from gpuboruta import MultipleImputer


def draws_and_truth(full, columns, rng, **options):
    gappy, is_gap = full.copy(), rng.random(len(full)) < 0.3
    gappy[np.ix_(is_gap, columns)] = np.nan
    return MultipleImputer(1, random_state=0, **options).fit(gappy).transform(gappy)[is_gap], full[is_gap]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("shape", ["log-normal", "half zeros", "uniform"])
def test_draws_are_shaped_like_the_column(shape, seed, engine):
    rng = np.random.default_rng(seed)
    full = table(shape, rng, 1500 + 200 * seed)[:, [1, 0, 3]] * (-1) ** seed
    drawn, truth = (rows[:, 0] for rows in draws_and_truth(full, [0], rng, engine=engine))
    assert stats.ks_2samp(drawn, truth).statistic < 0.13
    for end in (drawn.min(), drawn.max()):
        assert (drawn == end).mean() == pytest.approx((truth == end).mean(), abs=0.09 if end == 0 else 0.03)


@pytest.mark.parametrize("bounds", [None, {0: (0, np.inf)}])
def test_related_skewed_columns_that_go_missing_together_keep_their_shape(bounds):
    rng = np.random.default_rng(0)
    full = np.exp(1.2 * rng.normal(size=(4000, 1)) + 0.3 * rng.normal(size=(4000, 2)))
    drawn, truth = draws_and_truth(np.c_[full, rng.normal(size=4000)], [0, 1], rng, bounds=bounds)
    assert stats.ks_2samp(drawn, truth).statistic[:2].max() < 0.1
    assert stats.spearmanr(drawn[:, :2])[0] > 0.85


def test_a_skewed_total_still_equals_its_parts():
    rng = np.random.default_rng(0)
    parts = rng.lognormal(size=(500, 2))
    drawn, truth = draws_and_truth(np.c_[parts.sum(axis=1), parts], [0], rng)
    assert np.quantile(abs(drawn - truth)[:, 0], 0.95) < 0.1


@pytest.mark.parametrize("shape", ["log-normal", "half zeros"])
def test_pooled_intervals_cover_the_mean_and_a_slope(shape):
    assert measure(shape, 200)[:2].min() >= 0.86


@pytest.mark.gpu
def test_both_devices_choose_the_same_donors():
    full = table("half zeros", np.random.default_rng(0), 600).round(1)
    cpu, cuda = (
        draws_and_truth(full, [1], np.random.default_rng(1), engine=name)[0] for name in ("cpu", "cuda")
    )
    np.testing.assert_allclose(cpu, cuda)
