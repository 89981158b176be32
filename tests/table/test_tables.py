import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

from gpuboruta import Boruta
from gpuboruta.dataset.binning import MISSING, bin_table
from gpuboruta.table import as_table, count_codes, move, take_columns

DAY = dt.datetime(2020, 1, 1)
# Each holds its highest value, its lowest, a missing one and its middle one.
VALUES = {
    "text": ["b", "A", None, "a"],
    "numbers as text": ["10", "1.5", None, "9"],
    "integers": [3, -1, None, 2],
    "large integers": [2**62 + 2, 2**62, None, 2**62 + 1],
    "near-equal floats": [1 + 2**-51, 1.0, None, 1 + 2**-52],
    "infinities": [np.inf, -np.inf, np.nan, 0.0],
    "decimals": [Decimal(f"1.{'0' * 19}3"), Decimal(f"1.{'0' * 19}1"), None, Decimal(f"1.{'0' * 19}2")],
    "dates": [dt.date(2020, 1, 1), dt.date(1900, 1, 1), None, dt.date(2000, 1, 1)],
    "times": [DAY + dt.timedelta(microseconds=2), DAY, None, DAY + dt.timedelta(microseconds=1)],
    "zoned": [
        day and day.replace(tzinfo=dt.UTC) for day in (DAY.replace(day=3), DAY, None, DAY.replace(day=2))
    ],
    "durations": [dt.timedelta(3), dt.timedelta(1), None, dt.timedelta(2)],
}
CONTAINERS = {
    "objects": lambda values: pd.DataFrame({"c": pd.Series(values, dtype=object)}),
    "nullable": lambda values: pd.DataFrame({"c": pd.array(values)}),
    "category": lambda values: pd.DataFrame({"c": pd.Categorical(pd.Series(values, dtype=object))}),
    "arrow": lambda values: pa.table({"c": values}),
    "arrow in pandas": lambda values: pa.table({"c": values}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda values: pytest.importorskip("polars").DataFrame({"c": values}),
    "list": lambda values: [[value] for value in values],
}


def bins_of(X):
    return bin_table(as_table(X), np, None, 1, 2**30).tolist()


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", VALUES)
def test_order_and_gaps_survive(kind, container):
    X = CONTAINERS[container](VALUES[kind])
    assert bins_of(X) == [[2, 0, MISSING, 1]]
    numbers = as_table(X).numbers()[0]
    assert np.isnan(numbers).tolist() == [False, False, True, False]
    assert numbers[1] <= numbers[3] <= numbers[0]


@pytest.mark.parametrize("container", CONTAINERS)
def test_booleans_and_empty_columns(container):
    assert bins_of(CONTAINERS[container]([True, None, False])) == [[1, MISSING, 0]]
    assert bins_of(CONTAINERS[container]([None, None])) == [[MISSING, MISSING]]


def test_large_integers_in_plain_arrays_and_frames():
    values = np.array([[2**63 + 2], [2**63], [2**63 + 1]], np.uint64)
    assert bins_of(values) == bins_of(pd.DataFrame(values)) == [[2, 0, 1]]
    assert bins_of([[2**62 + 1, 0.5], [2**62, 1.5]]) == [[1, 0], [0, 1]]


def test_levels_are_sorted_unless_ordered():
    sizes = ["small", "large", "medium"]
    X = pd.DataFrame(
        {
            "ordered": pd.Categorical(sizes, ["small", "medium", "large"], ordered=True),
            "plain": pd.Categorical(sizes, ["small", "medium", "large"]),
            "mixed": ["b", 1, 2.5],
        }
    )
    assert bins_of(X) == [[0, 2, 1], [2, 0, 1], [2, 0, 1]]
    assert as_table(X).levels(1) == ["large", "medium", "small"]
    assert bins_of(pa.table(X[["ordered", "plain"]])) == bins_of(X)[:2]


def test_masked_cells_are_missing():
    for dtype in (int, float):
        assert bins_of(np.ma.array([[2], [9], [1]], dtype, mask=[[0], [1], [0]])) == [[1, MISSING, 0]]


@pytest.mark.parametrize(
    "wrap",
    [
        np.asarray,
        np.asfortranarray,
        pd.DataFrame,
        scipy.sparse.csr_matrix,
        scipy.sparse.coo_array,
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        lambda X: pa.table(list(X.T), names=["^a.*$", "*", "c"]),
        lambda X: pytest.importorskip("polars").DataFrame(X, schema=["^a.*$", "*", "c"], orient="row"),
    ],
)
def test_containers_read_alike_and_come_back_as_they_were(wrap):
    values = np.random.default_rng(0).integers(3, size=(20, 3)).astype(float)
    X = wrap(values)
    assert bins_of(X) == bins_of(values)
    kept = take_columns(X, np.array([0, 1]))
    assert type(kept) is type(X)
    np.testing.assert_array_equal(as_table(kept).numbers().T, values[:, :2])
    assert take_columns(X, np.array([], int)).shape[1] == 0


@pytest.mark.parametrize("names", [[0, 5], ["a", 1], [("a", 1), ("a", 2)], ["", "shadow_x"]], ids=str)
def test_any_names(names):
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((60, 2)), columns=pd.Index(names))
    selector = Boruta(50, engine="cpu", random_state=0).fit(X, X.iloc[:, 0] + X.iloc[:, 1])
    assert selector.confirmed_ == list(selector.summary().index) == list(selector.transform(X)) == names
    with pytest.raises(ValueError, match="order"):
        selector.transform(X.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame(np.eye(12, 2), columns=["a", "a"]), r"duplicate column names: \['a'\]"),
        (np.eye(9), "at least 10 rows"),
        (np.arange(12), "Reshape"),
        (np.empty((12, 0)), "0 feature"),
        (np.eye(12) * 1j, "Complex"),
        (pa.table({"tags": [[1]] * 12}), "'tags': Nested"),
    ],
)
def test_bad_tables(X, message):
    with pytest.raises(ValueError, match=message):
        Boruta(engine="cpu").fit(X, np.arange(len(X)) % 2)


@pytest.mark.gpu
def test_the_device_counts_millions_of_codes():
    import cupy

    codes = np.random.default_rng(0).integers(15_000_000, size=2_000_000)
    np.testing.assert_array_equal(count_codes(cupy.asarray(codes)).get(), np.bincount(codes))


@pytest.mark.gpu
def test_long_doubles_reach_the_device():
    import cupy

    assert move(np.array([0.5, 2], np.longdouble), cupy).tolist() == [0.5, 2]
