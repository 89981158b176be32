"""What a sheet's cells mean: numbers, dates, text or nothing."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.layout import HEAD_ROWS
from gpuboruta.files.numbers import cast_numbers, decimal_marks, parse_dates, parse_numbers, without_unit
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, quoted

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
# Among words these can be answers, such as "None"; among numbers they are gaps.
_MISSING_NUMBER = r"^(?i:na|n/a|n\.a\.|nan|null|none|[-–—?.]+|#[a-z/0]+[!?]?)$"  # noqa: RUF001
_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|totale|totaal|итого|合計|合计|总计", re.IGNORECASE
)
FEW_LEVELS = 20  # a column like 0, 1, 2, "3+" loses nothing as categories
NEARLY_ALL = 0.9
ROWS_WORTH_A_THREAD = 5000


@dataclass
class Values:
    """Typed columns over the rows that hold data."""

    table: pa.Table
    rows: slice  # those rows' place in the sheet, without a row of units or of totals
    notes: list[str]


def read_values(sheet: Sheet, names: Sequence[str], options: ReadOptions | None = None) -> Values:
    """Interpret the named columns. Raises `FileError` where a number column would be misread."""
    options = options or ReadOptions()
    notes: list[str] = []
    rows = _data_rows(sheet, notes)
    cells = sheet.cells.slice(rows.start, rows.stop - rows.start)
    reader = ColumnReader(sheet, options, first_row=rows.start + 1)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        each = pool.map if cells.num_rows > ROWS_WORTH_A_THREAD else map
        results = list(each(lambda name: reader.read(name, cells[name]), names))
    notes += [note for _, note in results if note]
    return Values(pa.table([column for column, _ in results], names=list(names)), rows, notes)


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


class ColumnReader:
    """Reads columns under the conventions of one file."""

    def __init__(self, sheet: Sheet, options: ReadOptions, first_row: int = 1) -> None:
        self.options = options
        self.first_row = first_row
        self.delimiter = sheet.delimiter
        self.missing = pa.array([*MISSING, *options.na])
        self.forced_text = {sheet.find(name) for name in options.text}
        head = [column.slice(0, HEAD_ROWS) for column in sheet.cells.columns[:200] if is_text(column)]
        marks = decimal_marks(cell for column in head for cell in column.to_pylist() if cell)
        self.mark = options.decimal or (marks.pop() if len(marks) == 1 else None)
        if self.mark is None and self.delimiter == ",":
            self.mark = "."

    def read(self, name: str, column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str | None]:
        """The typed column, and anything the user should hear about it."""
        if name not in self.forced_text and not is_text(column):
            return self._typed(column), None
        column = column.cast(pa.string())
        if name not in self.forced_text and (numbers := self._plain_numbers(column)) is not None:
            return numbers, None

        # Everything slower is done once per distinct cell.
        encoded = column.dictionary_encode().unify_dictionaries()
        codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32())
        levels = self._tidy(encoded.chunk(0).dictionary)
        if name in self.forced_text:
            return levels.take(codes), None
        meanings, note = self._interpret(name, levels, codes)
        return meanings.take(codes), note

    def _typed(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
            column = column.cast(pa.float64())
        if pa.types.is_date(column.type):
            return column.cast(pa.timestamp("ms"))
        if pa.types.is_time(column.type):
            return column.cast(pa.time64("ns")).cast(pa.int64())
        if self.options.na and (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            codes = parse_numbers(pa.array(self.options.na), ".").drop_null().cast(pa.float64())
            return pc.if_else(pc.is_in(column.cast(pa.float64(), safe=False), codes), None, column)
        return column

    def _plain_numbers(self, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The quick path, for a column that holds nothing but bare numbers and the usual gaps."""
        first = column[0].as_py()
        if first and first[0].isalpha() and first not in MISSING:
            return None
        if self.mark != "." and pc.any(pc.match_substring(column, ".")).as_py():
            return None
        numbers = None if self.options.na else cast_numbers(self._with_points(column))
        return cast_numbers(self._with_points(self._without_gaps(column))) if numbers is None else numbers

    def _without_gaps(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.if_else(pc.is_in(column, self.missing), pa.scalar(None, pa.string()), column)

    def _with_points(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.replace_substring(column, ",", ".") if self.mark == "," else column

    def _tidy(self, levels: pa.Array) -> pa.Array:
        levels = levels.cast(pa.string())
        if not pc.all(pc.string_is_ascii(levels), min_count=0).as_py():
            levels = pa.array([unicodedata.normalize("NFKC", cell) for cell in levels.to_pylist()])
        return self._without_gaps(pc.utf8_trim(pc.utf8_trim_whitespace(levels), "\0"))

    def _interpret(self, name: str, levels: pa.Array, codes: pa.ChunkedArray) -> tuple[pa.Array, str | None]:
        if levels.null_count == len(levels):
            return levels.cast(pa.float64()), None
        present = pc.if_else(pc.match_substring_regex(levels, _MISSING_NUMBER), None, levels)
        numbers = self._numbers(name, without_unit(present))
        if numbers.null_count == len(numbers):
            dates = parse_dates(present, self.options.dates, name)
            return (levels, _text_note(name, levels)) if dates is None else (dates, None)
        is_word = pc.and_(pc.is_valid(present), pc.is_null(numbers))
        if not pc.any(is_word).as_py():
            return numbers, None

        word_rows = is_word.take(codes)
        number_count = pc.sum(pc.is_valid(numbers).take(codes)).as_py()
        number_share = number_count / (number_count + pc.sum(word_rows).as_py())
        words = quoted(levels.filter(is_word).to_pylist(), 3)
        few_words = pc.sum(is_word).as_py() <= 3
        if len(levels) > FEW_LEVELS and (number_share >= NEARLY_ALL or few_words):
            row = self.first_row + pc.index(word_rows, True).as_py()
            raise FileError(
                f"Column {name!r} holds numbers, but also {words} (first in data row {row:,}). "
                "Use --na VALUE to read a value as missing, or --text COLUMN to read the column as text."
            )
        if number_share < 0.5 and not few_words:
            return levels, None
        return levels, f"Column {name!r} mixes numbers with {words}, so it was read as text (see --na)."

    def _numbers(self, name: str, text: pa.Array) -> pa.Array:
        if self.options.decimal:
            return parse_numbers(text, self.options.decimal)
        point, comma = parse_numbers(text, "."), parse_numbers(text, ",")
        if point.null_count != comma.null_count:
            return point if point.null_count < comma.null_count else comma
        if self.mark or point.equals(comma):
            return comma if self.mark == "," else point
        differs = pc.not_equal(point.cast(pa.float64(), safe=False), comma.cast(pa.float64(), safe=False))
        if not pc.any(differs).as_py():
            return point
        example = text[pc.index(differs, True).as_py()].as_py()
        same_form = pc.all(pc.or_(differs, pc.equal(text, "0"))).as_py()
        if "," in example and same_form:
            return comma
        if "." in example and (same_form or self.delimiter != ";"):
            return point
        raise FileError(
            f"In column {name!r}, {example!r} could be a fraction or a number of thousands. "
            "Name the decimal mark: --decimal point or --decimal comma."
        )


def _text_note(name: str, levels: pa.Array) -> str | None:
    measured = pc.match_substring_regex(levels, r"^[<>~]? ?[-+]?\d[\d.,]* ?[\pL°/]{0,10}$")
    if len(levels) > FEW_LEVELS and pc.mean(measured.cast(pa.int8())).as_py() >= NEARLY_ALL:
        examples = quoted(levels.filter(measured)[:2].to_pylist())
        return f"Column {name!r} holds numbers with differing units ({examples}), so it was read as text."
    if len(levels) > 1000:
        return None
    seen: dict[str, str] = {}
    for level in levels.drop_null().to_pylist():
        other = seen.setdefault(level.casefold().rstrip("."), level)
        if other != level:
            return f"Column {name!r} has both {other!r} and {level!r}; they count as different values."
    return None


def _data_rows(sheet: Sheet, notes: list[str]) -> slice:
    start, stop = 0, sheet.cells.num_rows
    if stop < 4:
        return slice(start, stop)
    columns = sheet.cells.columns[:200]
    if _starts_with_units([column for column in columns if is_text(column)]):
        start = 1
        notes.append("The row under the column names holds units or labels, so it is not used as data.")
    if _ends_with_totals(columns):
        stop -= 1
        notes.append("The last row holds totals, so it is not used as data.")
    return slice(start, stop)


def _starts_with_units(columns: list[pa.ChunkedArray]) -> bool:
    """Whether the first row has words, and never a number, above the columns of numbers."""
    tops, labels = [], 0
    for column in columns:
        top, *below = ((cell or "").strip() for cell in column.slice(0, 20).to_pylist())
        below = [cell for cell in below if cell not in MISSING]
        if below and all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) for cell in below):
            tops.append(top)
        elif below and top and not re.search(r"\d", below[0]):
            labels += 1
    words = [top for top in tops if top not in MISSING]
    if len(tops) < 2 or not words or any(re.match(r"[-+.,]?\d", word) for word in words):
        return False
    # With its text cells filled, it could be an ordinary row with gaps.
    return not labels or sum(not re.match(_MISSING_NUMBER, word) for word in words) > 1


def _ends_with_totals(columns: list[pa.ChunkedArray]) -> bool:
    for column in columns:
        label = column[-1].as_py()
        if isinstance(label, str) and _TOTAL.fullmatch(label.strip(" :")):
            return pc.sum(pc.equal(column.cast(pa.string()), label)).as_py() == 1
    return False
