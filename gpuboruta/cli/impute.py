"""`gpuboruta impute`."""

import argparse
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import gpuboruta
from gpuboruta.cli.inputs import check_destinations, find_columns, read_options, seed_of
from gpuboruta.cli.messages import say, warnings_as_notes
from gpuboruta.files import (
    FileError,
    ReadOptions,
    Sheet,
    Values,
    check_format,
    read_sheet,
    read_values,
    write_sheet,
)
from gpuboruta.files.values import ColumnReader, is_text
from gpuboruta.report.labels import printable


def run(options: argparse.Namespace) -> None:
    paths = _output_paths(options.file, options.output, options.m)
    check_destinations(options.file, paths)
    reading = read_options(options)
    sheet = read_sheet(options.file, reading)
    check_format(paths[0], sheet.cells.num_rows)
    outside = {*find_columns(sheet, options.keep), *([sheet.find(options.target)] if options.target else [])}
    values = read_values(sheet, [name for name in sheet.names if name not in outside], reading)
    for note in (*sheet.notes, *values.notes):
        say(f"Note: {note}")
    table = values.table
    if not table.num_columns:
        raise FileError("Every column is passed through, so there is nothing to fill.")

    with warnings_as_notes(lambda note: say(f"Note: {note}")):
        imputer = gpuboruta.MultipleImputer(options.m, engine=options.engine, random_state=seed_of(options))
        draw = imputer.fit(table).draws(table)
    gaps = {name: _gaps(table[name]) for name in table.column_names if name not in imputer.passed_through_}
    gaps = {name: mask for name, mask in gaps.items() if pc.any(mask).as_py()}
    for number, path in enumerate(paths):
        write_sheet(_filled(sheet, values, draw(number), gaps, reading), sheet.names, path, reading)
        print(printable(path))
    cells = sum(pc.sum(mask).as_py() for mask in gaps.values())
    say(f"Filled {cells:,} cell(s) in {len(gaps):,} column(s), {options.m} time(s). Seed: {imputer.seed_}.")


def _output_paths(source: Path, stem: Path | None, count: int) -> list[Path]:
    """STEM-1.csv and so on, in the format that the stem names, else the source's, else CSV."""
    source_stem, suffix = _split_format(source)
    if stem is None:
        stem = source_stem.with_name(f"{source_stem.name}-imputed")
    else:
        stem, own_suffix = _split_format(stem)
        suffix = own_suffix or suffix
    return [stem.with_name(f"{stem.name}-{number}{suffix or '.csv'}") for number in range(1, count + 1)]


def _split_format(path: Path) -> tuple[Path, str]:
    try:
        is_compressed = check_format(path) != path.suffix.lower()
    except FileError:
        return path, ""
    suffix = "".join(path.suffixes[-2:]) if is_compressed else path.suffix
    return path.with_name(path.name.removesuffix(suffix)), suffix


def _gaps(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_null(column, nan_is_null=True)


def _filled(
    sheet: Sheet, values: Values, completed: pa.Table, gaps: dict[str, pa.ChunkedArray], reading: ReadOptions
) -> Sheet:
    """The sheet with drawn values in its gaps, and every other cell as it was."""
    decimal_comma = ColumnReader(sheet, reading).mark == ","
    columns = dict(zip(sheet.names, sheet.cells.columns, strict=True))
    for name, mask in gaps.items():
        cells, drawn = columns[name], completed[name]
        if is_text(cells) and pa.types.is_floating(drawn.type):
            drawn = drawn.cast(pa.float32() if _fits_single(drawn) else drawn.type).cast(pa.string())
            drawn = pc.replace_substring(drawn, ".", ",") if decimal_comma else drawn
        middle = pc.if_else(mask, drawn.cast(cells.type, safe=False), cells[values.rows])
        parts = (cells[: values.rows.start], middle, cells[values.rows.stop :])
        columns[name] = pa.chunked_array([chunk for part in parts for chunk in part.chunks], cells.type)
    return replace(sheet, cells=pa.table(columns))


def _fits_single(numbers: pa.ChunkedArray) -> bool:
    """Whether seven digits hold every observed value's size and spread, so that a draw needs no more."""
    low, high = (bound.as_py() for bound in pc.min_max(numbers).values())
    return 1e-30 < max(abs(low), abs(high)) < min(1e3 * (high - low), 1e7)
