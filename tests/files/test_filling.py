import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

ROWS = 120
X = np.random.default_rng(0).normal(size=ROWS).round(2)
IMPUTE = ("--seed", 0, "--engine", "cpu", "--output", "filled")


def save(cells):
    lines = (f"{cell};{x}\n" for cell, x in zip(cells, X, strict=True))
    Path("t.csv").write_text("c;x\n" + "".join(lines), encoding="utf-8")


def filled():
    return list(pd.read_csv("filled-1.csv", sep=";", dtype=str, keep_default_na=False).c)


@pytest.mark.parametrize(
    "levels",
    [
        ["02134", "00501", "10001", "07030"],
        ["Nº1", "m²"],
        ["250.0", "250.00", "401.1"],
        [f"{row}%" for row in range(60)],
        [f"{row},5 kg" for row in range(60)],
    ],
)
def test_a_filled_cell_is_an_observed_one(gpuboruta, levels):
    cells = ["" if row % 11 == 4 else levels[row % len(levels)] for row in range(ROWS)]
    save(cells)
    assert gpuboruta("impute", "t.csv", "-m", 1, *IMPUTE).status == 0
    assert set(filled()) == set(cells) - {""}
    assert [new if old else "" for old, new in zip(cells, filled(), strict=True)] == cells


def test_filled_cells_follow_the_other_columns(gpuboruta):
    save("" if row % 4 == 0 else f"{10 * x:.1f}" for row, x in enumerate(X))
    gpuboruta("impute", "t.csv", "-m", 1, *IMPUTE)
    assert np.corrcoef(np.array(filled()[::4], float), X[::4])[0, 1] > 0.95


def test_times_and_polars_text(gpuboruta):
    times = [None if row < 20 else datetime.time(9, row % 60) for row in range(ROWS)]
    words = [None if row == 3 else "ab"[row % 2] for row in range(ROWS)]
    frame = pl.DataFrame({"t": times, "s": words, "x": X})
    frame.with_columns(kind=pl.col("s").cast(pl.Categorical)).write_ipc("t.feather")
    assert gpuboruta("impute", "t.feather", "-m", 1, *IMPUTE).status == 0
    result = pl.read_ipc("filled-1.feather")
    assert set(result["t"]) <= set(times) - {None}
    assert set(result["s"]) == set(result["kind"]) == {"a", "b"}


def test_a_region_called_na_is_not_overwritten(gpuboruta):
    regions = ["NA", "EU", "AS", "EU"] * (ROWS // 4)
    save(regions)
    assert "'NA' could be a gap or a code" in gpuboruta("impute", "t.csv", *IMPUTE).err
    assert "'NA' could be a gap or a code" in gpuboruta("select", "t.csv", "--target", "c").err
    gpuboruta("impute", "t.csv", "-m", 1, "--text", "c", *IMPUTE)
    assert filled() == regions
    gpuboruta("impute", "t.csv", "-m", 1, "--na", "NA", *IMPUTE)
    assert set(filled()) == {"EU", "AS"}


def test_a_second_run_removes_its_stale_copies_and_no_other_file(gpuboruta):
    save("" if row % 9 == 4 else row for row in range(ROWS))
    gpuboruta("impute", "t.csv", "-m", 3, *IMPUTE)
    Path("filled-4.csv").write_text("c;x\n" + "7;8\n" * ROWS)
    ran = gpuboruta("impute", "t.csv", "-m", 1, *IMPUTE)
    assert sorted(path.name for path in Path().glob("filled*")) == ["filled-1.csv", "filled-4.csv"]
    assert "filled-4.csv is not from this run" in ran.err
