"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gpuboruta.files.layout import HEAD_ROWS, drop_empty, find_header, title_note
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, match_name, unique_names

_ARROW_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({datetime.date}): pa.date32(),
    frozenset({datetime.datetime}): pa.timestamp("ms"),
    frozenset({datetime.time}): pa.time64("us"),
    frozenset({datetime.timedelta}): pa.duration("ms"),
    frozenset({str}): pa.string(),
}


def read_workbook(path: Path, options: ReadOptions) -> Sheet:
    try:
        rows, notes = _read_rows(path, options.sheet)
    except CalamineError as error:
        raise FileError(f"{path.name} cannot be read as a workbook: {error}") from error
    head = [[_as_text(_plain(cell)) for cell in row] for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    position = find_header(head, options.header_row)
    body = rows if position is None else rows[position + 1 :]
    if not body:
        raise FileError("The sheet has column names but no rows.")

    columns, mixed = [], set()
    for cells in zip(*body, strict=True):
        column, is_mixed = _to_column(cells)
        columns.append(column)
        if is_mixed:
            mixed.add(len(columns) - 1)
    full_header = [""] * len(columns) if position is None else head[position]
    kept, header, used = drop_empty(columns, full_header)
    names = unique_names(header)
    untyped = frozenset(name for name, source in zip(names, used, strict=True) if source in mixed)
    return Sheet(pa.table(kept, names=names), header, untyped, notes=notes + title_note(head, position))


def _read_rows(path: Path, wanted: str | None) -> tuple[list[list[Any]], list[str]]:
    with CalamineWorkbook.from_path(str(path)) as book:
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [match_name(wanted, [sheet.name for sheet in worksheets], "sheet")]
        if not names:
            raise FileError("The workbook has no visible worksheet. Name one with --sheet.")
        largest = max(map(book.get_sheet_by_name, names), key=lambda sheet: sheet.height * sheet.width)
        note = f"Read {largest.name!r}, the largest of {len(names)} sheets; --sheet chooses another."
        return largest.to_python(skip_empty_area=False), [note] if len(names) > 1 else []


def _to_column(cells: Sequence[Any]) -> tuple[pa.ChunkedArray, bool]:
    """A typed column, or a text one where types are mixed, and whether they were."""
    values = [_plain(cell) for cell in cells]
    types = frozenset(type(value) for value in values if value is not None)
    if types == {datetime.date, datetime.datetime}:  # a time of midnight reads as a date
        values = [datetime.datetime.fromisoformat(value.isoformat()) if value else None for value in values]
        types = frozenset({datetime.datetime})
    if types in _ARROW_TYPES:
        return pa.chunked_array([pa.array(values, _ARROW_TYPES[types])]), False
    return pa.chunked_array([pa.array(map(_as_text, values), pa.string())]), True


def _plain(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)
