"""Reading a large CSV for a fit and writing half its columns, beside Arrow doing the same alone."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from benchmarks.timing import compare
from gpuboruta.files import read_sheet, read_values, write_sheet

BLOCK_ROWS = 50_000


def write_table(path: Path, megabytes: int) -> None:
    """24 columns of fractions (a few with gaps), 10 of whole numbers and 6 of words."""
    random = np.random.default_rng(0)
    words = np.array(["north", "south", "east", "west", "centre, old town"])
    columns = {
        f"x{j}": pa.array(
            random.normal(size=BLOCK_ROWS).round(6), mask=random.random(BLOCK_ROWS) < (j < 4) / 20
        )
        for j in range(24)
    }
    columns |= {f"n{j}": random.integers(0, 10 ** (1 + j % 6), BLOCK_ROWS) for j in range(10)}
    columns |= {f"w{j}": random.choice(words, BLOCK_ROWS) for j in range(6)}
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.table(columns), sink)
    header, rows = sink.getvalue().to_pybytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        while file.tell() < megabytes * 1e6:
            file.write(rows)


def main(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "table.csv"), Path(folder, "kept.csv")
        write_table(source, 100 if quick else 1000)

        def arrow(write: bool) -> tuple[int, int]:
            table = arrow_csv.read_csv(source)
            if write:
                arrow_csv.write_csv(table.select(table.column_names[::2]), output)
            return table.shape

        def ours(write: bool) -> tuple[int, int]:
            sheet = read_sheet(source)
            table = read_values(sheet, sheet.names).table
            if write:
                write_sheet(sheet, sheet.names[::2], output)
            return table.shape

        size = f"{source.stat().st_size / 1e6:,.0f} MB of CSV"
        compare(f"{size}: read", {"pyarrow": lambda: arrow(False), "gpuboruta": lambda: ours(False)}, 2)
        compare(
            f"{size}: read and write", {"pyarrow": lambda: arrow(True), "gpuboruta": lambda: ours(True)}, 2
        )
