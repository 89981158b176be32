import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from gpuboruta import Boruta
from gpuboruta.core import device
from gpuboruta.core.device import GpuProbe


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.standard_normal((150, 5)), columns=["weak", "shadow_x", "noise", "more noise", "ünï"]
    )
    return X, 2 * X.shadow_x + X.weak + 0.3 * rng.standard_normal(150) > 0


def quick(**parameters):
    return Boruta(**{"n_estimators": 100, "engine": "cpu", "random_state": 0, **parameters})


_BOOTSTRAP = "a repeated row and a weighted one meet different bootstrap draws"


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [quick(n_estimators=30, max_iter=12)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": _BOOTSTRAP,
        "check_sample_weight_equivalence_on_sparse_data": _BOOTSTRAP,
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_scikit_learn_column_names(check):
    getattr(estimator_checks, check)("Boruta", quick(n_estimators=30, max_iter=12))


def test_result(table, engine):
    X, y = table
    before = X.copy()
    selector = quick(engine=engine).fit(X, y)
    assert selector.confirmed_ == selector.selected_ == ["weak", "shadow_x"]
    assert sorted(selector.confirmed_ + selector.tentative_ + selector.rejected_) == sorted(X)
    assert selector.ranking_[:2].tolist() == [2, 1]
    assert (selector.engine_, selector.task_) == (engine, "classification")
    assert selector.summary().loc["shadow_x", ["hit_rate", "decision"]].tolist() == [1, "confirmed"]
    frame = selector.history_.to_frame(selector.columns_)
    assert len(frame) == selector.n_iter_
    assert (frame.shadow["min"] < frame.shadow["mean"]).all()
    assert (frame.shadow["mean"] < frame.shadow["max"]).all()
    assert f"after {selector.n_iter_} rounds: {selector.stop_reason_}" in repr(selector)
    pd.testing.assert_frame_equal(selector.transform(X), X[["weak", "shadow_x"]])
    pd.testing.assert_frame_equal(X, before)


def test_rough_fix_and_keep_tentative(table):
    selector = quick(max_iter=4).fit(*table)
    fixed = selector.rough_fix()
    assert (len(selector.tentative_), selector.selected_) == (5, [])
    assert (fixed.tentative_, fixed.selected_) == ([], ["weak", "shadow_x"])
    assert "max_iter" in selector.stop_reason_
    assert selector.set_params(keep_tentative=True).transform(table[0]).shape[1] == 5


def test_one_all_and_no_columns(table, engine):
    X, y = table
    assert quick(engine=engine).fit(X[["shadow_x"]], y).confirmed_ == ["shadow_x"]
    assert quick(engine=engine).fit(X.iloc[:, :2], y).support_.all()
    nothing = quick(engine=engine).fit(X * 0, y)
    assert (nothing.n_iter_, nothing.transform(X).shape, len(nothing.summary())) == (0, (150, 0), 5)


def test_seed_repeats_an_unseeded_run(table):
    first = quick(random_state=None).fit(*table)
    again = quick(random_state=first.seed_, n_jobs=1).fit(*table).fit(*table)
    pd.testing.assert_frame_equal(again.summary(), first.summary())
    assert quick(random_state=None, max_iter=1).fit(*table).seed_ != first.seed_


@pytest.mark.gpu
@pytest.mark.parametrize("rows", [150, 30_000])
def test_both_engines_agree_and_a_gpu_pickle_needs_no_gpu(table, rows, tmp_path):
    X, y = (part.sample(rows, replace=True, random_state=0).reset_index(drop=True) for part in table)
    X = X + np.random.default_rng(0).standard_normal(X.shape)
    on_gpu, on_cpu = (quick(engine=name, max_iter=20).fit(X, y) for name in ("cuda", "cpu"))
    np.testing.assert_array_equal(on_gpu.history_.importances, on_cpu.history_.importances)
    load = "import pickle, sys; sys.modules['cupy'] = None; print(pickle.load(sys.stdin.buffer).confirmed_)"
    printed = subprocess.run(
        [sys.executable, "-c", load], input=pickle.dumps(on_gpu), capture_output=True, check=True
    )
    assert printed.stdout.decode().strip() == str(on_gpu.confirmed_)


@pytest.mark.gpu
@pytest.mark.card
def test_device_input_stays_there_and_nothing_leaks(table):
    import cupy

    X, y = cupy.asarray(table[0].to_numpy()), cupy.asarray(table[1].to_numpy())
    selector = quick(engine="cuda").fit(X, y)
    used = cupy.get_default_memory_pool().used_bytes()
    for _ in range(3):
        selector.fit(X, y)
    assert cupy.get_default_memory_pool().used_bytes() == used
    assert isinstance(selector.transform(X), cupy.ndarray)
    assert selector.confirmed_ == quick().fit(X, y).confirmed_ == ["x0", "x1"]


@pytest.mark.gpu
@pytest.mark.card
def test_a_small_memory_cap_changes_nothing():
    import cupy

    X = np.random.default_rng(0).standard_normal((50_000, 20))
    fit = quick(engine="cuda", max_iter=2).fit
    expected, pool = fit(X, X[:, 0]).history_.importances, cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + 40 * 2**20)
    try:
        np.testing.assert_array_equal(fit(X, X[:, 0]).history_.importances, expected)
    finally:
        pool.set_limit(0)


