"""The kernels and their Numba twin give the same integers, on the host shim and on a real GPU."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuboruta.forest.base import TEST, TRAIN, UNUSED
from gpuboruta.forest.cpu.forest import CpuForest
from gpuboruta.forest.cuda.forest import CudaForest
from gpuboruta.forest.cuda.runtime import Runtime
from tests.forest.cases import CASES, make_case
from tests.forest.host_runtime import HostRuntime
from tests.forest.twins import NARROW, assert_twins, needs_compiler


@pytest.fixture(
    scope="session",
    params=[pytest.param("host", marks=needs_compiler), pytest.param("gpu", marks=pytest.mark.gpu)],
)
def kernels(request):
    """Builds a CudaForest from host data."""
    on_host = request.param == "host"
    runtime = HostRuntime() if on_host else Runtime()

    def build(data, forest_settings, shape=NARROW if on_host else None):
        return CudaForest(data if on_host else data.to(runtime.xp), forest_settings, runtime, shape)

    return build


@pytest.mark.parametrize("name", CASES)
def test_same_moments(kernels, name):
    assert assert_twins(kernels, **CASES[name]).any() or "none drawn" in name


@needs_compiler
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("architecture", "threads_per_multiprocessor"), [(60, 2048), (75, 1024), (90, 2048)])
def test_same_moments_at_a_cards_own_launch_shape(architecture, threads_per_multiprocessor, name):
    runtime = HostRuntime(architecture, threads_per_multiprocessor)
    moments = assert_twins(lambda *arguments: CudaForest(*arguments, runtime), **CASES[name])
    assert moments.any() or "none drawn" in name


@pytest.mark.parametrize(("architecture", "most_threads"), [(60, 448), (75, 448), (80, 512), (120, 512)])
def test_the_card_decides_the_launch_bounds(architecture, most_threads):
    assert CudaForest(*make_case()[:2], HostRuntime(architecture)).shape.most_threads == most_threads


@settings(max_examples=15)
@given(
    rows=st.sampled_from([10, 31, 32, 33, 48, 49, 76, 129, 257]),
    columns=st.integers(1, 20),
    classes=st.sampled_from([0, 2, 3]),
    seed=st.integers(0, 1000),
    missing=st.booleans(),
    weighted=st.booleans(),
    importance=st.sampled_from(["permutation", "impurity"]),
)
def test_same_moments_on_any_table(kernels, **case):
    assert_twins(kernels, trees=range(5, 7), **case)


@pytest.mark.parametrize(
    "shape",
    [replace(NARROW, by_row=False, planes=3, node_threads=32), replace(NARROW, small_rows=8)],
    ids=["by column", "deep queue"],
)
def test_launch_shape_changes_nothing(kernels, shape):
    assert_twins(lambda *arguments: kernels(*arguments, shape), rows=300, classes=0, missing=True)


@pytest.mark.parametrize("name", ["two classes", "missing, weighted classes", "groups", "in time", "bands"])
def test_scarce_memory_copies_no_real_column_and_changes_nothing(kernels, name):
    def starved(*arguments):
        forest = kernels(*arguments)
        forest.budget, forest._whole_tables = 1, None
        return forest

    assert assert_twins(starved, **CASES[name]).any()


def test_memory_running_out_shrinks_the_batch(kernels):
    def squeezed(*arguments):
        forest = kernels(*arguments)
        attempt = forest._moments

        def scarce(*work):
            if forest.budget > 30_000:
                raise MemoryError
            return attempt(*work)

        forest._moments = scarce
        return forest

    assert_twins(squeezed)


@pytest.mark.parametrize(
    "name", ["votes", "regression", "many classes, shallow", "missing, weighted classes"]
)
def test_same_held_out_losses(kernels, name):
    data, forest_settings, _, _ = make_case(**CASES[name])
    subsets, roles = (
        np.array([[0, 1], [4, 2], [5, 3]]),
        np.random.default_rng(0).integers(3, size=(2, data.n_rows)),
    )
    expected = CpuForest(data, forest_settings).held_out_losses(subsets, roles)
    assert expected.all()
    np.testing.assert_array_equal(kernels(data, forest_settings).held_out_losses(subsets, roles), expected)


def test_same_held_out_loss_where_it_rounds_below_zero(kernels):
    data, forest_settings, _, _ = make_case(rows=12, columns=1, classes=3)
    weights = np.where(data.y == 0, 2**25, 1).astype(np.uint32)
    one_leaf = replace(data, bins=np.zeros_like(data.bins), weights=weights)
    subsets, roles = np.array([[0]]), np.where(data.y == 0, TEST, UNUSED)[None]
    roles[0, np.unique(data.y, return_index=True)[1]] = TRAIN
    expected = CpuForest(one_leaf, forest_settings).held_out_losses(subsets, roles)
    assert expected < 0
    assert kernels(one_leaf, forest_settings).held_out_losses(subsets, roles) == expected


@pytest.mark.parametrize("n_jobs", [2, 5])
def test_threads_change_nothing(n_jobs):
    data, forest_settings, sources, keys = make_case(n_jobs=1)
    alone = CpuForest(data, forest_settings).moments(sources, keys, range(40))
    shared = CpuForest(data, replace(forest_settings, n_jobs=n_jobs))
    np.testing.assert_array_equal(
        shared.moments(sources, keys, range(25)) + shared.moments(sources, keys, range(25, 40)), alone
    )


def test_same_moments_where_the_twin_keeps_two_layouts(kernels):
    assert_twins(kernels, trees=range(1), rows=20_000, columns=30, min_samples_split=500)


@pytest.mark.gpu
@pytest.mark.card
@pytest.mark.parametrize("classes", [0, 2, 7, 1000])
@pytest.mark.parametrize(
    "extras", [{}, {"missing": True, "weighted": True}], ids=["plain", "missing, weighted"]
)
def test_same_moments_on_a_large_table(classes, extras):
    import cupy

    case = {"rows": 120_000, "columns": 30, "classes": classes, **extras}
    data, forest_settings, sources, keys = make_case(**case)
    on_device = CudaForest(make_case(xp=cupy, **case)[0], forest_settings).moments(sources, keys, range(8))
    np.testing.assert_array_equal(
        on_device, CpuForest(data, forest_settings).moments(sources, keys, range(8))
    )
