"""Write a workbook."""

from __future__ import annotations

import datetime
import decimal
import math
import re
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpuboruta.files.sheet import FileError, Sheet

WORKBOOK_ROWS, WORKBOOK_COLUMNS, WORKBOOK_CELL_CHARACTERS = 1_048_575, 16_384, 32_767
WORKBOOK_DIGITS = 15
BATCH_CELLS = 1 << 20


def write_workbook(sheet: Sheet, numbers: list[pa.ChunkedArray | None], path: Path) -> None:
    """`numbers` has, for each column of text, the numbers to write in place of its cells, if any."""
    import xlsxwriter

    if len(sheet.names) > WORKBOOK_COLUMNS:
        raise FileError(f"A workbook holds {WORKBOOK_COLUMNS:,} columns. Write .csv or .parquet.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(str(path), {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        page = book.add_worksheet()
        page.freeze_panes(1, 0)
        write = _CellWriter(book, page)
        for position, name in enumerate(sheet.header):
            page.set_column(position, position, min(max(len(name) + 2, 12), 40))
            write(0, position, name)
        step = BATCH_CELLS // len(sheet.names)
        for start in range(0, sheet.cells.num_rows, step):
            batch = slice(start, start + step)
            columns = [
                _values(sheet, name, parsed, batch) for name, parsed in zip(sheet.names, numbers, strict=True)
            ]
            for row, values in enumerate(zip(*columns, strict=True), start + 1):
                for position, value in enumerate(values):
                    write(row, position, value)
        try:
            book.close()  # not after an error, as `with` would: packing a large workbook takes minutes
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _values(sheet: Sheet, name: str, numbers: pa.ChunkedArray | None, rows: slice) -> list[Any]:
    if name in sheet.mixed:
        return sheet.mixed[name][rows]
    values = sheet.cells[name][rows].to_pylist()
    if numbers is None:
        return values
    return [
        value if number is None else number
        for value, number in zip(values, numbers[rows].to_pylist(), strict=True)
    ]


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


class _CellWriter:
    """Writes each value by its type, so that text never becomes a formula, a link or a number."""

    def __init__(self, book: Any, page: Any) -> None:
        self.page = page
        self.time_formats = {
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.time: book.add_format({"num_format": "hh:mm:ss"}),
            datetime.timedelta: book.add_format({"num_format": "[h]:mm:ss"}),
        }

    def __call__(self, row: int, column: int, value: Any) -> None:
        if value is None or value == "" or value != value:
            return
        if isinstance(value, bool):
            self.page.write_boolean(row, column, value)
        elif _fits_a_number_cell(value):
            self.page.write_number(row, column, _ExactFloat(value))
        elif _fits_a_date_cell(value):
            style = next(style for kind, style in self.time_formats.items() if isinstance(value, kind))
            self.page.write_datetime(row, column, value, style)
        else:
            self._write_text(row, column, str(value))

    def _write_text(self, row: int, column: int, text: str) -> None:
        if len(text) > WORKBOOK_CELL_CHARACTERS:
            raise FileError(f"A text in row {row + 1:,} is too long for a workbook. Write .csv or .parquet.")
        if re.fullmatch("<r>.*</r>", text, re.DOTALL):  # XlsxWriter would take this for its own markup
            self.page.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self.page.write_string(row, column, text)


def _fits_a_number_cell(value: Any) -> bool:
    if isinstance(value, int | decimal.Decimal):
        return len(decimal.Decimal(value).as_tuple().digits) <= WORKBOOK_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def _fits_a_date_cell(value: Any) -> bool:
    """Excel has no time zones, nothing below a millisecond, no negative times, and a false day in 1900."""
    if isinstance(value, datetime.timedelta):
        return value.days >= 0 and not value.microseconds % 1000 and not getattr(value, "nanoseconds", 0)
    is_finer = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    is_plain = getattr(value, "tzinfo", None) is None and getattr(value, "year", 1901) > 1900
    return isinstance(value, datetime.date | datetime.time) and is_plain and not is_finer
