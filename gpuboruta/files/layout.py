"""Where the table lies among titles and empty rows, in a text file or a worksheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.sheet import FileError

HEAD_ROWS = 100
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


def find_header(rows: Sequence[Sequence[str]], header_row: int | None) -> int | None:
    """The index of the row of column names among a file's first rows; None when there is none."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled):
        raise FileError("The file is empty.")
    if header_row is not None:
        if not 0 <= header_row <= len(rows):
            raise FileError(f"--header-row {header_row} is outside the file.")
        return header_row - 1 if header_row else None

    width = max(filled)
    first_full = filled.index(width)
    first_wide = next(index for index, count in enumerate(filled) if count > width / 2)
    # Export details and group labels can be wide too, but then a full row of words follows them.
    if not _numbers(rows[first_full]) and _has_number_column(rows[first_full + 1 :]):
        return first_full
    if _looks_like_data(rows[first_wide], rows[first_wide + 1 :]):
        raise FileError(
            f"Row {first_wide + 1} looks like data, not column names. Use --header-row 0 if the file "
            "has no names, or --header-row N to say which row holds them."
        )
    return first_wide


def title_note(rows: Sequence[Sequence[str]], header: int | None) -> list[str]:
    if any(cell.strip() for row in rows[: header or 0] for cell in row):
        return [f"The column names are in row {(header or 0) + 1}; the rows above it were skipped."]
    return []


def drop_empty(
    columns: list[pa.ChunkedArray], header: list[str]
) -> tuple[list[pa.ChunkedArray], list[str], list[int]]:
    """Leave out rows with no value, and columns with neither name nor value; also says which columns stay."""
    used = [j for j, name in enumerate(header) if name.strip() or not pc.all(is_blank(columns[j])).as_py()]
    columns, header = [columns[j] for j in used], [header[j] for j in used]
    if len(columns) > 1:
        blank = is_blank(columns[0])
        for column in columns[1:]:
            if not pc.any(blank).as_py():
                break
            blank = pc.and_(blank, is_blank(column))
        if pc.any(blank).as_py():
            columns = [column.filter(pc.invert(blank)) for column in columns]
    return columns, header, used


def is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(column.type):
        return pc.fill_null(pc.equal(pc.ascii_trim_whitespace(column), ""), True)
    return pc.is_null(column)


def _numbers(row: Sequence[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row if _NUMBER.fullmatch(cell)]


def _has_number_column(rows: Sequence[Sequence[str]]) -> bool:
    columns = zip_longest(*(row for row in rows[:20] if any(row)), fillvalue="")
    return any(2 * len(_numbers(column)) > len(column) for column in columns)


def _looks_like_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    numbers, others = _numbers(row), [_numbers(other) for other in below[:5]]
    if not numbers or not others or len(numbers) < max(map(len, others)):
        return False
    # Years, wavelengths and positions make good names. They come in order.
    return not _in_order(numbers) or (len(numbers) < 8 and any(number % 1 for number in numbers))


def _in_order(numbers: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(numbers)]
    if len(numbers) < 8:
        return bool(steps) and (set(steps) == {1} or all(1900 <= number <= 2100 for number in numbers))
    return min(steps) > 0 or max(steps) < 0
