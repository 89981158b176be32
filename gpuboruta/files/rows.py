"""Which of a sheet's rows hold data. The others stay in the sheet, and so in what is written."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.layout import HEAD_ROWS, PROBED_COLUMNS, above_numbers
from gpuboruta.files.numbers import is_gap, is_number, parse_numbers, split_units
from gpuboruta.files.sheet import FileError, Sheet, is_text, quoted

_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|totale|totaal|итого|合計|合计|总计", re.IGNORECASE
)
_MOST_FOOTNOTES = 10


def data_rows(sheet: Sheet, gap_words: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The places of the rows that are not empty and hold no units, footnote or totals; and what to say."""
    columns, notes = sheet.cells.columns, []
    rows = np.flatnonzero(~_empty_rows(columns))
    if not len(rows):
        raise FileError("The file has column names but no rows.")
    if empty := sheet.cells.num_rows - len(rows):
        notes.append(f"{empty:,} empty row(s) are not used as data.")
    if len(rows) < 4:
        return rows, notes
    if units := _units(columns[:PROBED_COLUMNS], rows, gap_words):
        rows = rows[1:]
        notes.append(f"The row under the column names holds units or labels ({quoted(units, 3)}), not data.")
    for _ in range(min(_MOST_FOOTNOTES, len(rows) - 3)):
        if not (footnote := _footnote(columns, rows)):
            break
        rows = rows[:-1]
        notes.append(f"The line {footnote[:60]!r} under the table is not used as data.")
    for column in filter(is_text, columns[:PROBED_COLUMNS]):
        label = _cell(column, rows[-1])
        if _TOTAL.fullmatch(label.strip(" :")) and pc.sum(pc.equal(column, label)).as_py() == 1:
            if is_number(_cell(column, rows[0])) or any(
                _ends_blank(other, rows) or _adds_up(other, rows) for other in columns[:PROBED_COLUMNS]
            ):
                return rows[:-1], [*notes, "The last row holds totals, so it is not used as data."]
            return rows, [*notes, f"The last row says {label!r} but sums no column, so it is used as data."]
    return rows, notes


def take_rows(column: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    if rows[-1] - rows[0] + 1 == len(rows):
        return column.slice(rows[0], len(rows))
    wanted = np.zeros(len(column), bool)  # `take` would join the chunks first, which can overflow
    wanted[rows] = True
    return column.filter(wanted)


def is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(column):
        return pc.fill_null(pc.equal(pc.ascii_trim_whitespace(column), ""), True)
    return pc.is_null(column)


def _empty_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    empty = np.ones(len(columns[0]), bool)
    for column in columns:
        if not empty.any():
            break
        empty &= is_blank(column).to_numpy()
    return empty


def _cell(column: pa.ChunkedArray, row: int) -> str:
    cell = column[int(row)]
    return cell.as_py() or "" if is_text(column) else "0" if cell.is_valid else ""


def _units(columns: list[pa.ChunkedArray], rows: np.ndarray, gap_words: Sequence[str]) -> list[str]:
    """The first row's words, if it has words that occur nowhere else, and no number, above the numbers."""
    head = [[_cell(column, row).strip() for column in columns] for row in rows[: HEAD_ROWS // 4]]
    if not "".join(head[0]).strip("-:"):  # no units, or a rule under the names
        return [cell for cell in head[0] if cell]
    tops = above_numbers(head)
    words = [top for top in tops if not is_gap(top) and top not in gap_words]
    if (
        len(tops) < 2
        or not words
        or any(re.match(r"\W{0,2}\d|[-+]?inf", word, re.IGNORECASE) for word in words)
    ):
        return []
    # With other cells filled and one word, it could be an ordinary row with a remark for a number.
    if len(words) == 1 and sum(map(bool, head[0])) > 1:
        return []
    texts = [(column, top) for column, top in zip(columns, head[0], strict=True) if top in words]
    return [] if any(pc.sum(pc.equal(column, top)).as_py() > 1 for column, top in texts) else words


def _footnote(columns: list[pa.ChunkedArray], rows: np.ndarray) -> str | None:
    """The last row's text, if that is all it holds and it is unlike the cells of its column."""
    filled = (column for column in columns if _cell(column, rows[-1]).strip())
    column = next(filled)
    if next(filled, None) is not None or len(columns) == 1 or not is_text(column):
        return None
    text, first = _cell(column, rows[-1]).strip(), _cell(column, rows[0]).strip()
    if is_gap(text) or not re.search(r"[^\W\d]{3}", text):
        return None
    is_unlike = not first or is_number(first) or len(text.split()) > len(first.split()) + 1 or ": " in text
    return text if is_unlike else None


def _ends_blank(column: pa.ChunkedArray, rows: np.ndarray) -> bool:
    """Whether the last row leaves blank a column that most rows fill."""
    return not _cell(column, rows[-1]).strip() and is_blank(take_rows(column, rows)).to_numpy().mean() < 0.5


def _adds_up(column: pa.ChunkedArray, rows: np.ndarray) -> bool:
    if not (is_text(column) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return False
    if not re.search(r"\d", _cell(column, rows[-1])):
        return False
    text = pc.utf8_trim_whitespace(take_rows(column, rows).cast(pa.string()).combine_chunks())
    bare, _ = split_units(pc.replace_substring_regex(text, "[\xa0\u202f]", " "))
    for mark in ".,":
        numbers = parse_numbers(bare, mark).cast(pa.float64(), safe=False)
        total, added = numbers[-1].as_py(), pc.sum(numbers[:-1]).as_py()
        if total and added and abs(total - added) <= 0.01 * abs(total):  # the cells may be rounded
            return True
    return False
