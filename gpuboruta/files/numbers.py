"""Numbers and dates as people write them: decimal commas, thousands separators, units, day or month first."""

from __future__ import annotations

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.sheet import FileError

PROBED_CELLS = 8
_UNITS = r"^([-+]?)[$€£¥₹] ?| ?[$€£¥₹%]$"
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,' ’]\d{2,3})*[,' ’]\d{3}(\.\d*)?$",  # noqa: RUF001 (the Swiss separator)
    ",": r"^[-+]?[1-9]\d{0,2}([.' ’]\d{3})+(,\d*)?$",  # noqa: RUF001
}
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = {
    ".": re.compile(r"[-+]?[\d, ]*\.\d+([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?[\d. ]*,\d+([eE][-+]?\d+)?"),
}
_TIME = r"([ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?( [AP]M| ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLEAR_DATE = (
    rf"^(\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[ -]{_MONTH}[ -](\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
_SHORT_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)" + _TIME


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses in a way that only a decimal mark can be used."""
    bare = {cell.strip(" $€£¥₹%\xa0") for cell in cells}
    telling = [cell for cell in bare if not _EITHER_MARK.fullmatch(cell)]
    return {mark for mark, pattern in _DECIMAL.items() if any(map(pattern.fullmatch, telling))}


def cast_numbers(text: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array | None:
    """Integers or floats where every cell is a plain number, else None."""
    # Arrow is slow to fail and takes 0x1F for an integer, so the first cells choose the types to try.
    first = [cell for cell in text.slice(0, PROBED_CELLS).to_pylist() if cell is not None]
    if not all(re.match(_PLAIN, cell) for cell in first):
        return None
    whole = all(cell.lstrip("-").isdecimal() for cell in first)
    for number_type in (pa.int64(), pa.float64()) if whole else (pa.float64(),):
        try:
            return text.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return None


def parse_numbers(text: pa.Array, mark: str) -> pa.Array:
    """Each cell as a number under this decimal mark, and null where it is none."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(text, r"^\((.*)\)$", r"-\1")  # an accountant's negative
    text = pc.replace_substring_regex(text, r"^(.*\d)-$", r"-\1")
    text = pc.replace_substring_regex(text, _UNITS, r"\1")
    grouped = pc.match_substring_regex(text, _GROUPED[mark])
    text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[^-\d{mark}]", ""), text)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    return cast_numbers(pc.if_else(pc.match_substring_regex(text, _PLAIN), text, None))


def without_unit(text: pa.Array) -> pa.Array:
    """The cells without a unit, such as "kg", that follows the number in every one of them."""
    first = text.drop_null()[:1].to_pylist()
    unit = re.fullmatch(r"[-+]?[\d.,]+( ?[^\W\d]{1,10}(/\w+)?| ?°[CF]?)", first[0]) if first else None
    if unit and pc.all(pc.ends_with(text, unit[1])).as_py():
        return pc.utf8_slice_codeunits(text, 0, -len(unit[1]))
    return text


def parse_dates(text: pa.Array, order: str | None, name: str) -> pa.Array | None:
    """Timestamps where every cell is a date, else None."""
    if pc.all(pc.match_substring_regex(text, _CLEAR_DATE)).as_py():
        return _timestamps(text)
    if not pc.all(pc.match_substring_regex(text, _SHORT_DATE)).as_py():
        return None

    dotted = pc.all(pc.match_substring(text, ".")).as_py()  # nobody puts the month first between dots
    readings = []
    for candidate in [order] if order else ["dmy"] if dotted else ["dmy", "mdy"]:
        year_first = r"\3-\2-\1\4" if candidate == "dmy" else r"\3-\1-\2\4"
        iso = pc.replace_substring_regex(text, _SHORT_DATE, year_first)
        iso = pc.replace_substring_regex(iso, r"^([0-5]\d-)", r"20\1")  # two-digit years: 1960 to 2059
        iso = pc.replace_substring_regex(iso, r"^(\d\d-)", r"19\1")
        if (dates := _timestamps(iso)) is not None:
            readings.append(dates)
    if len(readings) == 2 and not pc.sort_indices(readings[0]).equals(pc.sort_indices(readings[1])):
        raise FileError(
            f"Column {name!r} holds dates such as {text.drop_null()[0].as_py()!r} that could have the day or "
            "the month first. Use --dates dmy or --dates mdy."
        )
    return readings[0] if readings else None


def _timestamps(text: pa.Array) -> pa.Array | None:
    import pandas as pd

    year_first = pc.all(pc.match_substring_regex(text, r"^\d{4}[^M]*$")).as_py()
    dates = pd.to_datetime(
        text.to_pandas(), format="ISO8601" if year_first else "mixed", errors="coerce", utc=True
    )
    stamps = pa.Array.from_pandas(dates).cast(pa.timestamp("us"), safe=False)
    return stamps if stamps.null_count == text.null_count else None
