"""Bands change which columns meet at a node, and neither whose importance is whose nor who is favoured."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.forest import base
from gpuboruta.forest.bands import BANDED_ROWS, SECTOR, Bands
from gpuboruta.forest.base import tag_sources
from gpuboruta.forest.cpu.forest import CpuForest
from tests.forest.cases import make_case
from tests.forest.test_trees import native


@given(st.integers(1, 3000), st.integers(1, 100), st.integers(0, 2**64 - 1))
def test_every_column_has_a_position_that_can_be_drawn(n_columns, draws, key):
    bands, keys = Bands.of_sectors(n_columns, draws), np.array([key], np.uint64)
    columns = np.arange(1, n_columns + 1)[None]
    spread = bands.spread(columns, keys)
    np.testing.assert_array_equal(bands.gather(spread[:, None], keys)[:, 0], columns)
    for band, own in enumerate(spread.reshape(bands.n_bands, -1)):
        size = len(range(band, n_columns, bands.n_bands))
        assert own[:size].all()
        assert size >= min(draws, n_columns)
    assert bands.n_bands == 1 or bands.band_width % SECTOR == 0


def test_only_a_tall_table_s_permutation_importance_has_bands():
    def n_bands(rows, **settings):
        return CpuForest(*make_case(rows, 1, **settings)[:2]).bands(200).n_bands

    assert n_bands(BANDED_ROWS) == 7
    assert n_bands(BANDED_ROWS - 1) == 1
    assert n_bands(BANDED_ROWS, importance="impurity") == n_bands(BANDED_ROWS, keep_looking=True) == 1


def test_no_column_is_favoured_within_a_round(monkeypatch):
    monkeypatch.setattr(base, "BANDED_ROWS", 0)
    y = np.arange(100) % 2
    forest = native(y[:, None].astype(float), y, 2).forest
    assert forest.bands(65).n_bands == 3
    totals = forest.moments(tag_sources(np.zeros((1, 65)), False), np.ones(1, np.uint64), range(60_000))[0, 0]
    np.testing.assert_allclose(totals / totals.mean(), 1, atol=0.15)


def test_a_tall_table_s_main_effect_and_pure_pair_are_found():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((BANDED_ROWS, 30))
    y = 0.3 * X[:, 3] + np.sign(X[:, 11] * X[:, 29]) + rng.standard_normal(len(X)) > 0
    sources = tag_sources(np.arange(60) % 30, np.arange(60) >= 30)
    forest = native(X, y, 2, n_estimators=30).forest
    for scores in forest.round_importances(np.tile(sources, (2, 1)), np.arange(2, dtype=np.uint64)):
        assert set(scores.argsort()[-3:]) == {3, 11, 29}
