import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from benchmarks.datasets import load
from gpuboruta import Boruta
from gpuboruta.engines import cuml as engine
from gpuboruta.engines.cuml_bins import Codes
from gpuboruta.engines.rapids import Rapids, check_release

needs_cuml = pytest.mark.skipif(find_spec("cuml") is None, reason="needs cuml")


@pytest.mark.parametrize("inverted", [False, True])
def test_a_flag_in_one_row_of_a_thousand_is_confirmed(cuml_boruta, inverted):
    rng = np.random.default_rng(0)
    n_rows = 100_000 if cuml_boruta.name == "cuml" else 6000
    flag = rng.permutation(n_rows) < n_rows // 1000
    X = np.column_stack([flag ^ inverted, rng.normal(size=(n_rows, 3))])
    fitted = cuml_boruta("regression", robust_target=False, max_iter=10, n_estimators=8, max_depth=4)
    fitted.fit(X, 30 * flag + rng.normal(size=n_rows))
    assert fitted.confirmed_ == ["x0"]
    assert fitted.summary().loc["x0", "hit_rate"] == 1


def test_a_column_that_is_rare_at_both_ends_keeps_both(cuml_boruta):
    rng = np.random.default_rng(0)
    level = np.repeat([-1, 0, 1], [12, 3980, 8])
    X = np.column_stack([level, rng.normal(size=(4000, 3))])
    fitted = cuml_boruta(max_iter=10, max_depth=4).fit(X, level == -1)
    assert fitted.confirmed_ == ["x0"]


def test_many_classes_fit(cuml_boruta):
    rng = np.random.default_rng(0)
    y = np.arange(1500) % 150
    X = np.column_stack([y + rng.normal(size=1500), rng.normal(size=(1500, 2))])
    assert cuml_boruta(max_iter=9, n_estimators=4).fit(X, y).confirmed_ == ["x0"]


@pytest.mark.parametrize("n_classes", [11, 12, 47])
def test_fine_bins_of_several_classes_fit_shared_memory(cuml_boruta, n_classes):
    y = np.arange(1100) % n_classes
    X = np.column_stack([y, np.repeat([-1, 0, 1], [1, 1098, 1])])
    assert cuml_boruta(max_iter=9, n_estimators=2, max_features=None).fit(X, y).confirmed_ == ["x0"]


def test_no_number_of_classes_outgrows_shared_memory():
    codes = Codes.from_bins(np.repeat(np.arange(3, dtype=np.uint8), [1, 20_000, 1])[None])
    assert all(4 * codes.bin_count(n, guided=False) * (n + 1) + 20 <= 47 * 1024 for n in range(2, 5888))
    with pytest.raises(ValueError, match="at most 5,887 classes"):
        codes.bin_count(5888, guided=False)


def test_the_smallest_table_fits_with_no_depth_limit(cuml_boruta):
    X = np.random.default_rng(0).normal(size=(10, 2))
    fitted = cuml_boruta(max_iter=2, max_depth=None, max_samples=1).fit(X, X[:, 0] > 0)
    assert np.isfinite(fitted.history_.importances).all()


def test_weights_are_honoured_or_refused(cuml_boruta, table):
    X, y = table
    faint = np.arange(300) % 2 == 1
    fit = {"X": X, "y": np.where(faint, 2 * X[:, 2], y), "sample_weight": np.where(faint, 1e-4, 1)}
    if engine.Rapids().takes_weights:
        assert cuml_boruta("regression").fit(**fit).confirmed_ == ["x0", "x1"]
        return
    with pytest.raises(ValueError, match="takes no sample_weight"):
        cuml_boruta("regression").fit(**fit)
    with pytest.raises(ValueError, match="balance_classes=True"):
        cuml_boruta(balance_classes=True).fit(X, y > 0)


def test_merged_rows_are_noted_where_they_cannot_be_weighted(stand_in, table):
    stand_in(recent=False)
    X, y = (np.concatenate([part, part[:100]]) for part in table)
    fitted = Boruta(2, 1, engine="cuml").fit(X, y)
    assert "counts once" in " ".join(fitted.notes_)


@pytest.mark.parametrize("importance", ["permutation", "shap"])
def test_other_importances_are_refused(stand_in, table, importance):
    stand_in(recent=True)
    with pytest.raises(ValueError, match="must be one of 'auto', 'impurity', not"):
        Boruta(engine="cuml", importance=importance).fit(*table)


def test_a_release_without_importances_is_refused():
    for version in ("25.12.00", "26.02.000", "26.10.00a12"):
        check_release(version)
    with pytest.raises(RuntimeError, match=r"cuML 25\.10\.00 gives no feature importances"):
        check_release("25.10.00")


@pytest.mark.skipif(find_spec("cuml") is not None, reason="cuML is installed")
def test_missing_cuml_says_what_to_install():
    with pytest.raises(ImportError, match="pip install cuml-cu12"):
        Rapids()


@given(arrays(np.uint8, (3, 40)))
def test_codes_keep_ties_and_guides_span_them(bins):
    codes = Codes.from_bins(bins)
    guides = np.empty((3, 300), np.float32)
    codes.guide_rows(np.arange(3), guides)
    for before, after, guide in zip(bins, codes.values, guides, strict=True):
        present = before != 255
        steps = np.diff(after[present][np.argsort(before[present])].astype(int))
        assert (steps >= 0).all() or (steps <= 0).all()
        assert len(set(before)) == len(set(after))
        assert (after == after.max()).sum() <= (after == after.min()).sum()
        assert set(guide) == set(range(int(after.min()), int(after.max()) + 1))


@pytest.mark.gpu
@needs_cuml
def test_madelon(data_dir):
    X, y = load("madelon")
    relevant = set(json.loads((data_dir / "madelon_relevant.json").read_text())["names_one_based"])
    confirmed = set(Boruta(200, 40, engine="cuml", max_depth=7, random_state=0).fit(X, y).confirmed_)
    assert len(confirmed & relevant) >= 19
    assert len(confirmed - relevant) <= 2


@pytest.mark.gpu
@needs_cuml
def test_allocators_are_left_as_found():
    script = """
import cupy, numpy, rmm
from gpuboruta import Boruta
X = numpy.random.default_rng(0).normal(size=(200, 3))
cupy.zeros(1)
for resource in (rmm.mr.CudaMemoryResource(), rmm.mr.CudaAsyncMemoryResource()):
    rmm.mr.set_current_device_resource(resource)
    allocator = cupy.cuda.get_allocator()
    Boruta(4, 2, engine="cuml").fit(X, X[:, 0] > 0)
    assert cupy.cuda.get_allocator() == allocator
    assert rmm.mr.get_current_device_resource() is resource
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
