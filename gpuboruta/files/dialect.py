"""How a text file separates and quotes its cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gpuboruta.files.layout import PROBED_COLUMNS
from gpuboruta.files.numbers import is_number
from gpuboruta.files.sheet import FileError, ReadOptions

_DELIMITERS = ",;\t|"
_ANY_QUOTED = '"[^"]*(?:""[^"]*)*"'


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

    def grammar(self, quoted_cell: str = _ANY_QUOTED) -> str:
        """Well-quoted rows, for Python and RE2 alike. Arrow and `csv` read on past a stray quote."""
        ends = self.escaped + r"\r\n"
        spaces = "" if self.delimiter == " " else " *"
        before, blank = (spaces, " ") if self.padded else ("", "")
        cell = f'{before}(?:(?:{quoted_cell}){spaces}|[^"{blank}{ends}][^{ends}]*)?'
        return f"^{cell}(?:[{ends}]{cell})*$"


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
    return " " if is_table and is_even else best


def _fit(lines: list[str], dialect: Dialect) -> tuple[int, float, int]:
    """The number of rows of the commonest width, their cells' share of numbers, and that width."""
    tight = (re.sub(f'" +(?=[{dialect.escaped}\r\n])', '"', line) for line in lines)
    reader, rows = dialect.reader(tight, strict=True), []
    while reader.line_num < len(lines):
        with suppress(csv.Error):  # a row that this delimiter leaves badly quoted is no vote for it
            if len(row := next(reader)) > 1:
                rows.append((len(row), row[:PROBED_COLUMNS]))
    if not rows:
        return 0, 0, 0
    width, count = Counter(width for width, _ in rows).most_common(1)[0]
    cells = [cell for length, row in rows if length == width for cell in row]
    return count, sum(map(is_number, cells)) / len(cells), width
