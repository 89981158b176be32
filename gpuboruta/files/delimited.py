"""CSV and its relatives, every cell as text. The first rows settle the layout.

Arrow parses each block of regular rows. Any other block goes through `csv`, row by row, which can say what
is wrong and where.
"""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from gpuboruta.files.dialect import Dialect, find_dialect
from gpuboruta.files.formats import unpacked
from gpuboruta.files.layout import HEAD_ROWS, find_header, title_note
from gpuboruta.files.limits import MAX_LINE_BYTES, check_columns, check_line, check_memory
from gpuboruta.files.numbers import is_number
from gpuboruta.files.rows import is_blank
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet, quoted, unique_names

BLOCK_BYTES = 1 << 20
ROWS_PER_BLOCK = 1024  # at least; a very wide file would otherwise end up in millions of tiny arrays
ARROW_COLUMNS = 30_000
_LITERAL = "Mend the row, or use --quotes literal if quotation marks are plain text in this file."


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    with unpacked(path) as stream:
        start = stream.read(1024)
    encoding = options.encoding or json.detect_encoding(start)  # by byte-order mark, else UTF-8
    try:
        "".encode(encoding)
        encoding = codecs.lookup(encoding).name
    except (LookupError, UnicodeError) as error:
        raise FileError(
            f"There is no such text encoding as {encoding!r}.", "encoding", "Correct --encoding."
        ) from error
    controls = re.findall("[\x01-\x08\x0e-\x1a]", start.decode(encoding, "replace"))
    if len(controls) > 1 + len(start) / 30 and not options.delimiter:
        raise FileError(f"{path.name} is not text, nor in any other format that can be read as a table.")
    try:
        return _read(path, encoding, options)
    except UnicodeError as error:
        raise FileError(
            f"{path.name} is not {encoding.upper()} text.",
            "encoding",
            "Name its encoding: --encoding cp1252 for Western European Windows, or cp1250, cp1251, gbk, "
            "cp932 and so on.",
        ) from error


@contextmanager
def _as_utf8(path: Path, encoding: str) -> Iterator[Any]:
    with unpacked(path) as stream:
        yield (
            stream
            if encoding == "utf-8"
            else pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8")
        )


