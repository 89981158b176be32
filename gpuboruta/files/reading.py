"""Open a file of any supported format as a `Sheet`."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa

from gpuboruta.files.delimited import read_delimited
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, unique_names

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
FEATHER_SUFFIXES = (".feather", ".arrow", ".ipc")


def read_sheet(path: Path, options: ReadOptions | None = None) -> Sheet:
    """Read a table, choosing the format by the file's extension; any unknown one is delimited text."""
    if not path.is_file():
        raise FileError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        sheet = _read(path, options or ReadOptions())
    except (pa.ArrowException, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise FileError(f"{path.name} cannot be read: {error}") from error
    if not sheet.cells.num_rows:
        raise FileError("The file has column names but no rows.")
    return sheet


def _read(path: Path, options: ReadOptions) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        from gpuboruta.files.workbook import read_workbook

        return read_workbook(path, options)
    if suffix in PARQUET_SUFFIXES:
        from pyarrow.parquet import ParquetFile

        with ParquetFile(str(path)) as parquet:
            table = parquet.read()
    elif suffix in FEATHER_SUFFIXES:
        with pa.OSFile(str(path)) as stream:
            table = pa.ipc.open_file(stream).read_all()
    else:
        return read_delimited(path, options)
    return Sheet(pa.table(table.columns, names=unique_names(table.column_names)), table.column_names)
