import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.dataset.binning import MISSING, bin_columns
from gpuboruta.engines.dask.shares import count_shares, deal
from gpuboruta.engines.dask.summaries import look_up, merge, summarise
from gpuboruta.table import as_table

DAY = datetime.date(2020, 1, 1)
KINDS = {
    "floats": lambda whole: whole / 7,
    "float32": lambda whole: (whole / 7).astype("float32"),
    "infinite": lambda whole: whole.astype(float).replace({0: np.inf, 1: -np.inf}),
    "huge": lambda whole: whole + 2**60,
    "nullable": lambda whole: (whole + 2**60).astype("Int64"),
    "flags": lambda whole: (whole > 2).astype("boolean"),
    "text": lambda whole: whole.map("level {}".format).astype("string[pyarrow]"),
    "objects": lambda whole: whole.map("level {}".format).astype(object),
    "numbers as text": lambda whole: whole.map(str),
    "category": lambda whole: whole.map("level {}".format).astype("category"),
    "ordered": lambda whole: whole.astype(pd.CategoricalDtype(whole.unique(), ordered=True)),
    "times": lambda whole: pd.to_datetime(whole, unit="h"),
    "zoned": lambda whole: pd.to_datetime(whole, unit="h", utc=True).dt.tz_convert("Asia/Tokyo"),
    "dates": lambda whole: whole.map(lambda n: DAY + datetime.timedelta(n)).astype(
        pd.ArrowDtype(pa.date32())
    ),
    "decimals": lambda whole: whole.map(Decimal),
}


def in_parts(column, cuts, size):
    parts = [column.iloc[rows] for rows in np.split(np.arange(len(column)), cuts)]
    lookup = merge([summarise(part, size) for part in parts], len(column))
    return np.concatenate([look_up(part, lookup) for part in parts])


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(0, 999), st.sampled_from([1, 5, 255, 256, 3000]), st.sampled_from([0, 0.3, 1]))
def test_partitions_give_the_bins_of_the_whole_column(kind, seed, n_values, share_missing):
    rng = np.random.default_rng(seed)
    column = KINDS[kind](pd.Series(rng.integers(n_values, size=700) * (rng.random(700) < 0.8)))
    if share_missing and kind != "huge":
        column = column.mask(rng.random(700) < share_missing)
    expected = bin_columns(as_table(column.to_frame()).sort_keys())[0]
    assert np.array_equal(in_parts(column, np.sort(rng.integers(700, size=3)), 700), expected)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_short_summaries_keep_order_balance_and_tails(is_sorted):
    values = np.random.default_rng(0).standard_normal(600_000)
    values = np.sort(values) if is_sorted else values
    bins = in_parts(pd.Series(values), [100_000, 400_000], 2048)[np.argsort(values)].astype(int)
    sizes = np.bincount(bins)
    assert (np.diff(bins) >= 0).all()
    assert 240 < len(sizes) <= MISSING
    assert sizes.max() < 1.5 * len(values) / 230
    assert sizes[:4].tolist() == sizes[::-1][:4].tolist() == [1, 1, 2, 4]


def test_short_summaries_keep_a_heavy_value_apart():
    rng = np.random.default_rng(0)
    values = rng.standard_normal(100_000) * (rng.random(100_000) < 0.3)
    bins = in_parts(pd.Series(values), [50_000], 2048)
    assert np.array_equal(bins == bins[values == 0][0], values == 0)


@given(st.integers(0, 999), st.integers(2, 7))
def test_shares_are_even_in_every_class_and_keep_groups_whole(seed, n_shares):
    rng = np.random.default_rng(seed)
    y = np.sort(rng.choice(3, 2000, p=[0.8, 0.17, 0.03]))
    counts = pd.crosstab(deal(y, None, n_shares), y).to_numpy()
    assert len(counts) == n_shares
    assert np.ptp(counts, axis=0).max() <= 2
    groups = rng.integers(100, size=2000)
    assert (pd.Series(deal(y, groups, n_shares)).groupby(groups).nunique() == 1).all()


def test_what_cannot_be_shared_is_refused():
    with pytest.raises(MemoryError, match="raise n_estimators"):
        count_shares(10**6, 10, 10**5, n_trees=500)
    with pytest.raises(MemoryError, match="fewer columns"):
        count_shares(100, 10**6, 10**6, n_trees=500)
    with pytest.raises(ValueError, match="varies too rarely"):
        deal(np.arange(100) == 0, None, 3)
    with pytest.raises(ValueError, match="need 5 groups each"):
        deal(np.arange(100), np.arange(100) % 9, 2)
