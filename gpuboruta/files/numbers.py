"""Numbers as people write them: gaps, decimal commas, thousands separators, signs and units."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.sheet import text_bytes

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
# Among words these can be answers, such as "None"; among numbers they are gaps.
MISSING_NUMBER = r"^(?i:na|n/a|n\.a\.|-?nan|null|none|[-–—?.]+|#[a-z/0]+[!?]?)$"  # noqa: RUF001
CURRENCIES = "$€£¥₹"
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,' ’]\d{2,3})*[,' ’]\d{3}(\.\d*)?$",  # noqa: RUF001 (the Swiss separator)
    ",": r"^[-+]?[1-9]\d{0,2}([.' ’]\d{3})+(,\d*)?$",  # noqa: RUF001
}
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_LETTER = r"[A-Za-z°µÀ-ԯ一-鿿]"  # RE2 takes milliseconds to compile \pL, and does so for each column
_MEASURE = (
    rf"^(?P<sign>[-+(]?)(?P<before>[{CURRENCIES}]?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,' ’]*\d)?(?:[eE][-+]?\d+)?)"  # noqa: RUF001
    rf" ?(?P<after>[{CURRENCIES}%]|{_LETTER}+[²³]?(?:/{_LETTER}+[23²³]?)?)?(?P<end>[-)]?)$"
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_gap(cell: str) -> bool:
    return cell.strip() in MISSING or bool(re.match(MISSING_NUMBER, cell.strip()))


def witnessed_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of a column of numbers, if one of them allows no other reading."""
    bare = {cell.strip(f" {CURRENCIES}%\xa0") for cell in cells if not is_gap(cell)}
    # Not 1.234, which may be thousands, nor 1,2 with its rising numbers, which may be a list.
    telling = [
        cell for cell in bare if not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) and not _is_list(cell)
    ]
    for mark, other in (".,", ",."):
        number = re.compile(
            rf"[-+]?(\d*|\d{{1,3}}([{other}' \xa0\u202f]\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d+)?"
        )
        if any(mark in cell for cell in telling) and all(map(number.fullmatch, bare)):
            return mark
    return None


def _is_list(cell: str) -> bool:
    pair = re.fullmatch(r"([1-9]\d?),([1-9]\d?)", cell)
    return pair is not None and int(pair[1]) < int(pair[2])


def cast_plain(text: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray | None:
    """The quick way: integers or floats if every cell is a bare, finite number under this mark, else None."""
    found = set()
    for chunk in text.chunks:
        content = text_bytes(chunk)
        found |= {letter for letter in ".,xX" if letter.encode() in content}  # Arrow reads 0x1F as 31
        if "." in found:  # the rest cannot change what is tried
            break
    if not found <= {mark}:
        return None
    if "," in found:
        text = pc.replace_substring(text, ",", ".")
    numbers = _cast(text, may_be_whole=not found)
    if numbers is None or pa.types.is_integer(numbers.type):
        return numbers
    return numbers if math.isfinite(pc.sum(numbers, min_count=0).as_py()) else None


def _cast(text: pa.ChunkedArray | pa.Array, may_be_whole: bool) -> pa.ChunkedArray | pa.Array | None:
    for number_type in (pa.int64(), pa.float64()) if may_be_whole else (pa.float64(),):
        with suppress(pa.ArrowInvalid):
            if len(text) > 1000:  # Arrow is slow to fail, since it goes on to the end
                text.slice(0, 100).cast(number_type)
            return text.cast(number_type)
    return None


def parse_numbers(text: pa.Array, mark: str) -> pa.Array:
    """Each cell as a number under this decimal mark, and null where it is none."""
    grouped = pc.match_substring_regex(text, _GROUPED[mark])
    text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[^-\d{mark}]", ""), text)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    text = pc.if_else(pc.match_substring_regex(text, _PLAIN), text, None)
    overflows = pc.and_(pc.is_inf(text.cast(pa.float64())), pc.match_substring_regex(text, r"\d"))
    return _cast(pc.if_else(overflows, None, text), may_be_whole=True)


def split_units(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The cells without their currency signs and units, and those; null where a cell is no measure."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    parts = pc.extract_regex(text, _MEASURE)
    sign, before, number, after, end = parts.flatten()
    bare = pc.coalesce(pc.binary_join_element_wise(sign, number, end, ""), text)
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2")  # accountants' negatives
    return bare, pc.binary_join_element_wise(before, after, "")
