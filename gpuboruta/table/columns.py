"""One column as numbers. pandas and cuDF share the interface used here, so both take one path."""

import re
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuboruta.table.arrays import Array, array_module, on_host, to_host
from gpuboruta.table.dates import AmbiguousDates, parse_dates, resembles_date

Kind: TypeAlias = Literal["number", "integer", "boolean", "category", "date"]

EXACT_INTEGERS = 2**53  # float64 tells whole numbers apart up to here
_TWO_NUMBERS = re.compile(r"\d\D+\d")  # which every date has; the full test takes half a millisecond

_KIND_BY_LETTER: dict[str, Kind] = {
    "f": "number",
    "i": "integer",
    "u": "integer",
    "b": "boolean",
    "M": "date",
    "m": "date",
}
_KIND_BY_CONTENT: dict[str, Kind] = {
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "empty": "number",
    "integer": "integer",
    "boolean": "boolean",
    "date": "date",
    "datetime": "date",
    "datetime64": "date",
}


def kind_of_dtype(dtype: Any) -> Kind:
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: give the real and imaginary parts as two columns.")
    if isinstance(dtype, np.dtype):  # whose name is slow to get
        return _KIND_BY_LETTER.get(dtype.kind, "category")
    if dtype.name == "category":
        return "category"
    if dtype.name.startswith("decimal"):
        return "number"
    if dtype.name.startswith(("list", "large_list", "fixed_size_list", "struct", "map")):
        raise ValueError(f"Nested values ({dtype.name}) are not supported: flatten the column or drop it.")
    return _KIND_BY_LETTER.get(dtype.kind, "category")


def holds_objects(series: Any) -> bool:
    return array_module(series) is np and series.dtype == object


def kind_of(series: Any) -> Kind:
    if holds_objects(series):
        return _KIND_BY_CONTENT.get(pd.api.types.infer_dtype(series.dropna()), "category")
    return kind_of_dtype(series.dtype)


def numbers_of(series: Any, kind: Kind) -> Array:
    """float64 with NaN for missing: a category's codes, a date's seconds since the earliest."""
    if kind == "category":
        return _codes_as_floats(factorize(series, kind)[0])
    if kind == "date":
        if holds_objects(series):
            series = pd.to_datetime(series, utc=True)
        if series.count() == 0:
            return array_module(series).full(len(series), np.nan)
        series = (series - series.min()).dt.total_seconds()
    if array_module(series) is not np:
        return series.astype("float64").to_cupy(na_value=np.nan)
    if holds_objects(series):
        return series.where(series.notna(), np.nan).to_numpy(dtype=np.float64)
    return series.to_numpy(dtype=np.float64, na_value=np.nan)


def sort_keys_of(series: Any, kind: Kind) -> Array:
    """Like numbers_of, but ranks stand in wherever float64 could merge two different values."""
    if kind == "date":
        dates = pd.to_datetime(series, utc=True) if holds_objects(series) else series
        return _codes_as_floats(dates.factorize(sort=True)[0])
    numbers = numbers_of(series, kind)
    is_decimal = kind == "number" and series.dtype.kind != "f"
    if is_decimal or (kind == "integer" and bool((abs(numbers) >= EXACT_INTEGERS).any())):
        return _codes_as_floats(series.factorize(sort=True)[0])
    return numbers


def factorize(series: Any, kind: Kind) -> tuple[Array, Any]:
    """Codes (-1 for missing) and the levels they stand for: sorted, or in an ordered category's order."""
    xp = array_module(series)
    if series.dtype.name == "category":
        levels = series.cat.categories
        codes = series.cat.codes.astype("int64").fillna(-1).values
        if series.cat.ordered or len(levels) == 0:
            return codes, levels
        ranks, levels = factorize(levels.to_series(), kind)
        return xp.where(codes < 0, -1, ranks[codes]), levels
    if kind == "category" and holds_objects(series) and pd.api.types.infer_dtype(series).startswith("mixed"):
        series = series.map(str, na_action="ignore")
    codes, levels = series.factorize(sort=True)
    if kind == "category" and len(levels):
        # Numbers and dates kept as text sort by value, or "10" would lie between "1" and "2".
        times = _times_of(levels)
        with suppress(ValueError, TypeError, NotImplementedError):
            values = levels.astype("float64").values if times is None else xp.asarray(times)
            order = xp.argsort(values, kind="stable")
            return xp.where(codes < 0, -1, xp.argsort(order)[codes]), levels.take(order)
    return codes, levels


def holds_dates_as_text(series: Any) -> bool:
    return (
        _starts_with_dates(series.dropna().head(2))
        and _times_of(factorize(series, "category")[1]) is not None
    )


def _starts_with_dates(cells: Any) -> bool:
    """Whether one of the first two is a date, since the other may be blank."""
    text = [cell for cell in on_host(cells).tolist() if isinstance(cell, str)]
    return any(map(_TWO_NUMBERS.search, text)) and True in resembles_date(pa.array(text)).to_pylist()


def _times_of(levels: Any) -> np.ndarray | None:
    """When each level is, if all are dates held as text, or blank."""
    if not _starts_with_dates(levels[:2]):
        return None
    text = pa.array(list(map(str, on_host(levels).tolist())))
    try:
        readings = [parse_dates(text)]
    except AmbiguousDates:  # no day is past the 12th, and the wrong reading scatters days over a year
        readings = [parse_dates(text, order) for order in ("dmy", "mdy")]
    times = [dates.cast(pa.int64()).to_numpy(zero_copy_only=False) for dates in readings if dates is not None]
    return min(times, key=lambda each: np.nanmax(each) - np.nanmin(each), default=None)


def factorize_numbers(values: Array) -> tuple[Array, list[Any]]:
    """Codes (-1 for NaN), and the sorted distinct values."""
    xp, present = array_module(values), values == values
    distinct = xp.unique(values[present])
    return xp.where(present, xp.searchsorted(distinct, values), -1), to_host(distinct).tolist()


def _codes_as_floats(codes: Array) -> Array:
    return array_module(codes).where(codes < 0, np.nan, codes.astype(np.float64))
