"""Write a sheet's columns with every cell as it was read."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.core.atomic import replacing
from gpuboruta.files.formats import CODECS, FEATHER_SUFFIXES, PARQUET_SUFFIXES, TEXT_SUFFIXES, through_codec
from gpuboruta.files.lossless import lossless_numbers
from gpuboruta.files.rows import data_rows
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, quoted, text_bytes
from gpuboruta.files.values import ColumnReader
from gpuboruta.files.xlsx import WORKBOOK_ROWS, write_workbook

BATCH_ROWS = 16_384
# Apostrophes that are there already count too, or =a and '=a would become the same.
_FORMULA = r"^['\s]*[-=+@]"
_HARMLESS = r"^\s*([-+]?[\d.,]+([eE][-+]?\d+)?%?|-+)\s*$"


def check_format(path: Path, rows: int = 0) -> str:
    """The extension that decides the format of `path`. Raises `FileError` if it cannot be written."""
    suffix = path.suffix.lower()
    inner = path.with_suffix("").suffix.lower()
    if suffix in CODECS and inner in TEXT_SUFFIXES:
        return inner
    if suffix not in (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, *FEATHER_SUFFIXES, ".xlsx"):
        raise FileError(
            f"Cannot write {path.name}: end the name in .csv, .tsv, .csv.gz, .xlsx, .parquet or .feather."
        )
    if suffix == ".xlsx" and rows > WORKBOOK_ROWS:
        raise FileError(f"A workbook holds {WORKBOOK_ROWS:,} rows, not {rows:,}. Write .csv or .parquet.")
    return suffix


def write_sheet(
    sheet: Sheet, names: Sequence[str], path: Path, options: ReadOptions | None = None
) -> list[str]:
    """Write the named columns, in the sheet's order, in the format that the extension of `path` names.

    Returns notes on any cells that had to change.
    """
    return write_sheets([(sheet, path)], names, options)


def write_sheets(
    sheets: Iterable[tuple[Sheet, Path]], names: Sequence[str], options: ReadOptions | None = None
) -> list[str]:
    """Like `write_sheet` for each, but no file is replaced until all are written."""
    notes = []
    with ExitStack() as finished:
        for sheet, path in sheets:
            check_format(path, sheet.cells.num_rows)
            try:
                notes += _write(
                    sheet, set(names), path, finished.enter_context(replacing(path)), options or ReadOptions()
                )
            except (pa.ArrowException, OverflowError) as error:
                raise FileError(f"Cannot write {path.name}: {error}. Try another format.") from error
    return list(dict.fromkeys(notes))


def _write(sheet: Sheet, wanted: set[str], path: Path, scratch: Path, options: ReadOptions) -> list[str]:
    suffix = check_format(path)
    positions = [position for position, name in enumerate(sheet.names) if name in wanted]
    kept = replace(sheet, cells=sheet.cells.select(positions), header=[sheet.header[at] for at in positions])
    if suffix in TEXT_SUFFIXES:
        kept, notes = (kept, []) if sheet.delimiter else _as_inert_text(kept)
        keeps_own = sheet.delimiter in (",", ";", "|") or (sheet.delimiter, suffix) == ("\t", ".txt")
        delimiter = "\t" if suffix == ".tsv" else sheet.delimiter if sheet.delimiter and keeps_own else ","
        with scratch.open("wb") as file, through_codec(file, path.suffix.lower(), "wb") as stream:
            _write_delimited(kept, stream, delimiter)
        return notes
    reader = ColumnReader(sheet, options, data_rows(sheet, options.na)[0])
    numbers = [lossless_numbers(reader, name, keeps_words=suffix == ".xlsx") for name in kept.names]
    if suffix == ".xlsx":
        write_workbook(kept, numbers, scratch)
    else:
        _write_columnar(kept, numbers, scratch, suffix)
    return []


def _as_inert_text(sheet: Sheet) -> tuple[Sheet, list[str]]:
    """A typed sheet as text, with an apostrophe before any that a spreadsheet would take for a formula."""
    changed = []

    def inert(name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
        is_formula = pc.and_not(
            pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS)
        )
        if not pc.any(is_formula).as_py():
            return text
        changed.append(name)
        return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)

    header = inert("the column names", pa.array(sheet.header)).to_pylist()
    columns = [
        column if pa.types.is_primitive(column.type) else inert(name, _as_text(column))
        for name, column in zip(sheet.names, sheet.cells.columns, strict=True)
    ]
    note = f"Text that would be a formula has an apostrophe before it in {quoted(changed)}; .xlsx needs none."
    return replace(sheet, cells=pa.table(columns, names=sheet.names), header=header), [
        note
    ] if changed else []


def _write_delimited(sheet: Sheet, stream: Any, delimiter: str) -> None:
    # Arrow's own writer quotes every string, which here would be every number too.
    def encode(columns: Sequence[pa.Array]) -> bytes:
        cells = [_quote(_as_text(column).fill_null(""), delimiter) for column in columns]
        if len(cells) == 1:
            cells = [pc.if_else(pc.equal(cells[0], ""), '""', cells[0])]  # or it would be a blank line
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", sheet.newline)
        return text_bytes(pc.binary_join_element_wise(*cells, delimiter))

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
    # Arrow drops a duration's unit, and refuses the others.
    if (
        pa.types.is_duration(column.type)
        or pa.types.is_nested(column.type)
        or isinstance(column.type, pa.BaseExtensionType)
    ):
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    return column.cast(pa.string())


def _quote(text: pa.Array, delimiter: str) -> pa.Array:
    special = delimiter + '"\r\n'
    everything = text_bytes(text)
    if not any(character in everything for character in special.encode()):
        return text
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), enclosed, text)


def _write_columnar(sheet: Sheet, numbers: list[pa.ChunkedArray | None], path: Path, suffix: str) -> None:
    columns = [
        cells if parsed is None else parsed
        for cells, parsed in zip(sheet.cells.columns, numbers, strict=True)
    ]
    usable = all(sheet.header) and len(set(sheet.header)) == len(sheet.header)
    table = pa.table(columns, names=sheet.header if usable else sheet.names)
    if suffix in PARQUET_SUFFIXES:
        from pyarrow.parquet import write_table

        write_table(table, str(path))
    else:
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table.unify_dictionaries())
