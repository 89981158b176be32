"""The luck check: its level, and what it does to verdicts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, false_discovery_control, kruskal, spearmanr
from sklearn.tree import DecisionTreeRegressor

from benchmarks.calibration import SETTINGS, null_p_values
from benchmarks.designs import plain, pure_pair, shifted
from gpuboruta import Boruta
from gpuboruta.dataset.dataset import prepare
from gpuboruta.luck import links as linking
from gpuboruta.luck.links import measure_links
from gpuboruta.luck.tails import among_shadows
from gpuboruta.table import as_table, read_target


def links_of(X, y, **options):
    return measure_links(prepare(as_table(X), read_target(y, as_table(X)), **options))


@pytest.mark.parametrize("setting", SETTINGS)
def test_null_p_values_keep_their_level(setting):
    p_values = pd.concat(null_p_values(setting, seed, 40, n_estimators=60) for seed in range(3))
    for level in (0.05, 0.001):
        for _, own in [*p_values.groupby(level=0), ("all", p_values)]:
            assert (own < level).sum() <= binom.isf(0.001, len(own), level)
    assert (p_values < 0.2).mean() > 0.02


def test_lucky_noise_is_gone_from_every_list(engine):
    n_lucky = n_kept = 0
    for seed in range(4):
        X, y = shifted(np.random.default_rng(seed), 60, 100)[:2]
        n_lucky += len(Boruta(300, fdr=None, engine=engine, random_state=seed).fit(X, y).confirmed_)
        for rounds in (3, 9, "auto"):
            selector = Boruta(100, rounds, keep_tentative=True, engine=engine, random_state=seed).fit(X, y)
            n_kept += len(selector.rough_fix().selected_) + (rounds == "auto") * len(selector.selected_)
    assert n_lucky >= 3
    assert n_kept <= 1


@pytest.mark.parametrize("fdr", [0.01, 0.1, 0.5])
def test_only_columns_within_the_rate_are_kept(engine, fdr):
    X, y = shifted(np.random.default_rng(0), 200, 100, [0.5] * 10)[:2]
    selector = Boruta(100, fdr=fdr, engine=engine, random_state=0).fit(X, y)
    summary = selector.summary()
    np.testing.assert_array_equal(summary.q_value, false_discovery_control(summary.p_value))
    assert selector.confirmed_
    assert (summary.q_value[summary.decision != "rejected"] <= fdr).all()
    assert f"at most {100 * fdr:g}%" in repr(selector)
    assert "(q " in repr(selector)


def test_without_the_check_there_is_no_rate():
    X, y = plain(np.random.default_rng(0))[:2]
    for selector in (Boruta(50, fdr=None, random_state=0), Boruta.classic(n_estimators=50, random_state=0)):
        assert selector.fit(X, y).summary().q_value.isna().all()
        assert "luck" not in repr(selector)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_pure_interaction_passes(engine, seed):
    X, y = pure_pair(np.random.default_rng(seed))[:2]
    assert {"x0", "x1"} <= set(Boruta(engine=engine, random_state=seed).fit(X, y).confirmed_)


def test_a_rejected_column_that_is_plainly_linked_is_said_to_be():
    X = np.random.default_rng(0).standard_normal((300, 3))
    selector = Boruta(estimator=DecisionTreeRegressor(max_depth=1), random_state=0).fit(
        X, 2 * X[:, 0] + X[:, 1]
    )
    assert (selector.rejected_, selector.plain_result().linked) == (["x1", "x2"], ["x1"])
    assert "linked to the target on their own: x1" in repr(selector)


@pytest.mark.parametrize("fdr", [0.1, None])
def test_too_few_rounds_for_a_verdict_are_named(fdr):
    selector = Boruta(20, 5, fdr=fdr, random_state=0).fit(*plain(np.random.default_rng(0))[:2])
    assert len(selector.tentative_) == 20
    assert "max_iter=5 is too low for any verdict" in repr(selector)


@pytest.mark.parametrize("pause", [3, 8, 12])
def test_a_resumed_run_equals_an_unbroken_one(engine, pause, tmp_path):
    X, y = shifted(np.random.default_rng(1), 120, 60, np.linspace(0.3, 0.9, 12))[:2]
    options = {"n_estimators": 40, "engine": engine, "random_state": 0}
    whole, path = Boruta(**options).fit(X, y), tmp_path / "run.npz"
    paused = Boruta(max_iter=pause, checkpoint=path, **options).fit(X, y)
    assert paused.n_iter_ == pause < whole.n_iter_
    assert Boruta(checkpoint=path, **options).fit(X, y).summary().equals(whole.summary())
    continued = paused.set_params(max_iter="auto", checkpoint=None, warm_start=True).fit(X, y)
    assert continued.summary().equals(whole.summary())


@pytest.mark.gpu
@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("vector", ["sample_weight", "groups"])
def test_p_values_are_the_same_on_both_engines(classes, vector):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((150, 5))).mask(rng.random((150, 5)) < 0.1)
    X[5], y = rng.choice(list("abcd"), 150), rng.integers(classes, size=150) if classes else rng.random(150)
    fit = {vector: rng.integers(1, 20, size=150) / 7}
    cuda, cpu = (Boruta(10, engine=name, random_state=0).fit(X, y, **fit) for name in ("cuda", "cpu"))
    assert cuda.summary().equals(cpu.summary())


def test_the_tests_of_one_column_follow_scipys_rank_tests():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((5000, 30)), rng.standard_normal(5000)
    classes, levels = rng.integers(4, size=5000), rng.choice(list("abcde"), (5000, 30))
    np.testing.assert_allclose(links_of(X, y).trend, [spearmanr(x, y).pvalue for x in X.T], atol=0.1)
    by_class = [kruskal(*(x[classes == label] for label in range(4))).pvalue for x in X.T]
    np.testing.assert_allclose(links_of(X, classes.astype(str)).trend, by_class, atol=0.1)
    by_level = [kruskal(*(y[x == level] for level in "abcde")).pvalue for x in levels.T]
    np.testing.assert_allclose(links_of(levels, y).steps, by_level, atol=0.05)


def test_gaps_are_a_step_and_one_rare_coincidence_is_no_discovery():
    y = np.arange(1000) < 10
    X = np.column_stack([np.arange(1000) == 0, np.where(np.arange(1000) % 2, np.nan, 1.0)])
    assert links_of(X, y).steps[0] > 0.1
    assert links_of(X, np.arange(1000) % 2).steps[1] < 1e-100


def test_the_size_of_a_block_changes_no_p_value(monkeypatch):
    rng = np.random.default_rng(0)
    X, y, groups = rng.standard_normal((90, 12)), rng.standard_normal(90), np.arange(90) // 6
    together = links_of(X, y, groups=groups)
    monkeypatch.setattr(linking, "_BLOCK_CELLS", 1)
    np.testing.assert_array_equal(links_of(X, y, groups=groups), together)


@given(st.integers(8, 3000), st.integers(0, 99))
def test_a_value_is_placed_among_shadows_of_its_own_kind(n_shadows, seed):
    shadows, kinds = np.random.default_rng(seed).standard_normal((2, n_shadows)), np.repeat([0, 1], n_shadows)
    values = np.tile(np.linspace(-3, 40, 50), 2)
    p_values = among_shadows(values, np.repeat([0, 1], 50), shadows.ravel() + 50 * kinds, kinds)
    assert (np.diff(p_values[:50]) <= 0).all()
    assert p_values[49] < 0.001
    assert (p_values[50:] == 1).all()


def test_a_tall_table_gets_fewer_trees_unless_they_are_named_or_a_run_has_begun(tmp_path):
    X, y = shifted(np.random.default_rng(0), 20_000, 1, [1])[:2]
    assert Boruta(max_iter=1).fit(X, y).n_estimators_ == 250
    assert Boruta(max_iter=1, max_depth=2).fit(X, y).n_estimators_ == 500
    named = Boruta(3, 1, checkpoint=tmp_path / "run.npz", random_state=0).fit(X, y)
    resumed = named.set_params(n_estimators="auto", max_iter=2).fit(X, y)
    assert resumed.summary().equals(Boruta(3, 2, random_state=0).fit(X, y).summary())
