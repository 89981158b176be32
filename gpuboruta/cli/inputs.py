"""What the commands that take a file have in common."""

import argparse
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from gpuboruta.files import FileError, ReadOptions, Sheet


def read_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        delimiter=options.delimiter,
        quotes=options.quotes,
        decimal={"point": ".", "comma": ","}.get(options.decimal),
        encoding=options.encoding,
        header_row=options.header_row,
        sheet=options.sheet,
        dates=options.dates,
        na=options.na,
        text=options.text,
    )


def seed_of(options: argparse.Namespace) -> int:
    return secrets.randbelow(1_000_000) if options.seed is None else options.seed


def find_columns(sheet: Sheet, wanted: Sequence[str]) -> list[str]:
    """The columns that these words name. A word that names none may be a list with commas."""
    names = []
    for word in wanted:
        try:
            names.append(sheet.find(word))
        except FileError:
            if "," not in word:
                raise
            names += [sheet.find(part) for part in word.split(",") if part.strip()]
    return list(dict.fromkeys(names))


def check_destinations(source: Path | None, destinations: Sequence[Path | None]) -> None:
    """Refuse, before any work is done, what could not be written or would destroy the input."""
    paths = [path for path in destinations if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise FileError("The table and the report need different file names.")
    for path in paths:
        if source is not None and path.exists() and source.exists() and path.samefile(source):
            raise FileError(f"{path} is the input file, which is never overwritten. Choose another name.")
        if path.exists() and not path.is_file():
            raise FileError(f"{path} is not a file. Give a file name to write to.")
        folder = path.resolve().parent
        if not folder.is_dir():
            raise FileError(f"There is no folder {path.parent} to write {path.name} in.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise FileError(f"There is no permission to write {path}.")


def check_report_name(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise FileError(f"The report is a web page: end {path.name} in .html.")
