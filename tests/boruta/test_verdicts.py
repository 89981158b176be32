"""Tables on which Boruta is easily wrong. The defaults must be right."""

import numpy as np
import pandas as pd
import pytest

from gpuboruta import Boruta

pytestmark = pytest.mark.slow


def confirmed(X, y, engine, fit=None, **parameters):
    return set(Boruta(engine=engine, random_state=0, **parameters).fit(X, y, **(fit or {})).confirmed_)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_wide_noise_confirms_nothing(engine):
    tables = [np.random.default_rng(seed).standard_normal((200, 1000)) for seed in range(10)]
    assert sum(bool(confirmed(X, np.arange(200) % 2, engine)) for X in tables) <= 1


def test_noise_ids_are_not_confirmed(engine, rng):
    X = pd.DataFrame({"number": rng.permutation(600), "signal": rng.standard_normal(600)})
    X["text"] = [f"id-{value}" for value in rng.permutation(600)]
    assert confirmed(X, X.signal + rng.standard_normal(600) > 0, engine) == {"signal"}


@pytest.mark.parametrize("inverted", [False, True])
def test_rare_decisive_flag(engine, rng, inverted):
    flag = np.arange(100_000) % 1000 == 7
    X = np.column_stack([flag ^ inverted, rng.standard_normal((len(flag), 3))])
    assert "x0" in confirmed(X, flag, engine, max_iter=9)


def test_tenfold_risk_factor(engine, rng):
    X = rng.random((20_000, 3)) < 0.5
    y = rng.random(len(X)) < np.where(X[:, 0], 0.1, 0.01)
    assert "x0" in confirmed(X, y, engine, max_iter=12)
    assert "x0" not in Boruta.classic(engine=engine, random_state=0, max_iter=12).fit(X, y).confirmed_


def test_one_outlier_in_the_target(engine, rng):
    X = rng.standard_normal((500, 10))
    y = X[:, :3].sum(axis=1) + rng.standard_normal(500)
    y[0] = 1000
    selector = Boruta(engine=engine, random_state=0, max_iter=25).fit(X, y)
    assert {"x0", "x1", "x2"} <= set(selector.confirmed_)
    assert "ranked" in repr(selector)


@pytest.mark.parametrize("copies", [20, 60, 200])
def test_repeated_rows(engine, rng, copies):
    X = rng.standard_normal((200, 10))
    y = X[:, 0] + rng.standard_normal(200) > 0
    rows = np.r_[:200, :copies]
    assert confirmed(X[rows], y[rows], engine, fdr=0.02) == {"x0"}


def test_repeated_rows_fool_the_classic_rule(engine, rng):
    X, y = rng.standard_normal((200, 9)), rng.random(200) < 0.5
    assert (
        len(Boruta.classic(engine=engine, random_state=0).fit(np.tile(X, (2, 1)), np.tile(y, 2)).confirmed_)
        > 6
    )


@pytest.mark.parametrize("noise", [0, 0.2])
def test_repeats_by_chance_still_count(engine, rng, noise):
    X = rng.random((2000, 4)) < 0.5
    X = np.column_stack([X, X, X])  # dependent columns repeat rows more often than independent ones would
    selector = Boruta(engine=engine, random_state=0, max_iter=12).fit(
        X, X[:, 0] ^ X[:, 1] ^ (rng.random(2000) < noise)
    )
    assert not selector.notes_
    assert {"x0", "x1", "x4", "x5"} <= set(selector.confirmed_)


@pytest.mark.parametrize("sign", [1, -1])
def test_sparse_column_with_a_decisive_tail(engine, rng, sign):
    n = 30_000
    sparse = np.where(np.arange(n) % 333 == 0, rng.standard_normal(n), 0)
    X = np.column_stack([sign * sparse, rng.standard_normal((n, 2))])
    assert "x0" in confirmed(X, (sparse < -0.5) | (rng.random(n) < 0.001), engine, max_iter=9)


@pytest.mark.parametrize("sign", [1, -1])
def test_signal_in_the_top_thousandth(engine, rng, sign):
    X = rng.standard_normal((30_000, 3))
    y = (sign * X[:, 0] > np.quantile(sign * X[:, 0], 0.999)) | (rng.random(len(X)) < 0.002)
    assert "x0" in confirmed(X, y, engine, max_iter=9)


def test_copies_are_relevant_and_constants_are_not(engine, rng):
    x = rng.standard_normal(200)
    X = pd.DataFrame({"x": x, "copy": x, "constant": 1.0, "empty": np.nan})
    selector = Boruta(engine=engine, random_state=0).fit(X, x + rng.standard_normal(200))
    assert (selector.confirmed_, selector.rejected_) == (["x", "copy"], ["constant", "empty"])
    assert np.isnan(selector.history_.importances[:, 2:]).all()


def test_being_missing_can_be_the_signal(engine, rng):
    X = rng.standard_normal((400, 4))
    y = rng.random(400) < 0.5
    X[y & (rng.random(400) < 0.7), 0] = X[rng.random(400) < 0.5, 1] = np.nan
    assert confirmed(X, y, engine) == {"x0"}


def test_weights_decide_which_rows_matter(engine, rng):
    X = rng.standard_normal((600, 4))
    first = np.arange(600) < 300
    y = np.where(first, X[:, 0], X[:, 1]) > 0
    assert confirmed(X, y, engine, {"sample_weight": first}) == {"x0"}
    summary = Boruta(engine=engine, random_state=0, max_iter=3).fit(X, y, np.where(first, 0.001, 1)).summary()
    assert summary.mean_importance.x1 > 5 * abs(summary.mean_importance.x0)


def test_a_thousand_classes(engine, rng):
    y = np.arange(4000) % 1000
    X = np.column_stack(
        [rng.standard_normal((1000, 2))[y] + 0.02 * rng.standard_normal((4000, 2)), rng.standard_normal(4000)]
    )
    assert confirmed(X, y, engine, task="classification", n_estimators=50, max_iter=12) == {"x0", "x1"}


def grouped_table(rng):
    groups = np.repeat(np.arange(40), 25)
    real = rng.standard_normal((1000, 3))
    y = real.sum(axis=1) + 1.5 * rng.standard_normal(40)[groups] + rng.standard_normal(1000)
    return np.column_stack([real, rng.standard_normal((40, 20))[groups]]), y, {}, {"groups": groups}


def drifting_table(rng):
    real, walks = rng.standard_normal((1000, 3)), rng.standard_normal((1000, 21)).cumsum(axis=0)
    y = real.sum(axis=1) + 1.5 * walks[:, 20] / walks[:, 20].std() + rng.standard_normal(1000)
    return np.column_stack([real, walks[:, :20]]), y, {"time_ordered": True}, {}


@pytest.mark.parametrize("make", [grouped_table, drifting_table])
def test_dependent_rows(engine, make):
    real, false_counts = {"x0", "x1", "x2"}, []
    for seed in range(4):
        X, y, parameters, fit = make(np.random.default_rng(seed))
        found = confirmed(X, y, engine, fit, n_estimators=100, **parameters)
        assert real <= found
        false_counts.append(len(found - real))
    assert np.mean(false_counts) <= 1
    assert len(confirmed(X, y, engine, n_estimators=100, max_iter=20) - real) > 10
