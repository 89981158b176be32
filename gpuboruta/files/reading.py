"""Open a file of any supported format as a `Sheet`."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa

from gpuboruta.files.columnar import read_columnar
from gpuboruta.files.decoded import read_labelled, read_workbook
from gpuboruta.files.delimited import read_delimited
from gpuboruta.files.formats import (
    FEATHER_SUFFIXES,
    LABELLED_SUFFIXES,
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    check_content,
)
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet

_READERS = {
    **dict.fromkeys(WORKBOOK_SUFFIXES, read_workbook),
    **dict.fromkeys(LABELLED_SUFFIXES, read_labelled),
    **dict.fromkeys(PARQUET_SUFFIXES + FEATHER_SUFFIXES, read_columnar),
}


def read_sheet(path: Path, options: ReadOptions | None = None) -> Sheet:
    """Read a table, choosing the format by the file's extension; any unknown one is delimited text."""
    options = options or ReadOptions()
    if not path.is_file():
        raise FileError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    if not path.stat().st_size:
        raise FileError("The file is empty.")
    try:
        check_content(path)
        sheet = _READERS.get(path.suffix.lower(), read_delimited)(path, options)
    except (pa.ArrowException, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise FileError(f"{path.name} cannot be read: {error}") from error
    if not sheet.cells.num_rows:
        raise FileError("The file has column names but no rows.")
    if len(sheet.names) == 1 and not options.delimiter:
        cause = f"The file has one column, {sheet.names[0][:60]!r}."
        if sheet.delimiter:
            raise FileError(
                cause, "delimiter", "If it should have more, say what separates them: --delimiter."
            )
        raise FileError(cause)
    return sheet
