"""What a sheet's cells mean to a fit: numbers, dates, text or nothing. The sheet itself never changes."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.layout import HEAD_ROWS, PROBED_COLUMNS
from gpuboruta.files.numbers import (
    CURRENCIES,
    MISSING,
    MISSING_NUMBER,
    cast_plain,
    is_number,
    parse_numbers,
    split_units,
    witnessed_mark,
)
from gpuboruta.files.rows import data_rows, take_rows
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, is_text, quoted
from gpuboruta.table.dates import AmbiguousDates, parse_dates, resembles_date

FEW_LEVELS = 20  # a column like 0, 1, 2, "3+" loses nothing as categories
NEARLY_ALL = 0.9
ROWS_WORTH_A_THREAD = 5000
_NO_TEXT = pa.scalar(None, pa.string())
_ANSWERS = pa.array(["true", "false", "yes", "no"])


@dataclass
class Values:
    """Typed columns over the rows that hold data."""

    table: pa.Table
    rows: np.ndarray  # those rows' places in the sheet
    notes: list[str]
    # Columns where a word may or may not be a gap. Either serves a feature, but not a target or an imputer.
    doubts: dict[str, FileError]


@dataclass
class Account:
    """What was done to one column."""

    name: str
    gaps: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    doubt: FileError | None = None


def read_values(sheet: Sheet, names: Sequence[str], options: ReadOptions | None = None) -> Values:
    """Interpret the named columns. Raises `FileError` where one can be read in two ways."""
    options = options or ReadOptions()
    rows, notes = data_rows(sheet, options.na)
    reader, accounts = ColumnReader(sheet, options, rows), [Account(name) for name in names]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = list((pool.map if len(rows) > ROWS_WORTH_A_THREAD else map)(reader.read, accounts))
    doubts = {account.name: account.doubt for account in accounts if account.doubt}
    return Values(pa.table(columns, names=list(names)), rows, notes + _notes(accounts), doubts)


def _notes(accounts: list[Account]) -> list[str]:
    """A note for each gap word and each remark, however many columns share it."""
    counts: Counter[str] = Counter()
    gaps, remarks = defaultdict(list), defaultdict(list)
    for account in accounts:
        for word, count in account.gaps.items():
            counts[word] += count
            gaps[word].append(account.name)
        for remark in account.remarks:
            remarks[remark].append(account.name)
    return [
        *(
            f"{word!r} is read as a gap in {counts[word]:,} cell(s) of {quoted(names)}."
            for word, names in gaps.items()
            if word
        ),
        *(f"In {quoted(names)}, {remark}" for remark, names in remarks.items()),
    ]


class ColumnReader:
    """Reads columns under the conventions of one file."""

    def __init__(self, sheet: Sheet, options: ReadOptions, rows: np.ndarray) -> None:
        self.sheet, self.options, self.rows = sheet, options, rows
        self.missing = pa.array([*MISSING, *options.na])
        self.missing_numbers = (
            parse_numbers(pa.array(options.na, pa.string()), ".").drop_null().cast(pa.float64(), safe=False)
        )
        self.forced_text = {sheet.find(name) for name in options.text}
        self.mark = options.decimal or self._files_mark()

    def _files_mark(self) -> str | None:
        """The mark for columns whose own numbers fit either: the one that the other columns agree on."""
        names = [name for name in self.sheet.names[:PROBED_COLUMNS] if name not in self.sheet.mixed]
        heads = [
            take_rows(self.sheet.cells[name], self.rows[:HEAD_ROWS])
            for name in names
            if name not in self.forced_text
        ]
        marks = {witnessed_mark(head.drop_null().to_pylist()) for head in heads if is_text(head)} - {None}
        if self.sheet.delimiter == ",":
            marks.add(".")
        return marks.pop() if len(marks) == 1 else None

    def read(self, account: Account) -> pa.ChunkedArray:
        column = take_rows(self.sheet.cells[account.name], self.rows)
        if declared := self.sheet.declared_gaps.get(account.name):
            is_declared = pc.is_in(column.cast(pa.string()), pa.array(map(str, declared)))
            column = _blanked(account, column, is_declared)
        if account.name in self.forced_text or is_text(column):
            column = self._read_text(account, column.cast(pa.string()))
        elif pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
            column = column.cast(pa.float64())
        elif pa.types.is_date(column.type):
            return column.cast(pa.timestamp("ms"))
        elif pa.types.is_time(column.type):
            return column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.float64())
        elif pa.types.is_dictionary(column.type) and self.options.na:
            return _blanked(account, column, pc.is_in(column.cast(pa.string()), pa.array(self.options.na)))
        if len(self.missing_numbers) and (
            pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        ):
            return _blanked(
                account, column, pc.is_in(column.cast(pa.float64(), safe=False), self.missing_numbers)
            )
        return column

    def _read_text(self, account: Account, column: pa.ChunkedArray) -> pa.ChunkedArray:
        forced = account.name in self.forced_text
        if not forced and (numbers := self._plain_numbers(account, column)) is not None:
            return numbers
        # Everything slower is done once per distinct cell.
        encoded = column.dictionary_encode().unify_dictionaries()
        if encoded.null_count == len(encoded):
            return column if forced else column.cast(pa.float64())
        codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32())
        levels = _tidy(encoded.chunk(0).dictionary)
        meanings = None if forced else self._numbers_or_dates(account, levels, codes)
        if meanings is None:
            meanings = self._categories(account, levels)
        if meanings.equals(encoded.chunk(0).dictionary):
            return column
        if meanings.null_count:
            _count(account, levels.take(codes.filter(meanings.is_null().take(codes))))
        return meanings.take(codes)

    def _plain_numbers(self, account: Account, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The quick path, for a column that holds nothing but bare numbers and the usual gaps."""
        first = column[0].as_py()
        if (first and not is_number(first) and first not in MISSING) or account.name in self.sheet.mixed:
            return None
        head = column.slice(0, HEAD_ROWS)
        has_gaps = self.options.na or pc.any(pc.is_in(head, self.missing)).as_py()
        numbers = None if has_gaps else cast_plain(column, self.mark)
        is_gap = None
        if numbers is None:
            is_gap = pc.is_in(column, self.missing)
            numbers = cast_plain(pc.if_else(is_gap, _NO_TEXT, column), self.mark)
        if numbers is None or numbers.null_count == len(numbers):
            return None
        if pa.types.is_floating(numbers.type):
            if _spelled_twice(head, numbers.slice(0, HEAD_ROWS)):
                return None
            account.remarks += ["the comma is read as the decimal mark."] if self.mark == "," else []
        if is_gap is not None:
            _count(account, column.filter(is_gap))
        return numbers

    def _numbers_or_dates(
        self, account: Account, levels: pa.Array, codes: pa.ChunkedArray
    ) -> pa.Array | None:
        is_gap = pc.or_(pc.is_in(levels, self.missing), pc.match_substring_regex(levels, MISSING_NUMBER))
        present = pc.if_else(is_gap, _NO_TEXT, levels)
        if pc.all(pc.is_in(levels, self.missing)).as_py():
            return present.cast(pa.float64())
        if not pc.any(pc.match_substring_regex(present, r"\d")).as_py():
            return None
        if (dates := self._dates(account, present, codes)) is not None:
            return dates
        numbers, remarks = self._measures(account, present, codes)
        if numbers.null_count == len(numbers):
            return None
        is_word = pc.and_(present.is_valid(), numbers.is_null())
        if not pc.any(is_word).as_py():
            if len(levels) <= FEW_LEVELS and (twins := _spelled_twice(present, numbers)):
                account.remarks.append(f"{quoted(twins)} are read as different codes, not as one number.")
                return None
            account.remarks += remarks
            return numbers

        number_count = pc.sum(numbers.is_valid().take(codes)).as_py()
        number_share = number_count / (number_count + pc.sum(is_word.take(codes)).as_py())
        words, few_words = quoted(levels.filter(is_word).to_pylist(), 3), pc.sum(is_word).as_py() <= 3
        if len(levels) > FEW_LEVELS and (number_share >= NEARLY_ALL or few_words):
            raise FileError(
                f"Column {account.name!r} holds numbers, but also {words} "
                f"(first in {self._row(is_word, codes)}).",
                "na",
                "Use --na VALUE to read a value as missing, or --text COLUMN to read the column as text.",
            )
        if number_share >= 0.5 or few_words:
            account.remarks.append(f"numbers are mixed with {words}, so all are read as text (see --na).")
        return None

    def _row(self, is_level: pa.Array, codes: pa.ChunkedArray) -> str:
        return f"data row {self.rows[pc.index(is_level.take(codes), True).as_py()] + 1:,}"

    def _dates(self, account: Account, text: pa.Array, codes: pa.ChunkedArray) -> pa.Array | None:
        if not pc.any(pc.match_substring_regex(text.slice(0, HEAD_ROWS), r"\d[-/ ,]|\.\d+\.")).as_py():
            return None
        try:
            dates = parse_dates(text, self.options.dates)
        except AmbiguousDates as error:
            row = self._row(pc.equal(pc.ascii_lower(text), error.example), codes)
            raise FileError(
                f"Column {account.name!r} holds dates such as {error.example!r} ({row}) that could have "
                "the day or the month first.",
                "dates",
                "Use --dates dmy or --dates mdy.",
            ) from error
        if dates is not None:
            cell = text.drop_null()[0].as_py()
            if not re.match(r"\d{4}-", cell):
                day = dates.drop_null()[0].cast(pa.date32())
                account.remarks.append(f"the text is read as dates: {cell!r} is {day.cast(pa.string())}.")
            else:
                account.remarks.append("the text is read as dates.")
        elif (pc.mean(resembles_date(text.slice(0, HEAD_ROWS)).cast(pa.int8())).as_py() or 0) > 0.5:
            others = quoted(text.filter(pc.invert(resembles_date(text))).to_pylist(), 3)
            cause = f"are mixed with {others}" if others else "do not all exist in one order of day and month"
            account.remarks.append(f"dates {cause}, so all are read as text (see --na).")
        return dates

    def _measures(
        self, account: Account, text: pa.Array, codes: pa.ChunkedArray
    ) -> tuple[pa.Array, list[str]]:
        """Each cell's number, without a unit that they share; and what that took."""
        bare, units = split_units(text)
        found = sorted(units.drop_null().unique().to_pylist())
        named, remarks = [unit for unit in found if unit], []
        # A zero often goes without its unit, and any amount without its currency sign.
        lacks_unit = pc.any(pc.and_(pc.equal(units, ""), pc.not_equal(bare, "0"))).as_py()
        if len(named) == 1 and (named[0] in CURRENCIES or not lacks_unit):
            remarks.append(f"the numbers are read without their {named[0]!r}.")
        elif named:
            bare = pc.if_else(pc.fill_null(pc.not_equal(units, ""), False), text, bare)
            if len(named) > 1 and not lacks_unit and units.null_count == text.null_count:
                account.remarks.append(
                    f"numbers have differing units ({quoted(named, 3)}), so all are read as text."
                )
                return pa.nulls(len(text), pa.float64()), []
        numbers, mark = self.numbers(account.name, bare, codes)
        parsed = text.filter(numbers.is_valid())
        for pattern, remark in (
            (r"^\(|\d-$", "brackets or a trailing minus are read as a negative sign."),
            (rf"\d[{',' if mark == '.' else '.'}' ’]\d", "thousands separators are left out."),  # noqa: RUF001
            ("," if mark == "," else "$.", "the comma is read as the decimal mark."),
        ):
            remarks += [remark] if pc.any(pc.match_substring_regex(parsed, pattern)).as_py() else []
        return numbers, remarks

    def numbers(
        self, name: str, text: pa.Array, codes: pa.ChunkedArray | None = None
    ) -> tuple[pa.Array, str]:
        """A column's distinct cells as numbers, null where they are none; and their decimal mark."""
        # A workbook's own fractions have no decimal mark, so they are spelled without one.
        typed = {
            str(cell): _without_mark(cell)
            for cell in self.sheet.mixed.get(name, ())
            if isinstance(cell, float)
        }
        if typed:
            text = pa.array([typed.get(cell, cell) for cell in text.to_pylist()], pa.string())
        if self.options.decimal:
            return parse_numbers(text, self.options.decimal), self.options.decimal
        point, comma = parse_numbers(text, "."), parse_numbers(text, ",")
        differs = pc.not_equal(point.cast(pa.float64(), safe=False), comma.cast(pa.float64(), safe=False))
        is_doubtful = pc.any(differs).as_py()
        fits_point, fits_comma = (
            pc.any(pc.and_(one.is_valid(), other.is_null())).as_py()
            for one, other in ((point, comma), (comma, point))
        )
        if fits_point != fits_comma or not is_doubtful:
            return (comma, ",") if comma.null_count < point.null_count else (point, ".")
        if self.mark and not fits_point:
            return (comma if self.mark == "," else point), self.mark
        example = text[pc.index(differs, True).as_py()].as_py()
        # Semicolons separate cells where commas mark fractions.
        if (
            self.sheet.delimiter == ";"
            and "," in example
            and not fits_point
            and pc.all(pc.or_(differs, pc.equal(text, "0"))).as_py()
        ):
            return comma, ","
        place = "" if codes is None else f" ({self._row(differs, codes)})"
        raise FileError(
            f"In column {name!r}, {example!r}{place} could be a fraction or a number of thousands.",
            "decimal",
            "Name the decimal mark: --decimal point or --decimal comma.",
        )

    def _categories(self, account: Account, levels: pa.Array) -> pa.Array:
        text = pc.if_else(pc.is_in(levels, self.missing), _NO_TEXT, levels)
        is_na = pc.equal(levels, "NA")
        are_codes = pc.all(pc.match_substring_regex(text, "^[A-Z]{2,5}$")).as_py()
        if are_codes and pc.any(is_na).as_py() and "NA" not in self.options.na:  # North America, or Namibia
            example = text.drop_null()[0].as_py()
            text = pc.if_else(is_na, levels, text)
            if account.name not in self.forced_text and not text.null_count:
                cause = f"In column {account.name!r}, 'NA' could be a gap or a code like {example!r}."
                account.doubt = FileError(cause, "na", "Use --na NA for a gap, or --text COLUMN for a code.")
            account.remarks.append(f"'NA' is read as a code like {example!r}; --na NA makes it a gap.")
        if len(text) > 1000:
            return text
        if pc.all(pc.is_in(pc.ascii_lower(text).drop_null(), _ANSWERS)).as_py():
            return text.take(
                pc.index_in(pc.ascii_lower(text), pc.ascii_lower(text))
            )  # each one's first spelling
        seen: dict[str, str] = {}
        for level in text.drop_null().to_pylist():
            other = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
            if other != level:
                account.remarks.append(f"{other[:60]!r} and {level[:60]!r} count as different values.")
                break
        return text


