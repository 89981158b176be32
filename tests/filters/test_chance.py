"""`chance_`, on both selectors that have it."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from benchmarks.picks import NOISE, normal
from gpuboruta import MRMR, SubsetSearch

SELECTORS = [
    MRMR(2),
    SubsetSearch(random_state=0),
    SubsetSearch(estimator=Ridge(), max_size=1, cv=2, n_jobs=1),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", NOISE)
def test_noise_seldom_beats_chance(kind):
    cases = (NOISE[kind](np.random.default_rng(seed)) for seed in range(40))
    chances = np.array([MRMR(3, n_jobs=1).fit(X, y, **more).chance_ for X, y, more in cases])
    assert (chances <= 0.05).sum() <= 5


@pytest.mark.parametrize("selector", SELECTORS)
def test_a_note_says_when_the_picks_do_not_beat_chance(selector):
    rng = np.random.default_rng(0)
    X, noise = normal(rng, 200, 8), rng.normal(size=200)
    assert selector.fit(X, noise).chance_ > 0.05
    assert "do not beat chance" in selector.notes_[-1]
    assert selector.fit(X, X["x3"] + noise).chance_ < 1e-4
    assert selector.notes_ == []


@pytest.mark.filterwarnings("ignore:MRMR picked 0")
@pytest.mark.parametrize("selector", SELECTORS)
def test_constant_columns_do_not_beat_chance(selector):
    assert selector.fit(np.ones((50, 1)), np.sqrt(np.arange(50))).chance_ > 0.5


def test_the_chance_allows_for_the_number_of_columns():
    rng = np.random.default_rng(0)
    X = normal(rng, 400, 1)
    y = 0.2 * X["x0"] + rng.normal(size=400)
    alone = MRMR(1).fit(X, y).chance_
    assert MRMR(1).fit(np.c_[X, np.zeros((400, 9))], y).chance_ == pytest.approx(10 * alone, rel=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_curves_pairs_and_levels_beat_chance(seed, engine):
    rng = np.random.default_rng(seed)
    X = normal(rng, 400 + 30 * seed, 4).assign(town=lambda X: rng.choice(list("abcdefghijkl"), len(X)))
    for signal in (2 * abs(X["x0"]), np.sign(X["x0"] * X["x1"]), 2 * X["town"].isin(list("aegl"))):
        search = SubsetSearch("exhaustive", max_size=2, engine=engine, random_state=0)
        assert search.fit(X, signal + rng.normal(size=len(X)) / 2).chance_ < 0.001


def test_a_function_has_no_known_chance():
    search = SubsetSearch(evaluator=len).fit(np.ones((3, 2)))
    assert np.isnan(search.chance_)
    assert search.notes_ == []
