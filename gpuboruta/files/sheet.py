"""A file's table with every cell as it was written, and the options that settle how to read one."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa


class FileError(ValueError):
    """A file cannot be read or written.

    `cause` names no option. `option` is the one that settles it, if any, as in "header-row", and `remedy`
    says so in the command line's words.
    """

    def __init__(self, cause: str, option: str | None = None, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.option, self.remedy = cause, option, remedy


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave ambiguous. `None` lets the file decide."""

    delimiter: str | None = None
    quotes: str | None = None  # "standard", or "literal" where a quotation mark is like any character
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
    delimiter: str | None = None  # None for a typed file
    newline: str = "\n"
    byte_order_mark: bool = False
    notes: list[str] = field(default_factory=list)
    # The cells of each column that mixes types, and so is text in `cells`.
    mixed: dict[str, list[Any]] = field(default_factory=dict)
    declared_gaps: dict[str, list[Any]] = field(default_factory=dict)  # cells that the file calls missing

    @cached_property
    def names(self) -> list[str]:
        return self.cells.column_names

    def find(self, wanted: str) -> str:
        """The column that `wanted` names, whatever its letter case and spacing."""
        return match_name(wanted, self.names, "column")


def match_name(wanted: str, names: Sequence[str], noun: str, option: str | None = None) -> str:
    for spelling in (wanted, wanted.strip()):
        if spelling in names:
            return spelling
    key = _loose(wanted)
    matches = [name for name in names if _loose(name) == key]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise FileError(f"{wanted!r} matches several {noun}s: {quoted(matches)}. Spell one exactly.", option)
    spelled = {_loose(name): name for name in names}
    nearest = [spelled[close] for close in difflib.get_close_matches(key, spelled, n=3, cutoff=0.5)]
    hint = f"The nearest: {quoted(nearest)}" if nearest else f"There are: {quoted(names, 20)}"
    raise FileError(f"There is no {noun} {wanted!r}. {hint}.", option)


def quoted(names: Sequence[str], limit: int = 5) -> str:
    shown = ", ".join(repr(name if len(name) <= 60 else f"{name[:59]}…") for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def unique_names(header: Sequence[str]) -> list[str]:
    """Trimmed names, with a made-up one for each blank or repeated cell."""
    trimmed = [" ".join(cell.split()) for cell in header]
    written = set(trimmed)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, cell in enumerate(trimmed, 1):
        name = stem = cell or f"column {position}"
        while name in names or (name != cell and name in written):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def is_text(column: pa.ChunkedArray | pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def text_bytes(text: pa.Array) -> bytes:
    """All the cells of a `string` array, end to end."""
    _, offsets, characters = text.buffers()
    if not len(text) or not characters:
        return b""
    ends = memoryview(offsets).cast("B")[: 4 * (text.offset + len(text) + 1)].cast("i")
    return characters[ends[text.offset] : ends[-1]].to_pybytes()