def _blocks(stream: Any, size: int) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time."""
    rest = b""
    while data := stream.read(max(size, min(len(rest), MAX_LINE_BYTES - len(rest)))):
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join((rest, memoryview(data)[:end]))
        rest = data[end:] if end else rest + data
        check_line(len(rest))
    if rest:
        yield rest


def _lines(block: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")


def _head(stream: Any, count: int) -> list[str]:
    lines: list[str] = []
    for line in islice(chain.from_iterable(map(_lines, _blocks(stream, 1 << 16))), count):
        check_columns(max(map(line.count, ",;\t|")) + 1)
        lines.append(line)
        if count - len(lines) < HEAD_ROWS - 4 and sum(map(len, lines)) > 2 << 20:
            break
    return lines


def _read(path: Path, encoding: str, options: ReadOptions) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))
    with _as_utf8(path, encoding) as stream:
        lines = _head(stream, HEAD_ROWS + (options.header_row or 0))
    dialect = find_dialect(lines, options)
    reader = dialect.reader(lines)
    numbered = [(row, reader.line_num) for row in reader]
    rows, line_ends = [row for row, _ in numbered], [0, *(end for _, end in numbered)]
    if dialect.delimiter == " ":  # spaces at the end of a line are no cell
        rows = [row[:-1] if row[-1:] == [""] else row for row in rows]
    position = find_header(rows, options.header_row)
    start = 0 if position is None else position + 1
    header = _fit_header(None if position is None else rows[position], rows[start:])
    check_columns(len(header))
    notes = title_note(rows, position)
    if position is not None and header[0] != "".join(rows[position][:1]):
        notes.append(
            "The header is one name short, so the first column is read as row names, as R writes them."
        )

    body = _Body(dialect, len(header), trusts_quotes=options.quotes is not None)
    for row, (first, last) in enumerate(pairwise(line_ends[: start + 1])):
        if row == position or last - first > 1:
            body.check_quotes(lines[first:last], f"row {row + 1}")
    with _as_utf8(path, encoding) as stream:
        stream.read(len("".join(lines[: line_ends[start]]).encode()))
        block_bytes = min(max(BLOCK_BYTES, ROWS_PER_BLOCK * max(map(len, lines))), MAX_LINE_BYTES)
        columns = body.read(_blocks(stream, block_bytes), path).columns

    used = [at for at, name in enumerate(header) if name.strip() or not pc.all(is_blank(columns[at])).as_py()]
    header = [header[at] for at in used]
    if body.remark_count:
        notes.append(
            f"Skipped {body.remark_count:,} line(s) of text that are no rows, such as {quoted(body.remarks)}."
        )
    return Sheet(
        pa.table([columns[at] for at in used], names=unique_names(header)),
        header,
        delimiter=dialect.delimiter,
        newline="\r\n" if lines[0].endswith("\r\n") else "\n",
        byte_order_mark=encoding != "utf-8",  # Excel needs one to read UTF-8
        notes=notes,
    )


def _fit_header(header: list[str] | None, rows: list[list[str]]) -> list[str]:
    """A name for each cell of a row, where the header plainly has one too few or only blanks too many."""
    rows = [row for row in rows if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    if header is None:
        return [""] * width
    while len(header) > width and not header[-1].strip():
        header = header[:-1]
    if len(header) < width and not any(cell.strip() for row in rows for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    first_cells = [row[0] for row in rows if len(row) == width]
    if 1 < len(header) == width - 1 and len(widths) == 1 and len(set(first_cells)) == len(first_cells):
        return ["", *header]  # R gives its row names no heading
    return header or [""]


def _drawn_ahead(jobs: Iterator[Any]) -> Iterator[Any]:
    """Keeps the threads busy, without reading the whole file before its size is checked."""
    waiting = deque(islice(jobs, min(pa.cpu_count(), 16)))
    while waiting:
        waiting.extend(islice(jobs, 1))
        yield waiting.popleft()


class _Body:
    """Reads the rows under the header."""

    def __init__(self, dialect: Dialect, width: int, trusts_quotes: bool) -> None:
        self.dialect, self.width, self.trusts_quotes = dialect, width, trusts_quotes
        self.names = [str(position) for position in range(width)]
        self.row_count = self.remark_count = 0
        self.remarks: list[str] = []
        self.footnote: FileError | None = None  # what to say if a row follows it

    def read(self, blocks: Iterator[bytes], path: Path) -> pa.Table:
        tables, needed = [pa.schema([(name, pa.string()) for name in self.names]).empty_table()], 0
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            jobs = _drawn_ahead((block, pool.submit(self._at_once, block)) for block in blocks)
            for block, job in jobs:
                if (table := job.result()) is None:
                    table = self._row_by_row(block, (later for later, _ in jobs))
                else:
                    self._count(table.num_rows)
                tables.append(table)
                needed += len(block) + 4 * self.width * table.num_rows
                check_memory(path, needed, "Unpack it first.")
        return pa.concat_tables(tables[1:] or tables)

    def _at_once(self, block: bytes) -> pa.Table | None:
        dialect = self.dialect
        if dialect.padded or self.width > ARROW_COLUMNS or block.startswith(codecs.BOM_UTF8):
            return None
        if not dialect.is_plainly_quoted(block, self.width):
            return None
        with suppress(pa.ArrowInvalid):
            return arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(column_names=self.names, block_size=len(block) + 1, use_threads=False),
                arrow_csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char='"' if dialect.has_quotes else False,
                    newlines_in_values=not block.endswith(b"\n"),
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(self.names, pa.string()), check_utf8=not block.isascii()
                ),
            )
        return None

    def _row_by_row(self, block: bytes, later: Iterator[bytes]) -> pa.Table:
        """This block's rows, and the next block's too if a quoted cell runs on into it."""
        waiting = deque(_lines(block))
        lines: list[str] = []  # those of the current row

        def feed() -> Iterator[str]:
            while waiting:
                lines.append(waiting.popleft())
                yield lines[-1]
                if not waiting and lines and sum(map(len, lines)) < MAX_LINE_BYTES:
                    waiting.extend(_lines(next(later, b"")))

        cells: list[str] = []
        for row in self.dialect.reader(feed()):
            if self._is_row(row, lines):
                self._count(1)
                cells += row[: self.width]
            lines.clear()
        columns = pa.array(
            chain.from_iterable(cells[at :: self.width] for at in range(self.width)), pa.string()
        )
        height = len(cells) // self.width
        return pa.table([columns.slice(at * height, height) for at in range(self.width)], names=self.names)

    def _count(self, rows: int) -> None:
        if rows and self.footnote:
            raise self.footnote
        self.row_count += rows

    def _is_row(self, row: list[str], lines: list[str]) -> bool:
        place = f"data row {self.row_count + 1:,}"
        check_columns(len(row))
        self.check_quotes(lines, place)
        if len(row) == self.width:
            return True
        if not "".join(row).strip():
            return False
        if len(row) > self.width and not "".join(row[self.width :]).strip():
            return True
        text = lines[0].strip()
        ragged = FileError(
            f"The header has {self.width:,} cells, but {place} has {len(row):,} cells: {text[:60]!r}.",
            "delimiter",
            "Mend the row, or set --delimiter or --header-row.",
        )
        if not text.startswith("#"):
            if len(row) > 1 or len(lines) > 1 or text[0].isdigit():
                raise ragged
            self.footnote = self.footnote or ragged
        self.remark_count += 1
        self.remarks = [*self.remarks, text][:3]
        return False

    def check_quotes(self, lines: list[str], place: str) -> None:
        text = "".join(lines)
        if '"' not in text or not self.dialect.has_quotes:
            return
        where = f"A quotation mark in {place}, {lines[0].strip()[:60]!r},"
        if not self.dialect.grammar.fullmatch(text):
            raise FileError(f"{where} is never closed, or not at the end of its cell.", "quotes", _LITERAL)
        if len(lines) > 1 and not self.trusts_quotes and self._look_like_rows(lines):
            raise FileError(
                f"{where} joins {len(lines):,} lines that look like rows into one.",
                "quotes",
                f"{_LITERAL} If they are one row, use --quotes standard.",
            )

    def _look_like_rows(self, lines: list[str]) -> bool:
        rows = [line.split(self.dialect.delimiter) for line in lines[:HEAD_ROWS] if line.strip()]
        whole = [row for row in rows if len(row) == self.width]
        if len(whole) < max(2, 0.75 * len(rows)):
            return False
        has_numbers = any(2 * sum(map(is_number, column)) > len(whole) for column in zip(*whole, strict=True))
        return has_numbers or len(whole) > 3 or self.width > 3
