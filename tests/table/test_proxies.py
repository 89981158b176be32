"""`cudf.pandas` proxies, in and out of every public entry.

The accelerator must be on before pandas is imported, so the first test runs the others in a new process.
"""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import gpuboruta
from gpuboruta.impute import blank_cells, pool
from gpuboruta.table import as_table, to_host
from gpuboruta.table.arrays import is_proxy


@pytest.mark.gpu
def test_under_the_accelerator(pytestconfig):
    pytest.importorskip("cudf")
    if pytestconfig.getoption("stand_in") and "GPUBORUTA_CUDF_WHEEL" not in os.environ:
        pytest.skip("needs cudf.pandas: set GPUBORUTA_CUDF_WHEEL to cuDF's unpacked wheel")
    plugin = "tests.stand_ins.accelerator" if pytestconfig.getoption("stand_in") else "cudf.pandas"
    command = [sys.executable, "-m", "pytest", "-q", "-p", plugin, f"{__file__}::TestProxies"]
    ran = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"CUDF_PANDAS_RMM_MODE": "cuda"}
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "skipped" not in ran.stdout


def frame_and_target():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {"dose": rng.normal(size=120), "site": rng.integers(2, size=120), "a": rng.integers(3, size=120)}
    )
    return X, (X["dose"] + 2 * X["site"] > 1).map({True: "ill", False: "well"})


TABLES = {
    "frame": lambda X: X.assign(site=X["site"].map({0: "north", 1: "south"})),
    "frame that cuDF cannot hold": lambda X: X.assign(a=pd.Series([1, "two", 3.5] * 40, dtype=object)),
    "values": lambda X: X.values,
    "Arrow": lambda X: pa.table({name: X[name].tolist() for name in X.columns}),
}
TARGETS = {
    "text": lambda y: y,
    "text values": lambda y: y.to_numpy(dtype=object),
    "flags": lambda y: (y == "ill").values,
    "index": lambda y: pd.Index(y),
    "list": lambda y: y.tolist(),
}
SELECTORS = {
    "Boruta": lambda **options: gpuboruta.Boruta(12, 10, **options),
    "Boruta, a model": lambda **options: gpuboruta.Boruta(
        estimator=RandomForestClassifier(8), max_iter=10, **options
    ),
    "Boruta, imputing": lambda **options: gpuboruta.Boruta(
        12, 10, imputer=gpuboruta.MultipleImputer(1), **options
    ),
    "BorutaPy": lambda **options: gpuboruta.BorutaPy(RandomForestClassifier(), 20, max_iter=10, **options),
    "MRMR": lambda **options: gpuboruta.MRMR(2, **options),
    "search": lambda **options: gpuboruta.SubsetSearch(max_size=2, **options),
    "search, a model": lambda **options: gpuboruta.SubsetSearch(
        estimator=DecisionTreeClassifier(max_depth=2), max_size=2, n_jobs=1, **options
    ),
}


@pytest.fixture(params=TABLES)
def X(request):
    return TABLES[request.param](frame_and_target()[0])


@pytest.fixture
def y():
    return frame_and_target()[1]


@pytest.mark.parametrize("engine", ["cpu", "auto"])
class TestProxies:
    __test__ = "cudf.pandas" in sys.modules

    def test_only_a_frame_that_cudf_holds_stays_on_the_device(self, X, request, engine):
        assert is_proxy(X) or isinstance(X, pa.Table)
        assert (as_table(X).xp.__name__ == "cupy") == (request.node.callspec.params["X"] == "frame")

    @pytest.mark.parametrize("name", SELECTORS)
    def test_selectors(self, name, X, y, engine):
        selector = SELECTORS[name](engine=engine, random_state=0)
        kept = selector.fit_transform(X, y)
        assert selector.get_support().tolist() == [True, True, False]
        assert (type(kept), kept.shape) == (type(X), (120, 2))
        assert pickle.loads(pickle.dumps(selector)).transform(X).shape == (120, 2)

    @pytest.mark.parametrize("name", TARGETS)
    def test_vectors(self, name, y, engine):
        X, as_vector = frame_and_target()[0], TARGETS[name]
        selector = SELECTORS["Boruta"](engine=engine, random_state=0)
        numbers = pd.Series(np.arange(120) % 40 + 1.0)
        expected = selector.fit(X, y, numbers, numbers).confirmed_
        assert selector.fit(X, as_vector(y), numbers.values, pd.Index(numbers)).confirmed_ == expected != []

    def test_functions(self, X, y, engine):
        names = as_table(X).names
        scores = gpuboruta.filter_scores(X, y, "mutual_info", engine=engine)
        assert is_proxy(scores)
        assert scores.idxmin() == names[2]
        picks, relevance, _ = gpuboruta.mrmr_classif(X, y, 2, return_scores=True, engine=engine)
        assert set(picks) == set(names[:2])
        assert set(gpuboruta.mrmr_regression(X, y == "ill", 2, lambda X, y: relevance, engine=engine)) == set(
            picks
        )

    @pytest.mark.parametrize("name", ["Boruta", "MRMR"])
    def test_stability_and_pictures(self, name, X, y, engine, tmp_path):
        selector = SELECTORS[name](engine=engine, random_state=0).fit(X, y)
        result = gpuboruta.stability(selector, X, y, 2, sample_fraction=0.9, n_shuffles=1)
        assert result["frequency"].tolist() == [1, 1, 0]
        assert "Stability index" in repr(result)
        assert is_proxy(selector.summary())
        for drawn in (result, selector):
            assert drawn.plot(ax=Figure().subplots()).patches
        if hasattr(selector, "report"):
            assert as_table(X).names[0] in selector.report(tmp_path / "r.html", X, y, result).read_text()

    def test_imputation(self, X, engine):
        gappy = blank_cells(X, 0.1, 0)
        assert gpuboruta.plot_missing(gappy, ax=Figure().subplots()).images
        imputer = gpuboruta.MultipleImputer(2, engine=engine, random_state=0)
        completed = [imputer.fit_transform(gappy), *imputer.imputations(gappy)]
        assert {type(table) for table in (gappy, *completed)} == {type(X)}
        assert np.isnan(to_host(as_table(gappy).numbers())).any()
        assert not any(np.isnan(to_host(as_table(table).numbers())).any() for table in completed)

    def test_pooling(self, engine):
        estimates = [pd.Series({"a": value}) for value in (1.0, 3.0)]
        assert pool(estimates, [pd.Series({"a": 1.0})] * 2)["estimate"].tolist() == [2]
