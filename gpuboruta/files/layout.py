"""Which of a file's first rows holds the column names, in a text file or a worksheet."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from gpuboruta.files.numbers import is_gap, is_number
from gpuboruta.files.sheet import FileError, quoted

HEAD_ROWS = 100
PROBED_COLUMNS = 200
Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, header_row: int | None) -> int | None:
    """The index of the row of column names among a file's first rows; None when there is none."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled):
        raise FileError("The file is empty, or its first rows are.", "header-row")
    if header_row is not None:
        if not 0 <= header_row <= len(rows):
            raise FileError(f"Row {header_row} is outside the file.", "header-row", "Correct --header-row.")
        return header_row - 1 if header_row else None

    width = max(filled)
    first_wide = next(index for index, count in enumerate(filled) if count > width / 2)
    # Export details, comments and group labels can be wide too, but then a full row of words follows them.
    full = [index for index, count in enumerate(filled) if count == width]
    first_full = next((index for index in full if not rows[index][0].startswith("# ")), full[0])
    tops = above_numbers(rows[first_full:])
    skips_data = any(sum(map(is_number, row)) > 1 for row in rows[first_wide:first_full])
    if tops and not skips_data and not any(is_number(top) or is_gap(top) for top in tops):
        return first_full
    if _looks_like_data(rows[first_wide:]):
        raise FileError(
            f"Row {first_wide + 1} looks like data, not column names.",
            "header-row",
            "Use --header-row 0 if the file has no names, or --header-row N to say which row holds them.",
        )
    return first_wide


def title_note(rows: Rows, header: int | None) -> list[str]:
    titles = [" ".join(row).strip() for row in rows[: header or 0] if "".join(row).strip()]
    if not titles:
        return []
    return [f"The column names are in row {(header or 0) + 1}. Skipped above them: {quoted(titles, 3)}."]


def above_numbers(rows: Rows) -> list[str]:
    """The first row's cells in those columns that hold mostly numbers below it."""
    return [top for top, below in _columns(rows) if 2 * sum(map(is_number, below[:20])) > len(below[:20])]


def _columns(rows: Rows) -> list[tuple[str, list[str]]]:
    """Each column's first cell, and its other cells but for gaps. Of a wide table, those at either end."""
    columns = list(zip_longest(*rows, fillvalue=""))
    del columns[PROBED_COLUMNS:-PROBED_COLUMNS]
    return [(top.strip(), [cell.strip() for cell in rest if not is_gap(cell)]) for top, *rest in columns]


def _looks_like_data(rows: Rows) -> bool:
    tops = [top for top in above_numbers(rows) if not is_gap(top)]
    if not all(map(is_number, tops)):
        return False
    if not tops:
        recurs = [top in below for top, below in _columns(rows) if not is_gap(top)]
        return 2 * sum(recurs) > len(recurs)
    # Years, wavelengths and positions make good names. They come in order.
    numbers = [float(top.replace(",", ".")) for top in tops]
    steps = [after - before for before, after in pairwise(numbers)]
    if len(numbers) >= 8:
        return not (min(steps) > 0 or max(steps) < 0)
    are_years = all(1900 <= number <= 2100 for number in numbers)
    return not steps or any(number % 1 for number in numbers) or not (set(steps) == {1} or are_years)
