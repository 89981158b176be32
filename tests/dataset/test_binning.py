import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.dataset.binning import MISSING, bin_columns


@st.composite
def columns(draw):
    rng, n = (
        np.random.default_rng(draw(st.integers(0, 10**6))),
        draw(st.sampled_from([10, 255, 256, 300, 5000])),
    )
    values = rng.standard_normal((4, n))
    values[1] = rng.zipf(1.2, n)
    values[2] = rng.integers(draw(st.integers(1, 600)), size=n)
    values[3] *= rng.random(n) < draw(st.floats(0, 1))
    values[rng.random(values.shape) < draw(st.sampled_from([0, 0.1, 0.9]))] = np.nan
    return values


@given(columns())
def test_bins_keep_order_and_gaps(values):
    for column, bins in zip(values, bin_columns(values), strict=True):
        present = column == column
        np.testing.assert_array_equal(bins == MISSING, ~present)
        distinct, first, codes = np.unique(column[present], return_index=True, return_inverse=True)
        of_value = bins[present][first].astype(int)
        np.testing.assert_array_equal(of_value[codes], bins[present])
        assert set(np.diff(of_value)) <= ({1} if len(distinct) <= 255 else {0, 1})
        np.testing.assert_array_equal(bin_columns(column[None])[0], bins)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_heavy_value_stands_alone_and_the_rest_spread(sign):
    values = np.zeros(200_000)
    values[:600] = sign * np.random.default_rng(0).standard_normal(600)
    bins = bin_columns(values[None])[0]
    assert bins[-1] not in bins[:600]
    assert np.bincount(bins[:600]).max() <= 4


def test_both_tails_are_resolved():
    sizes = np.bincount(bin_columns(np.arange(100_000.0)[None])[0])
    assert sizes[:8].tolist() == sizes[:-9:-1].tolist() == [1, 1, 2, 4, 8, 16, 32, 64]
    assert sizes.max() < 100_000 / 220


def test_frequent_levels_stay_apart_among_many():
    codes = np.concatenate([np.arange(5000), np.repeat(np.arange(0, 5000, 100), 200)])
    bins = bin_columns(codes[None])[0]
    assert all(len(set(codes[bins == bins[level]])) == 1 for level in range(0, 5000, 100))


@pytest.mark.gpu
@given(columns(), st.sampled_from([np.float64, np.float32, np.int64, bool]))
def test_the_device_bins_alike(values, dtype):
    import cupy

    values = (values if np.dtype(dtype).kind == "f" else np.nan_to_num(values)).astype(dtype)
    np.testing.assert_array_equal(bin_columns(cupy.asarray(values)).get(), bin_columns(values))
