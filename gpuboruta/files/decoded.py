"""Sheets from the formats that `decoder.py` decodes: workbooks, and Stata, SPSS, SAS and ARFF files."""

from __future__ import annotations

import datetime
import pickle
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from gpuboruta.files import decoder
from gpuboruta.files.formats import WORKBOOK_SUFFIXES
from gpuboruta.files.layout import HEAD_ROWS, find_header, title_note
from gpuboruta.files.limits import check_columns, check_memory
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, match_name, quoted, unique_names

_FAR_CELL = "Look for a stray cell far from the table (Ctrl+End goes there), or save the table as .csv."


def list_sheets(path: Path) -> list[str]:
    """The names of a workbook's worksheets, in order; none for any other file."""
    return list(_decode("sheet_names", path)) if path.suffix.lower() in WORKBOOK_SUFFIXES else []


def read_workbook(path: Path, options: ReadOptions) -> Sheet:
    is_visible = _decode("sheet_names", path)
    if options.sheet is not None:
        names = [match_name(options.sheet, list(is_visible), "sheet", "sheet")]
    elif not (names := [name for name in is_visible if is_visible[name]]):
        raise FileError("The workbook has no visible worksheet.", "sheet", "Name one with --sheet.")
    name, columns = _decode("largest_sheet", path, names)
    tops = (column[: HEAD_ROWS + (options.header_row or 0)] for column in columns)
    head = [[_as_text(_plain(cell)) for cell in row] for row in zip(*tops, strict=True)]
    position = find_header(head, options.header_row)
    if position is None:
        sheet = _sheet_of([""] * len(columns), columns)
    else:
        named = zip(head[position], (column[position + 1 :] for column in columns), strict=True)
        used = [(title, cells) for title, cells in named if title.strip() or cells.count(None) < len(cells)]
        sheet = _sheet_of([title for title, _ in used], [cells for _, cells in used])
    if len(names) > 1:
        sheet.notes.append(f"Read {name!r}, the largest of {len(names)} sheets; --sheet chooses another.")
    sheet.notes += title_note(head, position)
    return sheet


def read_labelled(path: Path, options: ReadOptions) -> Sheet:
    variables = _decode("variables", path, options.encoding)
    header, columns, gaps, labelled, partly = [], [], {}, [], []
    for name, values, labels, missing in variables:
        if labels and set(values) - {None} - missing <= labels.keys():
            uses = Counter(labels.values())
            labels = {
                code: text if uses[text] == 1 else f"{text} ({_plain(code)})" for code, text in labels.items()
            }
            spelled = {value: labels.get(value, _as_text(_plain(value))) for value in set(values) - {None}}
            values = pa.array([spelled.get(value) for value in values], pa.string()).dictionary_encode()
            missing = {spelled[value] for value in missing if value in spelled}
            labelled += [name] if any(code != text for code, text in labels.items()) else []
        elif labels:
            partly.append(name)
        header.append(name)
        columns.append(values)
        gaps[name] = [_plain(value) for value in missing]
    sheet = _sheet_of(header, columns)
    sheet.declared_gaps = {
        name: gaps[title] for name, title in zip(sheet.names, header, strict=True) if gaps[title]
    }
    if labelled:
        sheet.notes.append(f"Value labels stand for the codes in {quoted(labelled)}.")
    if partly:
        sheet.notes.append(f"Only some values have labels in {quoted(partly)}, so the codes are kept.")
    return sheet


def _decode(job: str, path: Path, *arguments: Any) -> Any:
    """Run a function of `decoder`, and end it if it takes more memory than the file may."""
    advice = _FAR_CELL if path.suffix.lower() in WORKBOOK_SUFFIXES else "Save it as plain .csv."
    request: bytes | None = pickle.dumps((job, (path, *arguments)))
    command = [sys.executable, "-P", decoder.__file__]  # -P, or numbers.py here would hide Python's own
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    answer, _ = child.communicate(request, timeout=0.02)
                    break
                request = None
                with suppress(psutil.Error):
                    process = psutil.Process(child.pid)  # on Windows, a launcher of the real one
                    family = [process, *(process.children() if psutil.WINDOWS else ())]
                    check_memory(path, sum(member.memory_info().rss for member in family), advice)
        finally:
            child.kill()
    if child.returncode:
        raise FileError(f"{path.name} cannot be read: it seems to be damaged.")
    result, error, is_encoding = pickle.loads(answer)
    if is_encoding:
        raise FileError(
            f"{path.name} has text in another encoding.", "encoding", "Name it, as in --encoding cp1252."
        )
    if error and error.startswith("Cell limit exceeded"):
        raise FileError(f"A sheet of {path.name} spans too many cells. {advice}")
    if error:
        raise FileError(f"{path.name} cannot be read as {path.suffix}: {error[:200]}")
    return result


def _sheet_of(header: list[str], columns: list[Any]) -> Sheet:
    """Each column is an Arrow array, or a list of cells that becomes one: of text, where types are mixed."""
    check_columns(len(columns))
    arrays, mixed = {}, {}
    for name, column in zip(unique_names(header), columns, strict=True):
        if isinstance(column, pa.Array):
            arrays[name] = column
            continue
        values = [_plain(cell) for cell in column]
        types = {type(value) for value in values if value is not None}
        if types == {datetime.date, datetime.datetime}:  # a time of midnight reads as a date
            values = [value and datetime.datetime.fromisoformat(value.isoformat()) for value in values]
        elif len(types) > 1 and types != {int, float}:
            mixed[name], values = values, [None if value is None else str(value) for value in values]
        arrays[name] = pa.array(values)
    return Sheet(pa.table(arrays), header, mixed=mixed)


def _plain(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)
