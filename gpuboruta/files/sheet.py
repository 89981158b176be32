"""A file's table with every cell as it was written, and the options that settle how to read one."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa


class FileError(ValueError):
    """A file cannot be read or written; the message names the cause and what settles it."""


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave ambiguous. `None` lets the file decide."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # counted from 1; 0 when the file has no header
    sheet: str | None = None
    dates: str | None = None  # "dmy" or "mdy"
    na: Sequence[str] = ()
    text: Sequence[str] = ()


@dataclass
class Sheet:
    """Cells under unique, trimmed names. A text file's cells are all strings, so none loses a digit."""

    cells: pa.Table
    header: list[str]  # the names as the file spells them
    untyped: frozenset[str] = frozenset()  # columns whose file does not say whether a cell is a number
    delimiter: str | None = None
    newline: str = "\n"
    byte_order_mark: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.cells.column_names

    def find(self, wanted: str) -> str:
        """The column that `wanted` names, whatever its letter case and spacing."""
        return match_name(wanted, self.names, "column")


def match_name(wanted: str, names: Sequence[str], noun: str) -> str:
    if wanted.strip() in names:
        return wanted.strip()
    key = _loose(wanted)
    matches = [name for name in names if _loose(name) == key]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise FileError(f"{wanted!r} matches several {noun}s: {quoted(matches)}. Spell one exactly.")
    spelled = {_loose(name): name for name in names}
    nearest = [spelled[close] for close in difflib.get_close_matches(key, spelled, n=3, cutoff=0.5)]
    hint = f"The nearest: {quoted(nearest)}" if nearest else f"There are: {quoted(names, 20)}"
    raise FileError(f"There is no {noun} {wanted!r}. {hint}.")


def quoted(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def unique_names(header: Sequence[str]) -> list[str]:
    """Trimmed names, with a made-up one for each blank or repeated cell."""
    trimmed = [" ".join(cell.split()) for cell in header]
    written = set(trimmed)
    names: dict[str, None] = {}
    for position, cell in enumerate(trimmed, 1):
        name = stem = cell or f"column {position}"
        copy = 1
        while name in names or (name != cell and name in written):
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
