"""Write a sheet's columns with every value as it was read."""

from __future__ import annotations

import bz2
import codecs
import datetime
import decimal
import gzip
import lzma
import math
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.core.atomic import replacing
from gpuboruta.files.reading import FEATHER_SUFFIXES, PARQUET_SUFFIXES
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet
from gpuboruta.files.values import ColumnReader

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
COMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": partial(gzip.open, mode="wb", compresslevel=6),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
    ".zst": lambda path: pa.output_stream(str(path), compression="zstd"),
}
WORKBOOK_ROWS, WORKBOOK_COLUMNS, WORKBOOK_CELL_CHARACTERS = 1_048_575, 16_384, 32_767
WORKBOOK_DIGITS = 15
BATCH_ROWS = 16_384


def check_format(path: Path, rows: int = 0) -> str:
    """The extension that decides the format of `path`. Raises `FileError` if it cannot be written."""
    suffix = path.suffix.lower()
    inner = path.with_suffix("").suffix.lower()
    if suffix in COMPRESSORS and inner in TEXT_SUFFIXES:
        return inner
    if suffix not in (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, *FEATHER_SUFFIXES, ".xlsx"):
        raise FileError(
            f"Cannot write {path.name}: end the name in .csv, .tsv, .csv.gz, .xlsx, .parquet or .feather."
        )
    if suffix == ".xlsx" and rows > WORKBOOK_ROWS:
        raise FileError(f"A workbook holds {WORKBOOK_ROWS:,} rows, not {rows:,}. Write .csv or .parquet.")
    return suffix


def write_sheet(sheet: Sheet, names: Sequence[str], path: Path, options: ReadOptions | None = None) -> None:
    """Write the named columns, in the sheet's order, in the format that the extension of `path` names."""
    suffix = check_format(path, sheet.cells.num_rows)
    wanted = set(names)
    positions = [position for position, name in enumerate(sheet.names) if name in wanted]
    kept = replace(sheet, cells=sheet.cells.select(positions), header=[sheet.header[j] for j in positions])
    with replacing(path) as scratch:
        if suffix in TEXT_SUFFIXES:
            own = sheet.delimiter if sheet.delimiter in (",", ";", "|") else ","
            opener = COMPRESSORS.get(path.suffix.lower(), lambda plain: plain.open("wb"))
            with opener(scratch) as stream:
                _write_delimited(kept, stream, "\t" if suffix == ".tsv" else own)
            return
        reader = ColumnReader(sheet, options or ReadOptions())
        if suffix == ".xlsx":
            _write_workbook(kept, reader, scratch)
        else:
            _write_columnar(kept, reader, scratch, suffix)


def _write_delimited(sheet: Sheet, stream: Any, delimiter: str) -> None:
    # Arrow's own writer quotes every string, which here would be every number too.
    def encode(columns: Sequence[pa.Array]) -> pa.Buffer:
        cells = [_quote(_as_text(column).fill_null(""), delimiter) for column in columns]
        if len(cells) == 1:
            cells = [pc.if_else(pc.equal(cells[0], ""), '""', cells[0])]  # or it would be a blank line
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", sheet.newline)
        return _text_bytes(pc.binary_join_element_wise(*cells, delimiter))

    if sheet.byte_order_mark:
        stream.write(codecs.BOM_UTF8)
    stream.write(encode([pa.array([name]) for name in sheet.header]))
    batches = [batch.columns for batch in sheet.cells.to_batches(BATCH_ROWS) if batch.num_rows]
    threads = pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(batches), 4 * threads):
            for encoded in pool.map(encode, batches[start : start + 4 * threads]):
                stream.write(encoded)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_duration(column.type) or pa.types.is_nested(
        column.type
    ):  # Arrow drops the unit, or refuses
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    return column.cast(pa.string())


def _text_bytes(text: pa.Array) -> pa.Buffer:
    """All the cells of a string array, end to end."""
    _, offsets, characters = text.buffers()
    ends = memoryview(offsets).cast("B")[: 4 * (text.offset + len(text) + 1)].cast("i")
    return characters[ends[text.offset] : ends[-1]] if characters else pa.py_buffer(b"")


