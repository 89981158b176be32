"""How a text file separates and quotes its cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpuboruta.files.layout import PROBED_COLUMNS
from gpuboruta.files.numbers import is_number
from gpuboruta.files.sheet import FileError, ReadOptions

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    has_quotes: bool = True
    padded: bool = False  # spaces may stand before an opening quote, which Arrow cannot read

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.padded, strict=strict
        )

    @property
    def escaped(self) -> str:
        return rf"\x{ord(self.delimiter):02x}"

    @cached_property
    def grammar(self) -> re.Pattern[str]:
        """A well-quoted row. Both Arrow and `csv` would read on past a stray quote."""
        ends = self.escaped + r"\r\n"
        spaces = "" if self.delimiter == " " else " *+"
        cell = f'{" *+" * self.padded}(?:"[^"]*+(?:""[^"]*+)*+"{spaces}|(?!")[^{ends}]*+)'
        return re.compile(f"{cell}(?:[{ends}]{cell})*+")

    def is_plainly_quoted(self, block: bytes, width: int) -> bool:
        """A quick check that each quote opens or closes a cell, and that no cell holds what may be a row."""
        if not self.has_quotes or b'"' not in block:
            return True
        data = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        may_adjoin = np.isin(np.arange(256), list(f'"\r\n{self.delimiter}'.encode()))
        outside = data.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
        if len(quotes) % 2 or not may_adjoin[outside].all():
            return False
        breaks = np.flatnonzero(data == ord("\n" if b"\n" in block else "\r"))
        is_quoted = np.searchsorted(quotes, breaks) % 2 == 1
        if not is_quoted.any():
            return True
        delimiters = np.flatnonzero(data == ord(self.delimiter))
        in_next_line = np.diff(np.searchsorted(delimiters, breaks), append=len(delimiters))
        return bool((in_next_line[is_quoted] != width - 1).all())


def find_dialect(lines: list[str], options: ReadOptions) -> Dialect:
    has_quotes = options.quotes != "literal"
    delimiter = options.delimiter or _find_delimiter(lines, has_quotes)
    mark = re.escape(delimiter)
    loose = re.compile(f'{mark} +"[^"]+" *({mark}|\\s*$)')
    padded = (
        has_quotes and any(map(loose.search, lines)) and not any(delimiter + '"' in line for line in lines)
    )
    return Dialect(delimiter, has_quotes, padded or delimiter == " ")


def _find_delimiter(lines: list[str], has_quotes: bool) -> str:
    """The one that splits the most rows alike, and then the one that leaves the most numbers whole."""
    if lines and (declared := re.fullmatch(r'"?sep=([\t !#-~])"?[\r\n]*', lines[0])):
        return declared[1]
    fits = {mark: _fit(lines, Dialect(mark, has_quotes, padded=True)) for mark in _DELIMITERS}
    best, second = sorted(fits, key=lambda mark: fits[mark][:2], reverse=True)[:2]
    if fits[best][0] and fits[best][:2] == fits[second][:2]:
        if "\t" in (best, second):  # the others occur in text, and a tab hardly does
            return "\t"
        raise FileError(
            f"Both {best!r} and {second!r} split every row alike.",
            "delimiter",
            "Choose one with --delimiter.",
        )
    if fits[best][0]:
        return best
    rows, numbers, width = _fit(lines, Dialect(" ", has_quotes, padded=True))
    # Two words on each line are as likely to be one cell.
    is_table = width > 2 or numbers > 0.5 or any('" ' in line or ' "' in line for line in lines)
    is_even = 2 * rows > sum(1 for line in lines if line.strip())
    if is_table and is_even:
        return " "
    return min(_DELIMITERS, key="".join(lines).count)  # one column


def _fit(lines: list[str], dialect: Dialect) -> tuple[int, float, int]:
    """The number of rows of the commonest width, their cells' share of numbers, and that width."""
    tight = (re.sub(f'" +(?=[{dialect.escaped}\r\n])', '"', line) for line in lines)
    reader = dialect.reader(tight, strict=True)
    rows: list[tuple[int, list[str]]] = []
    while reader.line_num < len(lines):
        with suppress(csv.Error):  # a row that this delimiter leaves badly quoted is no vote for it
            if len(row := next(reader)) > 1 or (rows and row and not row[0].startswith("#")):
                rows.append((len(row), row[:PROBED_COLUMNS]))
    widths = Counter(width for width, _ in rows)
    if 2 * widths.pop(1, 0) > len(rows) or not widths:
        return 0, 0, 0
    width, count = widths.most_common(1)[0]
    cells = [cell for length, row in rows if length == width for cell in row]
    return count, sum(map(is_number, cells)) / len(cells), width
