"""Dates held as text. Files and tables both read them here, so they agree."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    **{name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, None)},
    **{f"{number:0{width}}": number for number in range(1, 13) for width in (1, 2)},
    "sept": 9,
}
_MONTH_NAME = "|".join(name for name in _MONTH_NUMBERS if name.isalpha())
_TIME = (
    r"(?:(?:,? |t)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLEAR_FORMS = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"^(?P<day>\d\d?)[ -](?P<month>{_MONTH_NAME})[ -]{_YEAR}",
    rf"^(?P<month>{_MONTH_NAME}) (?P<day>\d\d?),? (?P<year>\d{{4}})",
)
_SHORT_FORMS = {
    "dmy": rf"^(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
    "mdy": rf"^(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]{_YEAR}",
}
_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$"  # such as 1.2.10
_FIRST_SHORT_YEAR = 1960


class AmbiguousDates(ValueError):
    """Every date fits both day first and month first. `example` is one that they read differently."""

    def __init__(self, example: str) -> None:
        super().__init__(f"Dates such as {example!r} could have the day or the month first.")
        self.example = example


def parse_dates(text: pa.Array | pa.ChunkedArray, order: str | None = None) -> pa.Array | None:
    """Timestamps if every cell is a date, blank or null, and None otherwise. Time zones become UTC.

    `order` is "dmy" or "mdy". Without it, dates that fit both raise `AmbiguousDates`.
    """
    if not pc.all(resembles_date(text.slice(0, 100)), min_count=0).as_py():
        return None
    text = pa.chunked_array(text.chunks if isinstance(text, pa.ChunkedArray) else [text], text.type)
    encoded = text.cast(pa.large_string()).combine_chunks().dictionary_encode()
    levels = _tidy(encoded.dictionary)
    if not pc.all(resembles_date(levels)).as_py():
        return None
    dotted = pc.all(pc.match_substring_regex(levels, r"^\d+\.")).as_py()  # which is never month first
    orders = [order] if order else ["dmy"] if dotted else ["dmy", "mdy"]
    readings = [dates for each in orders if (dates := _timestamps(levels, _SHORT_FORMS[each])) is not None]
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        raise AmbiguousDates(levels.filter(pc.not_equal(*readings))[0].as_py())
    return readings[0].take(encoded.indices) if readings else None


def resembles_date(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Whether each cell has a date's form, be it a real day or not. Null for a blank cell."""
    text = _tidy(text)
    forms = "|".join(form + _TIME for form in (*_CLEAR_FORMS, _SHORT_FORMS["dmy"]))
    return pc.and_not(pc.match_substring_regex(text, forms), pc.match_substring_regex(text, _VERSION))


def _tidy(text: pa.Array) -> pa.Array:
    text = pc.ascii_lower(pc.utf8_trim_whitespace(text.cast(pa.large_string())))
    return pc.if_else(pc.equal(text, ""), None, text)


def _timestamps(text: pa.Array, short_form: str) -> pa.Array | None:
    stamps = pa.nulls(len(text), pa.timestamp("us"))
    for form in (*_CLEAR_FORMS, short_form):
        parts = pc.extract_regex(text, form + _TIME)
        if (found := _from_parts(parts.drop_null())) is None:
            return None
        stamps = pc.replace_with_mask(stamps, parts.is_valid(), found)
        if stamps.null_count == text.null_count:
            break
    return stamps


def _from_parts(parts: pa.StructArray) -> pa.Array | None:
    """None if one is no day of the calendar."""

    def number(name: str) -> np.ndarray:
        return pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()

    def holds(name: str, value: str) -> np.ndarray:
        return pc.equal(parts.field(name), value).to_numpy(zero_copy_only=False)

    month = pa.array(_MONTH_NUMBERS.values()).take(
        pc.index_in(parts.field("month"), pa.array(list(_MONTH_NUMBERS)))
    )
    if month.null_count:
        return None
    year, hour = number("year"), number("hour")
    year = np.where(year < 100, (year - _FIRST_SHORT_YEAR) % 100 + _FIRST_SHORT_YEAR, year)
    months = ((year - 1970) * 12 + month.to_numpy() - 1).astype(np.int64).astype("M8[M]")
    days = months.astype("M8[D]") + (number("day") - 1).astype(np.int64)
    if (days.astype("M8[M]") != months).any():
        return None
    hour = np.where(holds("half", ""), hour, hour % 12 + 12 * holds("half", "pm"))
    zone = np.where(holds("sign", "-"), -1, 1) * (number("zone_hour") * 60 + number("zone_minute"))
    seconds = (hour * 60 + number("minute") - zone) * 60 + number("second")
    return pa.array(days + np.rint(seconds * 1e6).astype(np.int64).astype("m8[us]"))