def _quote(text: pa.Array, delimiter: str) -> pa.Array:
    special = delimiter + '"\r\n'
    everything = _text_bytes(text).to_pybytes()
    if not any(character in everything for character in special.encode()):
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)


def _lossless_numbers(sheet: Sheet, name: str, reader: ColumnReader) -> pa.ChunkedArray | None:
    """An untyped column as numbers, unless that would lose a leading zero, a digit, a sign or a unit."""
    if name not in sheet.untyped:
        return None
    cells = sheet.cells[name]
    try:
        numbers, _ = reader.read(name, cells)
    except FileError:
        return None
    if pa.types.is_floating(numbers.type):
        lossy = r"^\s*(-?0\d|\+|-?\d{16,}\s*$)|(\d\.?){19}"
    elif pa.types.is_integer(numbers.type):
        lossy = r"^\s*(-?0\d|\+)"
    else:
        return None
    changed = pc.match_substring_regex(cells, lossy + r"|[^-+\d.,eE\s]|[eE]$")
    # A code such as -999 that --na names is still a value of the file.
    coded = pc.and_(pc.is_null(numbers), pc.match_substring_regex(cells, r"\d"))
    return None if pc.any(pc.or_(pc.and_(changed, pc.is_valid(numbers)), coded)).as_py() else numbers


def _write_columnar(sheet: Sheet, reader: ColumnReader, path: Path, suffix: str) -> None:
    columns = []
    for name in sheet.names:
        numbers = _lossless_numbers(sheet, name, reader)
        columns.append(sheet.cells[name] if numbers is None else numbers)
    usable = all(sheet.header) and len(set(sheet.header)) == len(sheet.header)
    table = pa.table(columns, names=sheet.header if usable else sheet.names)
    if suffix in PARQUET_SUFFIXES:
        from pyarrow.parquet import write_table

        write_table(table, str(path))
    else:
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table.unify_dictionaries())


def _write_workbook(sheet: Sheet, reader: ColumnReader, path: Path) -> None:
    import xlsxwriter

    if len(sheet.names) > WORKBOOK_COLUMNS:
        raise FileError(f"A workbook holds {WORKBOOK_COLUMNS:,} columns. Write .csv or .parquet.")
    numbers = [_lossless_numbers(sheet, name, reader) for name in sheet.names]
    with xlsxwriter.Workbook(str(path), {"constant_memory": True}) as book:
        page = book.add_worksheet()
        page.freeze_panes(1, 0)
        write = _CellWriter(book, page)
        for position, name in enumerate(sheet.header):
            page.set_column(position, position, min(max(len(name) + 2, 12), 40))
            write(0, position, name)
        for start in range(0, sheet.cells.num_rows, BATCH_ROWS):
            columns = [
                _workbook_values(cells, parsed, start)
                for cells, parsed in zip(sheet.cells.columns, numbers, strict=True)
            ]
            for row, values in enumerate(zip(*columns, strict=True), start + 1):
                for position, value in enumerate(values):
                    write(row, position, value)


def _workbook_values(cells: pa.ChunkedArray, numbers: pa.ChunkedArray | None, start: int) -> list[Any]:
    values = cells.slice(start, BATCH_ROWS).to_pylist()
    if numbers is None:
        return values
    parsed = numbers.slice(start, BATCH_ROWS).to_pylist()
    return [value if number is None else number for value, number in zip(values, parsed, strict=True)]


class _CellWriter:
    """Writes each value by its type, so that text never becomes a formula, a link or a number."""

    def __init__(self, book: Any, page: Any) -> None:
        self.page = page
        self.time_formats = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            datetime.time: book.add_format({"num_format": "hh:mm:ss"}),
            datetime.timedelta: book.add_format({"num_format": "[h]:mm:ss"}),
        }

    def __call__(self, row: int, column: int, value: Any) -> None:
        if value is None or value == "" or value != value:
            return
        if isinstance(value, bool):
            self.page.write_boolean(row, column, value)
        elif _fits_a_number_cell(value):
            self.page.write_number(row, column, value)
        elif type(value) in self.time_formats and _fits_a_date_cell(value):
            self.page.write_datetime(row, column, value, self.time_formats[type(value)])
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
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1901) > 1900
