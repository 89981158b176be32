"""Which of a text file's columns can be numbers in a typed file, with nothing lost."""

from __future__ import annotations

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.numbers import cast_plain, is_gap
from gpuboruta.files.sheet import FileError
from gpuboruta.files.values import ColumnReader

# Leading zeros, a plus, the sign of zero, a code like 12E3, or digits in groups that are not thousands.
_CODE = r"^(-?0\d|\+|-0$|\d+[eE]\d+$)|\d \d"
_BEYOND_A_FLOAT = r"(\d\D?){16}|[eE][-+]?\d{3}"


def lossless_numbers(reader: ColumnReader, name: str, keeps_words: bool) -> pa.ChunkedArray | None:
    """The column as numbers, null for its other cells; or None if that would change a cell or merge two.

    With `keeps_words` the caller writes those other cells as text. Without, they must be one kind of gap.
    """
    sheet = reader.sheet
    if name in reader.forced_text or (sheet.delimiter is None and name not in sheet.mixed):
        return None
    cells = sheet.cells[name]
    levels = cells.unique().drop_null()
    text = pc.utf8_trim_whitespace(levels)
    has_digits = pc.match_substring_regex(text, r"\d")
    words = set(text.filter(pc.invert(has_digits))[:2].to_pylist())
    if not pc.any(has_digits).as_py() or not (keeps_words or (len(words) < 2 and all(map(is_gap, words)))):
        return None
    levels, text = levels.filter(has_digits), text.filter(has_digits)
    numbers, mark = (
        None if name in sheet.mixed else cast_plain(pa.chunked_array([text]), reader.mark),
        reader.mark,
    )
    if numbers is None:
        try:
            numbers, mark = reader.numbers(name, text)
        except FileError:
            return None
    if numbers.null_count or pc.any(pc.match_substring_regex(text, _CODE)).as_py():
        return None
    if pc.count_distinct(pc.add(numbers, 0)).as_py() < len(levels):  # adding makes the two zeros one
        return None
    if pa.types.is_floating(numbers.type):
        suspect = pc.and_(
            pc.match_substring_regex(text, _BEYOND_A_FLOAT), pc.not_equal(text, numbers.cast(pa.string()))
        )
        pairs = zip(text.filter(suspect).to_pylist(), numbers.filter(suspect).to_pylist(), strict=True)
        if not all(_has_every_digit(number, cell, mark) for cell, number in pairs):
            return None
    return numbers.take(pc.index_in(cells, levels))


def _has_every_digit(number: float, cell: str, mark: str | None) -> bool:
    if cell.lstrip("-").isdecimal() or len(cell) > 40:
        return False
    kept = "".join(letter for letter in cell if letter in f"0123456789-eE{mark}")
    try:
        written = Decimal(kept.replace(",", "."))
    except ArithmeticError:
        return False
    return written in (Decimal(repr(number)), Decimal(f"{number:.{len(written.as_tuple().digits)}g}"))
