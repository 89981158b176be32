import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from gpuboruta import BorutaPy
from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.base import Round
from gpuboruta.engines.fine import COPIES, FineEngine
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=1500), rng.integers(400, size=1500), rng.integers(5, size=1500)])
    return np.where(rng.random(X.shape) < 0.02, np.nan, X), rng.normal(size=1500)


def test_copies_keep_order_and_gaps_and_together_tell_more_values_apart(columns):
    X, y = columns
    table = as_table(X)
    engine = FineEngine(prepare(table, read_target(y, table)), ForestSettings(max_features=None))
    bins = np.empty((COPIES, 6, len(X)), np.uint8)
    _, positions = engine.fill(bins, Round(0, 1, np.arange(3), np.arange(3)))
    for column, (values, fewest) in enumerate(zip(X.T, (1300, 330, 6), strict=True)):
        copies, shadow = bins[:, positions[column]], bins[:, positions[3 + column]]
        assert ((copies == 255) == np.isnan(values)).all()
        assert (np.diff(copies[:, np.argsort(values)].astype(int)) >= 0).all()
        assert np.unique(copies, axis=1).shape[1] >= fewest
        np.testing.assert_array_equal(np.unique(shadow, axis=1), np.unique(copies, axis=1))
        assert not np.array_equal(shadow, copies)


@pytest.mark.gpu
def test_the_gpu_gives_the_cpus_importances(columns):
    on_gpu, on_cpu = (
        BorutaPy(RandomForestRegressor(max_depth=6), 20, max_iter=10, random_state=0, engine=engine).fit(
            *columns
        )
        for engine in ("cuda", "cpu")
    )
    np.testing.assert_array_equal(on_gpu.importance_history_, on_cpu.importance_history_)
