import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from gpuboruta import plot_missing


def drawn(X, **options):
    """The map's shares, and its (name, share) labels."""
    ax = plot_missing(X, Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    names, shares = (
        [label.get_text() for label in side.get_yticklabels()] for side in (ax, ax.child_axes[0])
    )
    return ax.images[0].get_array().filled(0), list(zip(names, shares, strict=True))


@pytest.mark.parametrize(
    "container", [pd.DataFrame, lambda data: pytest.importorskip("polars").DataFrame(data)]
)
def test_a_small_table_shows_each_cell_with_the_emptiest_column_on_top(container):
    X = container({"full": [1, 2, 3, 4], r"$\oops$": ["a", None, "b", "c"], "half": [None, 1.0, 2.0, None]})
    cells, labels = drawn(X)
    np.testing.assert_array_equal(cells, [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]])
    assert labels == [("half", "50.0%"), (r"$\oops$", "25.0%"), ("full", "0%")]


def test_a_million_rows_become_bands_in_which_one_gap_shows():
    X = np.zeros((1_000_000, 2), dtype=np.float32)
    X[:250_000, 0] = X[-1, 1] = np.nan
    bands, labels = drawn(X)
    np.testing.assert_array_equal(bands[0], np.arange(400) < 100)
    assert np.flatnonzero(bands[1]).tolist() == [399]
    assert labels == [("x0", "25.0%"), ("x1", "<0.1%")]


def test_columns_past_the_limit_share_a_strip():
    X = np.zeros((10, 1002))
    X[:, 500] = X[:5, 7] = X[0] = np.nan
    assert drawn(X, max_columns=2)[1] == [("x500", "100%"), ("x7", "50.0%"), ("1,000 more", "10.0%")]


def test_no_rows_is_an_error():
    with pytest.raises(ValueError, match="no rows"):
        plot_missing(np.zeros((0, 2)))


@pytest.mark.gpu
def test_a_device_array_gives_the_same_map():
    import cupy

    X = np.where(np.random.default_rng(0).random((1000, 3)) < 0.1, np.nan, 1)
    np.testing.assert_array_equal(drawn(cupy.asarray(X))[0], drawn(X)[0])
