from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.table.dates import AmbiguousDates, parse_dates

FORMS = ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d %b %Y %I:%M:%S %p", "%B %d, %Y %H:%M:%S"]


@given(st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1), st.sampled_from(FORMS))
def test_what_python_writes_is_read_back(moments, form):
    dates = parse_dates(pa.array([moment.strftime(form) for moment in moments]))
    assert dates.to_pylist() == [moment.replace(microsecond=0) for moment in moments]


def test_gaps_zones_and_short_years():
    cells = [["2024-03-14T10:00:00.25+02:30", None], [" ", "31/12/60", "1/2/59"]]
    assert parse_dates(pa.chunked_array(cells, pa.large_string())).to_pylist() == [
        datetime(2024, 3, 14, 7, 30, 0, 250_000),
        None,
        None,
        datetime(1960, 12, 31),
        datetime(2059, 2, 1),
    ]


@pytest.mark.parametrize(
    "cells",
    [[], [None], ["2024"], ["1.2.10"], ["2023-02-29"], ["13/1/24", "1/13/24"], ["2024-01-05"] * 200 + ["x"]],
)
def test_not_dates(cells):
    assert parse_dates(pa.array(cells, pa.string())) is None


def test_an_open_order_is_an_error():
    cells = pa.array(["01/01/2024", "01/02/2024"])
    with pytest.raises(AmbiguousDates) as caught:
        parse_dates(cells)
    assert caught.value.example == "01/02/2024"
    assert parse_dates(cells, "mdy")[1].as_py() == datetime(2024, 1, 2)
