"""The statistics, fed scripted importances."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from gpuboruta.boruta.history import CONFIRMED, DECISIONS, REJECTED, History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.rule import Rule


class Scripted:
    name = "scripted"

    def __init__(self, script, batch=1):
        self.script, self.batch, self.seen = script, batch, []

    def rounds_per_call(self, width, certain):
        return self.batch or certain

    def importances(self, rounds):
        self.seen += rounds
        return np.array([self.script(work) for work in rounds])


def finish(engine, n_columns, rule=None, max_iter=99):
    varying = np.ones(n_columns, bool)
    return list(run_rounds(engine, rule or Rule(), History.start(varying), varying, 0, max_iter))[-1]


def noisy(strengths):
    def script(work):
        means = np.concatenate([strengths[work.columns], work.shadows % 3 * 0.1])
        return means + np.random.default_rng(work.key).standard_normal(work.width)

    return script


@pytest.mark.parametrize("name", ["ozone", "bank", "products"])
def test_replays_r(data_dir, name):
    r = json.loads((data_dir / "reference" / f"{name}.seed1.replay.json").read_text())
    recorded = np.array(r["ImpHistory"], dtype=float)

    def script(work):
        row = recorded[work.index]
        return np.concatenate([row[work.columns], [row[-3]], np.full(len(work.shadows) - 1, row[-1])])

    history = finish(Scripted(script), len(r["columns"]))
    summary = history.summary(r["columns"])
    assert len(history) == r["iterations"]
    assert summary.decision.tolist() == [word.lower() for word in r["finalDecision"]]
    assert DECISIONS[history.rough_fixed().verdicts].tolist() == [
        word.lower() for word in r["roughFixDecision"]
    ]
    np.testing.assert_array_equal(history.importances, recorded[:, :-3])
    np.testing.assert_array_equal(history.shadow_max, recorded[:, -3])
    for ours, theirs in zip(
        summary.columns[:5], ["meanImp", "medianImp", "minImp", "maxImp", "normHits"], strict=True
    ):
        np.testing.assert_allclose(summary[ours], r["attStats"][theirs], rtol=1e-12)


@pytest.mark.parametrize(("n_columns", "first_round"), [(1, 7), (10, 10), (16, 11), (100, 14), (1000, 17)])
def test_first_verdict_comes_when_r_gives_it(n_columns, first_round):
    history = finish(Scripted(lambda work: np.arange(work.width) < len(work.columns)), n_columns)
    assert (len(history), history.count(CONFIRMED)) == (first_round, n_columns)
    assert Rule().first_verdict(n_columns) == first_round


def test_a_tie_with_the_best_shadow_is_no_hit():
    assert finish(Scripted(lambda work: np.ones(work.width)), 3).count(REJECTED) == 3


@pytest.mark.parametrize(("active", "shadows"), [(1, 8), (2, 8), (3, 6), (4, 8), (5, 5)])
def test_few_shadows_are_doubled(active, shadows):
    varying = np.ones(active, bool)
    assert len(Rule().shadows(np.arange(active), varying, [0])[0]) == shadows


@pytest.mark.parametrize("least", [3, 10, 40, 250])
def test_a_count_of_shadows_draws_on_rejected_columns_first(least):
    drawn = Rule(least_shadows=least).shadows(np.arange(10), np.ones(100, bool), [0])[0]
    assert len(drawn) == max(10, least)
    assert len(set(drawn)) == min(100, len(drawn))
    assert set(range(10)) <= set(drawn)


@given(st.integers(1, 120), st.integers(0, 200), st.sampled_from([0.001, 0.01, 0.05]))
def test_verdicts_follow_the_binomial_tails(n_rounds, extra_columns, alpha):
    hits = np.arange(n_rounds + 1 + extra_columns) % (n_rounds + 1)
    history = History(np.zeros(len(hits), np.int8), hits, [None] * n_rounds)
    confirm = binom.sf(hits - 1, n_rounds, 0.5) * len(hits) < alpha
    reject = binom.cdf(hits, n_rounds, 0.5) * len(hits) < alpha
    np.testing.assert_array_equal(Rule(alpha).decide(history), confirm.astype(int) - reject)


@given(
    st.lists(st.floats(0, 4), min_size=1, max_size=25),
    st.sampled_from([None, 3, 32]),
    st.sampled_from([0, 12]),
)
def test_batching_and_running_ahead_change_nothing(strengths, batch, least):
    script, rule = noisy(np.array(strengths)), Rule(least_shadows=least)
    engine = Scripted(script, batch)
    expected, batched = (finish(each, len(strengths), rule, 40) for each in (Scripted(script), engine))
    np.testing.assert_array_equal(batched.importances, expected.importances)
    np.testing.assert_array_equal(batched.shadow_mean, expected.shadow_mean)
    np.testing.assert_array_equal(batched.verdicts, expected.verdicts)
    assert batch or len(engine.seen) == len(expected)  # rounds called certain are never wasted


def test_nan_importances_count_as_zero():
    with pytest.warns(UserWarning, match="NaN"):
        history = finish(Scripted(lambda work: np.full(work.width, np.nan)), 2)
    assert not history.importances.any()


def test_wrong_number_of_importances_is_refused():
    with pytest.raises(ValueError, match="one per column and shadow"):
        finish(Scripted(lambda work: np.zeros(2)), 2)
