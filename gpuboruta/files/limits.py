"""How large a table may be. Readers check as they go, so that a small file cannot take all memory."""

from __future__ import annotations

from pathlib import Path

import psutil

from gpuboruta.files.sheet import FileError

MAX_COLUMNS = 1_000_000
MAX_LINE_BYTES = 32_000_000
MAX_EXPANSION = 250  # bytes in memory for each byte of the file
ALWAYS_ALLOWED_BYTES = 1_000_000_000


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise FileError(f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_line(length: int) -> None:
    if length > MAX_LINE_BYTES:
        raise FileError(f"A line of the file is longer than the limit of {MAX_LINE_BYTES // 10**6} MB.")


def check_memory(path: Path, needed: int, advice: str) -> None:
    """`advice` is for a file that grows out of all proportion to its size."""
    if needed > (limit := max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size)):
        raise FileError(
            f"{path.name} takes over {limit / 1e9:,.1f} GB to read, the limit for its size. {advice}"
        )
    if needed > (limit := psutil.virtual_memory().total * 3 // 4):
        raise FileError(
            f"{path.name} takes over {limit / 1e9:,.1f} GB to read, three quarters of this computer's memory."
        )