def test_pipeline_and_grid_search(table):
    pipeline = make_pipeline(quick(max_iter=12), LogisticRegression()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"boruta__alpha": [0.01, 0.05]}, cv=2, error_score="raise").fit(*table)
    assert search.best_score_ > 0.85
    assert search.best_estimator_[-1].feature_names_in_.tolist() == ["weak", "shadow_x"]
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[0]).summary()


def test_fits_from_threads_and_processes(table, engine):
    def fit(seed):
        return quick(engine=engine, random_state=seed, max_iter=12).fit(*table).history_.importances[:7]

    expected = [fit(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(fit, range(4))), expected)
    np.testing.assert_array_equal(joblib.Parallel(2)(map(joblib.delayed(fit), range(4))), expected)


@pytest.mark.parametrize(
    "parameter",
    [
        {"n_estimators": 0},
        {"max_iter": 2.5},
        {"alpha": 1},
        {"engine": "gpu"},
        {"importance": "shap"},
        {"shadows": None},
        {"task": "ranking"},
        {"max_depth": -1},
        {"max_features": 1.5},
        {"max_samples": True},
        {"n_jobs": 0},
        {"random_state": -1},
        {"balance_classes": "yes"},
    ],
    ids=str,
)
def test_bad_parameters_are_named(table, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        quick(**parameter).fit(*table)


def test_a_table_that_cannot_fit_is_refused_with_the_amount(table, monkeypatch):
    monkeypatch.setattr(device, "free_memory", lambda xp: 10**6)
    with pytest.raises(MemoryError, match=r"needs 2\.1 MB of memory, but 1\.0 MB is free.*fewer columns"):
        quick().fit(np.broadcast_to(0.0, (1000, 1000)), np.arange(1000) % 2)


def test_a_container_s_memory_limit_counts(table, monkeypatch, tmp_path):
    monkeypatch.setattr(device, "_CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    limit.write_text("max\n")
    assert quick(max_iter=1).fit(*table).n_iter_ == 1
    limit.write_text("1000000\n")
    with pytest.raises(MemoryError, match="is free"):
        quick().fit(*table)


def test_engine_choice_without_cupy(table, monkeypatch):
    monkeypatch.setattr(device, "_driver_cuda_version", lambda: 12)
    monkeypatch.setattr(device, "find_spec", lambda name: None)
    monkeypatch.setattr(device, "probe_gpu", device.probe_gpu.__wrapped__)
    with pytest.warns(UserWarning, match=r"pip install .cupy-cuda12x"):
        assert quick(engine="auto", max_iter=1).fit(*table).engine_ == "cpu"
    with pytest.raises(RuntimeError, match=r"pip install .cupy-cuda12x"):
        quick(engine="cuda").fit(*table)


def test_auto_without_a_gpu_says_so_quietly(table, monkeypatch):
    monkeypatch.setattr(device, "probe_gpu", lambda: GpuProbe(False, False, "no NVIDIA GPU was found"))
    with warnings.catch_warnings(action="error"):
        assert "Engine: cpu (no NVIDIA GPU" in repr(quick(engine="auto", max_iter=1).fit(*table))


def test_progress_bar(table, capsys):
    quick().fit(*table)
    assert capsys.readouterr() == ("", "")
    quick(verbose=True).fit(*table)
    assert "2 confirmed" in capsys.readouterr().err


def test_import_loads_nothing_heavy():
    code = "import sys, gpuboruta; print({'cupy', 'cuml', 'cudf', 'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