# Full-width characters and no-break spaces. NFKC would do more, and make 10² into 102.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    (0xA0, 0x2009, 0x202F), 0x20
)


def _tidy(levels: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(levels), min_count=0).as_py():
        levels = pa.array(
            [unicodedata.normalize("NFC", cell).translate(_NARROW) for cell in levels.to_pylist()]
        )
    return pc.utf8_trim(pc.utf8_trim_whitespace(levels), "\0")


def _without_mark(number: float) -> str:
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _spelled_twice(text: pa.Array, numbers: pa.Array) -> list[str]:
    """Two fractions that differ only in their last zeros, as the diagnoses 250.0 and 250.00 do."""
    if pc.count_distinct(text).as_py() > pc.count_distinct(numbers).as_py():
        seen: dict[float, str] = {}
        for cell, number in zip(text.to_pylist(), numbers.to_pylist(), strict=True):
            if number is not None and "." in cell:
                other = seen.setdefault(number, cell)
                if other != cell and other.rstrip("0") == cell.rstrip("0"):
                    return [other, cell]
    return []


def _count(account: Account, gaps: pa.ChunkedArray) -> None:
    for entry in pc.value_counts(gaps.drop_null().cast(pa.string())).to_pylist():
        account.gaps[entry["values"]] += entry["counts"]


def _blanked(account: Account, column: pa.ChunkedArray, is_gap: pa.ChunkedArray) -> pa.ChunkedArray:
    _count(account, column.filter(is_gap))
    return column.take(pa.array(np.arange(len(column)), mask=is_gap.to_numpy()))
