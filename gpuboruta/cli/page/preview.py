"""Each column of an upload: a few of its values, and how a run would read it."""

from itertools import islice
from typing import Any

import pyarrow as pa

from gpuboruta.cli.page.words import for_page, problem_of
from gpuboruta.files import ReadOptions, Sheet
from gpuboruta.files.rows import data_rows
from gpuboruta.files.values import Account, ColumnReader
from gpuboruta.report.labels import KIND_WORDS, shorten
from gpuboruta.report.wording import sentence
from gpuboruta.table import as_table

SHOWN_VALUES = 3
_ROWS_SEARCHED = 50  # for values that differ


def preview(sheet: Sheet, options: ReadOptions) -> dict[str, Any]:
    rows, notes = data_rows(sheet, options.na)
    reader, head = ColumnReader(sheet, options, rows), sheet.cells.slice(rows[0], _ROWS_SEARCHED)
    return {
        "rows": len(rows),
        "notes": list(map(for_page, [*sheet.notes, *notes])),
        "columns": [
            {"name": name, "values": _first_values(cells), **_reading(reader, name)}
            for name, cells in zip(sheet.names, head.columns, strict=True)
        ],
    }


def _first_values(cells: pa.ChunkedArray) -> list[str]:
    distinct = dict.fromkeys(str(cell) for cell in cells.to_pylist() if cell not in (None, ""))
    return [shorten(value[:200], 24) for value in islice(distinct, SHOWN_VALUES)]


def _reading(reader: ColumnReader, name: str) -> dict[str, Any]:
    """A column that cannot be read stops no other, since it may be left out."""
    account = Account(name)
    try:
        column = reader.read(account)
        kind = as_table(pa.table({name: column.drop_null().slice(0, 1)})).kinds[0]
    except ValueError as error:
        return {"kind": "unclear", "remark": problem_of(error)["message"]}
    remarks = [f"{column.null_count:,} missing"] if column.null_count else []
    return {
        "kind": KIND_WORDS[kind] if column.null_count < len(column) else "empty",
        "remark": for_page(" ".join(map(sentence, [*remarks, *account.remarks]))),
    }
