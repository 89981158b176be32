"""The formats, by extension and by their first bytes."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from gpuboruta.files.sheet import FileError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
FEATHER_SUFFIXES = (".feather", ".arrow", ".ipc")
LABELLED_SUFFIXES = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt", ".arff")

# Each wraps an open file, given "rb" or "wb".
CODECS: dict[str, Callable[[Any, str], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),  # stores neither name nor time
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file, mode: (pa.input_stream if mode == "rb" else pa.output_stream)(file, "zstd"),
}


class _Kind(NamedTuple):
    name: str
    signature: bytes
    suffixes: tuple[str, ...] = ()  # none where it cannot be read
    always_signed: bool = True


_KINDS = (
    _Kind("a Parquet file", rb"PAR1[\x00-\x1f]", PARQUET_SUFFIXES),
    _Kind("a Feather file", rb"ARROW1\0", FEATHER_SUFFIXES),
    _Kind("a workbook or a zip archive", rb"PK\x03\x04", (".xlsx", ".xlsm", ".xlsb", ".ods", ".zip")),
    _Kind("an Excel 97 workbook, or one with a password", rb"\xd0\xcf\x11\xe0", (".xls",)),
    _Kind("a gzip file", rb"\x1f\x8b", (".gz",)),
    _Kind("a bzip2 file", rb"BZh\d(1AY&SY|\x17rE8P)", (".bz2",)),
    _Kind("an xz file", rb"\xfd7zXZ", (".xz",)),
    _Kind("a Zstandard file", rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", (".zst",)),
    _Kind("a Stata file", rb"<stata_dta>", (".dta",), always_signed=False),
    _Kind("an SPSS file", rb"\$FL[23]@", (".sav", ".zsav")),
    _Kind("a SAS file", rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",), always_signed=False),
    _Kind("a SAS transport file", rb"HEADER RECORD\*{7}", (".xpt",)),
    _Kind("an ARFF file", rb"(?i)(\s|%[^\n]*\n)*@relation\s", (".arff",), always_signed=False),
    _Kind("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|(?s:RIFF....WEBP|BM....\0{4})"),
    _Kind("a PDF document", rb"%PDF-"),
    _Kind("an R data file", rb"(RD[AX]\d\n)?X\n\0\0\0"),
    _Kind("an SQLite database", rb"SQLite format 3\0"),
    _Kind("an HDF5 file", rb"\x89HDF"),
    _Kind("a NumPy file", rb"\x93NUMPY"),
    _Kind("a Python pickle", rb"\x80[\x02-\x05]"),
    _Kind("a web page or an XML document", rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)\b"),
    _Kind("a JSON file", rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
)
_EXPORT = "Export its table as .csv or .parquet."


def check_content(path: Path) -> None:
    """Refuse a file that is no table, or is not what its extension says."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        kind = _kind_of(file)
    promised = next((kind for kind in _KINDS if suffix in kind.suffixes), None)
    if kind is None and promised and promised.always_signed:
        raise FileError(
            f"{path.name} cannot be read: it is no {suffix} file. If it is text, end its name in .csv."
        )
    if kind and kind is promised and (suffix in CODECS or suffix == ".zip"):
        with unpacked(path) as stream:
            if inner := _kind_of(stream):
                raise FileError(
                    f"{path.name} holds {inner.name}. {'Unpack it.' if inner.suffixes else _EXPORT}"
                )
    elif kind and kind is not promised:
        if kind.suffixes == (".gz",):  # R compresses its files without saying so
            with gzip.open(path) as stream:
                kind = inner if (inner := _kind_of(stream)) and not inner.suffixes else kind
        if not kind.suffixes:
            raise FileError(f"{path.name} is {kind.name}, which cannot be read as a table. {_EXPORT}")
        right = " or ".join(kind.suffixes)
        raise FileError(f"{path.name} is {kind.name}, under the wrong extension. End its name in {right}.")


def _kind_of(stream: Any) -> _Kind | None:
    start = stream.read(16_384)
    return next((kind for kind in _KINDS if re.match(kind.signature, start)), None)


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """The file's bytes, decompressed as its extension says."""
    suffix = path.suffix.lower()
    with (
        path.open("rb") as file,
        _only_member(file) if suffix == ".zip" else through_codec(file, suffix, "rb") as stream,
    ):
        yield stream


def through_codec(file: Any, suffix: str, mode: str) -> Any:
    return CODECS[suffix](file, mode) if suffix in CODECS else file


def _only_member(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if "[Content_Types].xml" in members:
        raise FileError("The archive is an Office document. If it is a workbook, end its name in .xlsx.")
    if len(members) != 1:
        raise FileError(f"The archive holds {len(members)} files. Unpack it and choose one.")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise FileError(f"The archive cannot be opened: {error}. Unpack it first.") from error
