"""Every engine behind one fixture. The stand-in checks our own logic, and says nothing about real cuML."""

from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gpuboruta import Boruta
from gpuboruta.core.device import Device
from gpuboruta.engines.request import EngineRequest


class StandInForest:
    """scikit-learn's trees behind cuML's arguments, with its binning and its tie to the last column."""

    def __init__(self, tree, samples_edges, *, n_bins, max_batch_size, n_streams, random_state, **settings):
        assert all(type(value) in (int, float) for value in (n_bins, random_state, *settings.values()))
        assert 0 <= random_state < 2**32
        self.tree, self.samples_edges, self.n_bins, self.settings = tree, samples_edges, n_bins, settings
        self.rng = np.random.default_rng(random_state)

    def fit(self, X, y, sample_weight=None):
        assert X.dtype == np.float32
        assert X.flags.f_contiguous
        assert np.isfinite(X).all()
        assert self.n_bins <= min(len(X), 1024)
        assert sample_weight is None or self.samples_edges
        if not self.samples_edges and y.dtype.kind == "i":  # Builder::computeSplitSmemSize, before 26.08
            assert 4 * self.n_bins * (len(np.unique(y)) + 1) + 20 <= 48 * 1024
        settings, binned = dict(self.settings), self._binned(X)
        n_trees, n_draws = settings.pop("n_estimators"), round(settings.pop("max_samples") * len(X))
        chances = None if sample_weight is None else sample_weight / sample_weight.sum()
        importances = np.zeros(X.shape[1])
        for rows in self.rng.choice(len(X), (n_trees, n_draws), p=chances):
            tree = self.tree(random_state=int(self.rng.integers(2**31)), **settings)
            importances += tree.fit(binned[rows], y[rows]).feature_importances_
        last_copy = {column.tobytes(): position for position, column in enumerate(binned.T)}
        winners = [last_copy[column.tobytes()] for column in binned.T]
        self.feature_importances_ = np.bincount(winners, importances / n_trees, len(winners))
        return self

    def _binned(self, X):
        size = 4 * self.n_bins
        sample = np.sort(
            X[self.rng.integers(len(X), size=size)] if self.samples_edges and len(X) > size else X, 0
        )
        quantiles = sample[np.rint(np.arange(1, self.n_bins + 1) * len(sample) / self.n_bins).astype(int) - 1]
        edges = map(np.unique, quantiles.T)
        return np.column_stack([np.searchsorted(e[:-1], x) for e, x in zip(edges, X.T, strict=True)])


class StandInRapids:
    name = "the stand-in"
    fitting = nullcontext

    def __init__(self, recent):
        self.takes_weights = recent
        self.classifier = partial(StandInForest, DecisionTreeClassifier, recent)
        self.regressor = partial(StandInForest, DecisionTreeRegressor, recent)

    def enter_thread(self):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    """Call it to run engine="cuml" on the host, as on 26.10 if recent and else as on 26.02."""

    def install(recent):
        monkeypatch.setattr("gpuboruta.engines.cuml.Rapids", partial(StandInRapids, recent))
        monkeypatch.setattr(EngineRequest, "device", lambda self: Device("cpu", "a stand-in for cuML"))

    return install


def _real(module):
    # Not imported here, so that tests see what our own import does to the allocators.
    from importlib.util import find_spec

    if find_spec(module) is None:
        pytest.skip(f"needs {module}")


_CUML = ["cuml-stand-in-26.02", "cuml-stand-in-26.10", pytest.param("cuml", marks=pytest.mark.gpu)]
_OTHERS = [
    "cpu",
    "scikit-learn",
    pytest.param("cuda", marks=pytest.mark.gpu),
    pytest.param("cuml-estimator", marks=pytest.mark.gpu),
]


def _builder(name, stand_in):
    if "stand-in" in name:
        stand_in(name.endswith("26.10"))
    elif name.startswith("cuml"):
        _real("cuml")

    def build(task="classification", **parameters):
        trees = 100 if name in ("cpu", "cuda") else 12
        chosen = {"engine": name.partition("-")[0], "n_estimators": trees, "max_depth": 6, "n_jobs": 2}
        if name in ("scikit-learn", "cuml-estimator"):
            forests = RandomForestClassifier, RandomForestRegressor
            if name == "cuml-estimator":
                import cuml

                forests = cuml.RandomForestClassifier, cuml.RandomForestRegressor
            forest = forests[task == "regression"](n_estimators=trees, max_depth=6, max_features="sqrt")
            chosen = {"estimator": forest}
        return Boruta(**{"task": task, "max_iter": 14, "random_state": 0, **chosen, **parameters})

    build.name = name
    return build


@pytest.fixture(params=_OTHERS + _CUML)
def any_boruta(request, stand_in):
    """Builds a small seeded Boruta on each engine in turn."""
    return _builder(request.param, stand_in)


@pytest.fixture(params=_CUML)
def cuml_boruta(request, stand_in):
    return _builder(request.param, stand_in)


@pytest.fixture
def table():
    """Two columns and their sum as a target, with four columns of noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    return X, X[:, 0] + X[:, 1] + 0.2 * rng.normal(size=300)
