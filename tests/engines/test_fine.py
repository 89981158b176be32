import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from gpuboruta import BorutaPy
from gpuboruta.engines.base import Round
from gpuboruta.engines.fine import FineEngine
from gpuboruta.forest.dataset import prepare
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=1500), rng.integers(400, size=1500), rng.integers(5, size=1500)])
    return np.where(rng.random(X.shape) < 0.02, np.nan, X), rng.normal(size=1500)


def test_copies_keep_order_and_gaps_and_together_tell_most_values_apart(columns):
    X, y = columns
    table = as_table(X)
    engine = FineEngine(prepare(table, read_target(y, table)), ForestSettings(max_features=None))
    bins, _, owners = engine.table(Round(0, 1, np.arange(3), np.arange(3)))
    assert list(np.bincount(owners)) == [6, 2, 1] * 2
    for column, values in enumerate(X.T):
        copies, present = bins[owners == column], ~np.isnan(values)
        assert ((copies == 255) == ~present).all()
        assert (np.diff(copies[:, np.argsort(values)].astype(int)) >= 0).all()
        together, shadow = np.unique(copies, axis=1), np.unique(bins[owners == 3 + column], axis=1)
        assert together.shape[1] > 0.9 * len(np.unique(values[present]))
        assert shadow.shape == together.shape


@pytest.mark.gpu
def test_the_gpu_gives_the_cpus_importances(columns):
    on_gpu, on_cpu = (
        BorutaPy(RandomForestRegressor(max_depth=6), 20, max_iter=10, random_state=0, engine=engine).fit(
            *columns
        )
        for engine in ("cuda", "cpu")
    )
    np.testing.assert_array_equal(on_gpu.importance_history_, on_cpu.importance_history_)
