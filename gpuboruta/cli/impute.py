"""`gpuboruta impute`."""

import argparse
from collections.abc import Iterator
from itertools import count, islice, takewhile
from pathlib import Path

import numpy as np

import gpuboruta
from gpuboruta.cli.inputs import check_destinations, find_columns, read_options, seed_of
from gpuboruta.cli.messages import say, warnings_as_notes
from gpuboruta.files import (
    FileError,
    ReadOptions,
    Sheet,
    check_format,
    fill_gaps,
    read_sheet,
    read_values,
    write_sheets,
)
from gpuboruta.report.labels import printable


def run(options: argparse.Namespace) -> None:
    numbered = _output_paths(options.file, options.output)
    paths = list(islice(numbered, options.m))
    check_destinations(options.file, paths)
    reading = read_options(options)
    sheet = read_sheet(options.file, reading)
    check_format(paths[0], sheet.cells.num_rows)
    outside = {*find_columns(sheet, options.keep), *([sheet.find(options.target)] if options.target else [])}
    values = read_values(sheet, [name for name in sheet.names if name not in outside], reading)
    if values.doubts:
        raise next(iter(values.doubts.values()))
    for note in (*sheet.notes, *values.notes):
        say(f"Note: {note}")
    if not values.table.num_columns:
        raise FileError("Every column is passed through, so there is nothing to fill.")

    with warnings_as_notes(lambda note: say(f"Note: {note}")):
        imputer = gpuboruta.MultipleImputer(options.m, engine=options.engine, random_state=seed_of(options))
        draw = imputer.fit(values.table).draws(values.table)
    filled: dict[str, int] = {}

    def copies() -> Iterator[tuple[Sheet, Path]]:
        for number, path in enumerate(paths):
            copy, counts = fill_gaps(sheet, values, draw(number))
            filled.update(counts)
            yield copy, path

    later = [path for path in takewhile(Path.is_file, numbered) if not path.samefile(options.file)]
    stale = _earlier_copies(paths[0], later)
    for note in write_sheets(copies(), sheet.names, reading):
        say(f"Note: {note}")
    for path in later:
        if path in stale:
            path.unlink()
            say(f"Removed {path}, a copy from an earlier run.")
        else:
            say(f"Note: {path} is not from this run.")
    cells = sum(filled.values())
    print(*map(printable, paths), sep="\n")
    say(f"Filled {cells:,} cell(s) in {len(filled):,} column(s), {options.m} time(s). Seed: {imputer.seed_}.")


def _earlier_copies(first: Path, later: list[Path]) -> list[Path]:
    """Those of `later` that hold the table of `first`, but for some cells. Any other is the user's own."""
    original = _table_in(first) if later else None
    return [path for path in later if original is not None and _is_copy(original, _table_in(path))]


def _table_in(path: Path) -> Sheet | None:
    try:
        return read_sheet(path, ReadOptions(header_row=1))
    except FileError:
        return None


def _is_copy(original: Sheet, other: Sheet | None) -> bool:
    if other is None or (other.header, other.cells.shape) != (original.header, original.cells.shape):
        return False
    same = 0
    for ours, theirs in zip(original.cells.columns, other.cells.columns, strict=True):
        same += (
            len(ours)
            if ours.equals(theirs)
            else np.sum(ours.to_pandas().astype(str) == theirs.to_pandas().astype(str))
        )
    return 2 * same > original.cells.num_rows * original.cells.num_columns


def _output_paths(source: Path, stem: Path | None) -> Iterator[Path]:
    """STEM-1.csv and so on, in the format that the stem names, else the source's, else CSV."""
    source_stem, suffix = _split_format(source)
    if stem is None:
        stem = source_stem.with_name(f"{source_stem.name}-imputed")
    else:
        stem, own_suffix = _split_format(stem)
        suffix = own_suffix or suffix
    return (stem.with_name(f"{stem.name}-{number}{suffix or '.csv'}") for number in count(1))


def _split_format(path: Path) -> tuple[Path, str]:
    try:
        is_compressed = check_format(path) != path.suffix.lower()
    except FileError:
        return path, ""
    suffix = "".join(path.suffixes[-2:]) if is_compressed else path.suffix
    return path.with_name(path.name.removesuffix(suffix)), suffix
