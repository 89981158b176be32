"""A shadow keeps how a column's rows depend on each other, and nothing else."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from gpuboruta import Boruta
from gpuboruta.dataset.dependence import PANEL, grouped, independent, ordered_in_time, panel
from gpuboruta.forest.shadows import lay_out


def shadows_of(values, count, dependence, key=0):
    out = np.empty((count, len(values)), values.dtype)
    lay_out(values[None], out, np.zeros(count, int), np.ones(count, bool), key, dependence)
    return out


@given(st.integers(1, 5000), st.integers(0, 2**64 - 1))
def test_a_shadow_is_a_permutation(n, key):
    np.testing.assert_array_equal(
        np.sort(shadows_of(np.arange(n), 1, independent(n, np), key)[0]), np.arange(n)
    )


@pytest.mark.parametrize("n", [10, 62, 203, 1025])
def test_shadows_of_sorted_rows_are_as_uncorrelated_as_random_ones(n):
    shadows = shadows_of(np.arange(n), 8000, independent(n, np))
    standard = (np.arange(n) - (n - 1) / 2) / np.arange(n).std()
    assert (standard[shadows] @ standard / n).std() * (n - 1) ** 0.5 == pytest.approx(1, abs=0.04)
    assert chisquare(np.bincount((shadows[:, 1] - shadows[:, 0]) % n)[1:]).pvalue > 1e-4


def test_shadows_keep_groups_and_time():
    groups = np.random.default_rng(0).integers(9, size=100)
    for shadow in shadows_of(groups, 5, grouped(groups)):
        assert len(set(zip(groups, shadow, strict=True))) == len(set(shadow)) == 9
    for shadow in shadows_of(np.arange(100), 5, ordered_in_time(100, np)):
        assert abs(np.diff(shadow)).max() == 1
        assert abs(shadow - np.arange(100)).max() >= 10


def test_groups_of_one_size_lose_no_row():
    for shadow in shadows_of(np.arange(90), 5, grouped(np.arange(90) % 9)):
        np.testing.assert_array_equal(np.sort(shadow), np.arange(90))


@pytest.mark.parametrize("kind", [grouped, panel])
@pytest.mark.parametrize("sizes", [[2] * 6, [7] * 5, [1, 2, 3, 5, 12]])
def test_a_row_takes_every_place_of_a_group_equally_often(kind, sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for donors in shadows_of(np.arange(len(groups)), 4000, kind(groups)).T:
        counts = np.bincount(donors, minlength=len(groups))
        assert chisquare(counts, 4000 / len(sizes) / np.array(sizes)[groups]).pvalue > 1e-4


def test_a_panel_s_shadow_follows_one_group_step_by_step():
    groups = np.random.default_rng(0).choice(8, 300, p=np.arange(1, 9) / 36)
    dependence = panel(groups)
    for donors in shadows_of(np.arange(300), 20, dependence):
        assert len(set(zip(groups, groups[donors], strict=True))) == len(set(groups[donors])) == 8
        for group in range(8):
            steps = np.diff(dependence.places[donors[groups == group]].astype(int))
            assert abs(steps).max() == 1


def test_part_of_a_panel_is_a_panel():
    part = panel(np.arange(60) % 6).take(np.flatnonzero(np.arange(60) % 6 > 0)[5:])
    assert part.kind == PANEL
    np.testing.assert_array_equal(part.places, np.arange(45) // 5)


@pytest.mark.parametrize("seed", range(3))
def test_paired_rows_in_their_usual_order(seed):
    patient, tumour = np.repeat(np.arange(30), 2), np.tile([0, 1], 30)
    X = np.random.default_rng(seed).normal(size=(60, 300))
    X[:, :10] += 3 * tumour[:, None]
    assert Boruta(random_state=seed).fit(X, tumour, groups=patient).support_[:10].all()


@pytest.mark.parametrize("seed", range(3))
def test_the_day_of_a_repeated_measure(seed):
    rng, subject, day = np.random.default_rng(seed), np.repeat(np.arange(18), 10), np.tile(np.arange(10), 18)
    X = np.column_stack([day, rng.normal(size=(180, 3))])
    y = 10 * day + 35 * rng.normal(size=18)[subject] + 30 * rng.normal(size=180)
    assert Boruta(random_state=seed).fit(X, y, groups=subject).support_[0]


@pytest.mark.gpu
@pytest.mark.parametrize("order", ["C", "F"])
def test_device_shadows_of_floats_are_the_host_s(order):
    import cupy

    values = np.random.default_rng(0).random(1000, np.float32)
    out = cupy.empty((3, 1000), np.float32, order)
    lay_out(cupy.asarray(values[None]), out, np.zeros(3, int), np.ones(3, bool), 7, independent(1000, cupy))
    np.testing.assert_array_equal(out.get(), shadows_of(values, 3, independent(1000, np), 7))
