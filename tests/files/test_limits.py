import gzip
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import xlsxwriter

from gpuboruta.files import FileError, limits


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 50_000_000)


def workbook(path, *far):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        for row, cells in enumerate([("x", "y"), (1, 2), (3, 5), (4, 4), (9, 1)]):
            page.write_row(row, 0, cells)
        page.write(*far, "stray")


@pytest.mark.parametrize("row", [6000, 1_048_575])
def test_a_very_far_cell_is_refused(read, tmp_path, low_limit, row):
    workbook(tmp_path / "t.xlsx", row, 16_383)
    with pytest.raises(FileError, match="stray cell"):
        read(None, "t.xlsx")


def test_a_nearer_stray_cell_changes_no_value(read, tmp_path):
    workbook(tmp_path / "t.xlsx", 2000, 200)
    assert read(None, "t.xlsx")["x"] == [1, 3, 4, 9]


@pytest.mark.parametrize(
    ("unit", "message"), [(b"a", "A line"), (b"1,2\n", "limit for its size"), (b"\n", "limit")]
)
def test_a_compressed_file_without_end(read, low_limit, unit, message):
    with pytest.raises(FileError, match=message):
        read(
            gzip.compress(b"a,y\n1,2\n") + gzip.compress(unit * 10**7) * 5 * (1 + (unit == b"\n")), "t.csv.gz"
        )


def test_columnar_files_that_unpack_without_end(read, tmp_path, low_limit):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    pa.parquet.write_table(
        pa.table({"a": repeated, "b": repeated}), tmp_path / "t.parquet", store_schema=False
    )
    zeros = np.zeros(5_000_000)
    pa.feather.write_feather(pa.table({"a": zeros, "b": zeros}), tmp_path / "t.feather", compression="zstd")
    for name in ("t.parquet", "t.feather"):
        with pytest.raises(FileError, match="limit for its size"):
            read(None, name)


def test_too_many_columns(read):
    with pytest.raises(FileError, match="1,000,001 columns"):
        read("a," * limits.MAX_COLUMNS + "y\n")


PEAK = """
import pathlib, sys, pyarrow
from gpuboruta.files import read_sheet
print(read_sheet(pathlib.Path(sys.argv[1])).cells.num_columns, pyarrow.default_memory_pool().max_memory())
"""


@pytest.mark.parametrize("width", [5_000, 50_000])
def test_a_wide_file_takes_memory_in_proportion(tmp_path, width):
    header = ",".join(f"c{at}" for at in range(width))
    np.savetxt(tmp_path / "t.csv", np.ones((12, width)), "%d", ",", header=header, comments="")
    ran = subprocess.run([sys.executable, "-c", PEAK, tmp_path / "t.csv"], capture_output=True, check=True)
    columns, peak = map(int, ran.stdout.split())
    assert columns == width
    assert peak < 50_000_000
