"""CSV and its relatives. The first rows settle the layout; Arrow reads the rest, every cell as text."""

from __future__ import annotations

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv as arrow_csv

from gpuboruta.files.layout import HEAD_ROWS, drop_empty, find_header, title_note
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, quoted, unique_names

DELIMITERS = "\t;|,"  # a comma also occurs inside numbers, so it loses ties
BLOCK_BYTES = 2 << 20
ROWS_PER_BLOCK = 1024  # at least; a very wide file would otherwise end up in millions of tiny arrays


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) != 1:
            raise FileError(f"The archive holds {len(members)} files. Unpack it and choose one.")
        return archive.open(members[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    with _open(path) as stream:
        encoding = options.encoding or json.detect_encoding(stream.read(4))  # by byte-order mark, else UTF-8
    try:
        encoding = codecs.lookup(encoding).name
        return _read(path, encoding, options)
    except UnicodeError as error:
        raise FileError(
            f"{path.name} is not {encoding.upper()} text. Name its encoding: --encoding cp1252 for Western "
            "European Windows, or cp1250, cp1251, gbk, cp932 and so on."
        ) from error
    except LookupError as error:
        raise FileError(f"--encoding {encoding}: there is no such text encoding.") from error


def _open(path: Path) -> Any:
    return DECOMPRESSORS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path)


def _read(path: Path, encoding: str, options: ReadOptions) -> Sheet:
    with io.TextIOWrapper(_open(path), encoding=encoding, newline="") as text:
        lines = list(islice(text, HEAD_ROWS + max(options.header_row or 0, 0)))
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    delimiter = options.delimiter or _find_delimiter(lines)

    rows, line_ends = [], []
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter == " " or _padded(lines, delimiter)
    )
    for row in reader:
        rows.append(row)
        line_ends.append(reader.line_num)
    position = find_header(rows, options.header_row)
    body = rows if position is None else rows[position + 1 :]
    widths = Counter(len(row) for row in body if any(cell.strip() for cell in row))
    if not widths:
        raise FileError("The file has column names but no rows.")
    width = widths.most_common(1)[0][0]
    header = [""] * width if position is None else _fit_header(rows[position], body, width)
    skip = 0 if position is None else line_ends[position]

    notes = title_note(rows, position)
    if reader.dialect.skipinitialspace:
        table = _read_padded(path, encoding, delimiter, len(header), skip)
    else:
        block = min(max(BLOCK_BYTES, ROWS_PER_BLOCK * max(map(len, lines))), 256 << 20)
        table = _read_body(path, encoding, delimiter, len(header), skip, block, notes)
    if (
        table.num_rows
        and delimiter in (last := table.columns[-1][-1].as_py())
        and last.endswith(("\n", "\r"))
    ):
        raise FileError(f"A quotation mark is never closed, before {last[:40]!r}. Close or remove it.")

    columns, header, _ = drop_empty(table.columns, header)
    names = unique_names(header)
    return Sheet(
        pa.table(columns, names=names),
        header,
        untyped=frozenset(names),
        delimiter=delimiter,
        newline="\r\n" if lines[0].endswith("\r\n") else "\n",
        byte_order_mark=encoding != "utf-8",  # Excel needs one to read UTF-8
        notes=notes,
    )


def _find_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most rows into the same number of cells."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0])):
        return declared[1]

    def agreement(delimiter: str) -> tuple[int, bool]:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in rows if row] or [1]
        width, count = Counter(widths).most_common(1)[0]
        return (count, width == widths[0]) if width > 1 else (0, False)

    best = max(DELIMITERS, key=agreement)
    if agreement(best)[0]:
        return best
    return " " if agreement(" ")[0] else ","


def _padded(lines: list[str], delimiter: str) -> bool:
    """Whether spaces stand between a delimiter and an opening quote, which Arrow cannot read."""
    pattern = re.compile(re.escape(delimiter) + ' +"[^"]+"' + f"({re.escape(delimiter)}|\\s*$)")
    tight = re.compile(re.escape(delimiter) + '"')
    return any(map(pattern.search, lines)) and not any(map(tight.search, lines))


def _fit_header(header: list[str], body: list[list[str]], width: int) -> list[str]:
    while len(header) > width and not header[-1].strip():
        header = header[:-1]
    if len(header) < width and not any(cell.strip() for row in body for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    if len(header) == width - 1:
        first_cells = [row[0] for row in body if len(row) == width]
        if len(set(first_cells)) == len(first_cells) and all(len(row) != width - 1 for row in body):
            return ["", *header]  # R gives its row names no heading
    return header


def _read_body(
    path: Path, encoding: str, delimiter: str, width: int, skip: int, block: int, notes: list[str]
) -> pa.Table:
    remarks: list[str] = []
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        if row.actual_columns == 1 and "\n" not in row.text and not row.text[0].isdigit():
            remarks.append(row.text)
            return "skip"
        ragged.append(row)
        return "error"

    def parse(codec: str, handler: Callable[[Any], str] | None) -> pa.Table:
        names = [str(position) for position in range(width)]
        with _open(path) if path.suffix.lower() in DECOMPRESSORS else pa.OSFile(str(path)) as stream:
            return arrow_csv.read_csv(
                stream,
                arrow_csv.ReadOptions(column_names=names, skip_rows=skip, block_size=block, encoding=codec),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, newlines_in_values=True, invalid_row_handler=handler
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )

    if encoding in ("utf-8", "utf-8-sig"):
        with suppress(pa.ArrowInvalid):
            return parse("utf8", None)
        encoding = (
            "utf-8-sig"  # decoded by Python, so that a bad byte is an error before the handler meets it
        )
    try:
        table = parse(encoding, on_ragged_row)
    except pa.ArrowInvalid as error:
        if ragged:
            raise _ragged_row(ragged[0].text, ragged[0].actual_columns, width) from error
        raise
    if remarks:
        notes.append(f"Skipped lines of text that are not rows of the table: {quoted(sorted(remarks), 3)}.")
    return table


def _read_padded(path: Path, encoding: str, delimiter: str, width: int, skip: int) -> pa.Table:
    with io.TextIOWrapper(_open(path), encoding=encoding, newline="") as text:
        reader = csv.reader(islice(text, skip, None), delimiter=delimiter, skipinitialspace=True)
        rows = (row for row in reader if any(cell.strip() for cell in row))
        names = [str(position) for position in range(width)]
        batches = []
        while batch := list(islice(rows, ROWS_PER_BLOCK)):
            if ragged := next((row for row in batch if len(row) != width), None):
                raise _ragged_row(delimiter.join(ragged), len(ragged), width)
            batches.append(pa.record_batch(list(zip(*batch, strict=True)), names=names))
    return pa.Table.from_batches(batches)


def _ragged_row(text: str, cells: int, width: int) -> FileError:
    return FileError(
        f"The row {text[:60]!r} has {cells} cells and the header has {width}. "
        "Mend the row, or set --delimiter or --header-row."
    )
