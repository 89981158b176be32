import numpy as np
import pandas as pd
import polars as pl
import pytest

from gpuboruta import Boruta, filter_scores
from gpuboruta.table import as_table

FORMS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%d-%m-%Y %H:%M", "%Y/%m/%d"]


@pytest.mark.parametrize("seed", range(10))
def test_dates_held_as_text_sort_by_time(seed):
    rng = np.random.default_rng(seed)
    day = rng.integers(1400, size=300)
    dates = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")).mask(day % 11 == 0)
    X = pd.DataFrame({"noise": rng.normal(size=300), "date": dates.dt.strftime(FORMS[seed % len(FORMS)])})
    expected = as_table(dates.to_frame()).sort_keys()[0]
    for each in (X, X.astype({"date": "category"}), X.astype({"date": object}), pl.from_pandas(X)):
        np.testing.assert_array_equal(as_table(each).sort_keys()[1], expected)
        assert as_table(each).unordered == []
    y = day / 500 + rng.normal(size=300)
    assert "date" in Boruta(60, 16, n_jobs=1, random_state=0).fit(X, y).confirmed_
    assert filter_scores(X, y, "spearman")["date"] > 0.5


@pytest.mark.parametrize("form", FORMS[:2])
def test_dates_that_fit_both_orders_take_the_shorter_span(form):
    dates = pd.to_datetime([f"2021-0{month}-{day}" for month in (3, 4) for day in range(1, 13)])
    np.testing.assert_array_equal(as_table(pd.DataFrame({0: dates.strftime(form)})).sort_keys()[0], range(24))


@pytest.mark.parametrize("cells", [["1/2/2020", "soon"], ["1.2.10", "1.3.10"], ["31/02/2020", "01/01/2020"]])
def test_other_text_stays_unordered(cells):
    assert as_table(pd.DataFrame({0: cells})).unordered == [0]
