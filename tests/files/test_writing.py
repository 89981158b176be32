import csv
import datetime
import signal
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.files import FileError, Sheet, read_sheet, write_sheet, write_sheets

TEXT = 'zip,serial,price,=note\n00123,12345678901234567890,1.50,=1+1\n04500,7,N/A,"<r>a, ""b""</r>"\n'


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "in.csv").write_text(TEXT)
    return read_sheet(tmp_path / "in.csv")


@pytest.mark.parametrize("text", [TEXT, "\ufeffa; b \r\n1,50;é\r\n2;\r\n"])
def test_text_comes_back_byte_for_byte(tmp_path, text):
    (tmp_path / "in.csv").write_bytes(text.encode())
    sheet = read_sheet(tmp_path / "in.csv")
    write_sheet(sheet, sheet.names, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == text.encode()


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.csv.bz2", "out.csv.xz", "out.csv.zst"])
def test_other_text_formats_keep_every_cell(sheet, tmp_path, name):
    write_sheet(sheet, sheet.names, tmp_path / name)
    assert read_sheet(tmp_path / name).cells.equals(sheet.cells)


@given(st.lists(st.tuples(*[st.text('a1 ,;"\r\né', max_size=5)] * 2), min_size=1), st.integers(1, 2))
def test_any_cells_survive_csv(tmp_path, rows, width):
    names = ["a", "b"][:width]
    table = pa.table(list(zip(*rows, strict=True))[:width], names=names)
    write_sheet(Sheet(table, names, delimiter=","), names, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [names, *(list(row[:width]) for row in rows)]


def test_a_workbook_has_numbers_but_no_formula_and_loses_no_digit(sheet, tmp_path):
    write_sheet(sheet, sheet.names, tmp_path / "out.xlsx")
    page = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(page.values) == [
        ("zip", "serial", "price", "=note"),
        ("00123", "12345678901234567890", 1.5, "=1+1"),
        ("04500", "7", "N/A", '<r>a, "b"</r>'),
    ]
    assert {cell.data_type for row in page for cell in row} == {"s", "n"}


def test_workbook_cells_keep_their_types(tmp_path):
    rows = [("day", "ok", "code", "n"), (datetime.datetime(2024, 1, 5), True, "12", 0.1 + 0.2)]
    rows.append((datetime.datetime(2024, 1, 6, 12, 30), False, "13", None))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    sheet = read_sheet(tmp_path / "in.xlsx")
    write_sheet(sheet, sheet.names, tmp_path / "out.xlsx")
    written, original = (openpyxl.load_workbook(tmp_path / name).active for name in ("out.xlsx", "in.xlsx"))
    assert list(written.values) == list(original.values)


def test_parquet_types_only_what_it_can_hold_exactly(sheet, tmp_path):
    write_sheet(sheet, ["price", "serial", "zip"], tmp_path / "out.parquet")
    assert pa.parquet.read_table(tmp_path / "out.parquet").to_pydict() == {
        "zip": ["00123", "04500"],
        "serial": ["12345678901234567890", "7"],
        "price": [1.5, None],
    }


def test_durations_keep_their_unit_in_text(tmp_path):
    table = pa.table({"wait": [datetime.timedelta(seconds=90)], "tags": [[1, 2]]})
    write_sheet(Sheet(table, table.column_names), table.column_names, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == 'wait,tags\n0:01:30,"[1, 2]"\n'


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(FileError, match="too long"):
        write_sheet(Sheet(pa.table({"a": ["x" * 40_000]}), ["a"]), ["a"], tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        ("250.0|250.00|401.1", None),
        ("1E5|10E4|2E999", None),
        ("1E5|12E3", None),
        ("1|NA|?", None),
        ("+31|5", None),
        ("5%|6%", None),
        ("0.5|9007199254740993", None),
        ("0.5|1e-999", None),
        ("0.12345678901234567891|1", None),
        ("0.30000000000000004|1.000000000000000056e-01", [0.1 + 0.2, 0.1]),
        ("9007199254740993|", [9007199254740993, None]),
        ("1,234.5|1.50", [1234.5, 1.5]),
    ],
)
def test_text_becomes_numbers_only_if_nothing_is_lost_or_merged(tmp_path, cells, written):
    (tmp_path / "in.tsv").write_text("y\tx\n" + "".join(f"7\t{cell}\n" for cell in cells.split("|")))
    write_sheet(read_sheet(tmp_path / "in.tsv"), ["x"], tmp_path / "out.parquet")
    assert pa.parquet.read_table(tmp_path / "out.parquet")["x"].to_pylist() == (written or cells.split("|"))


def test_typed_text_is_no_formula_in_csv(tmp_path):
    cells = pa.array(["=1+1", "'=1+1", "@a", "-5", "-", "a=b"])
    table = pa.table({"=a": cells, "b": cells.dictionary_encode(), "c": [-1.5] * 6})
    (note,) = write_sheet(Sheet(table, table.column_names), table.column_names, tmp_path / "out.csv")
    inert = ["'=1+1", "''=1+1", "'@a", "-5", "-", "a=b"]
    assert (tmp_path / "out.csv").read_text().split() == [
        "'=a,b,c",
        *(f"{cell},{cell},-1.5" for cell in inert),
    ]
    assert "apostrophe" in note


def test_gzip_stores_no_name(sheet, tmp_path):
    write_sheet(sheet, sheet.names, tmp_path / "out.csv.gz")
    assert (tmp_path / "out.csv.gz").read_bytes()[3] == 0  # the flags, of which one announces a name


def test_a_workbook_may_pass_the_limit_of_plain_zip(sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1000)
    write_sheet(sheet, sheet.names, tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == "00123"


def test_several_files_are_replaced_together(sheet, tmp_path):
    with pytest.raises(FileError, match="Cannot write"):
        write_sheets([(sheet, tmp_path / "1.csv"), (sheet, tmp_path / "2.doc")], sheet.names)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


TERMINATED = """
import pathlib, signal, sys, tempfile, pyarrow, xlsxwriter.worksheet
from gpuboruta.files import Sheet, write_sheet
tempfile.tempdir = sys.argv[1]
xlsxwriter.worksheet.Worksheet.write_number = lambda *_: signal.raise_signal(signal.SIGTERM)
write_sheet(Sheet(pyarrow.table({"a": [1]}), ["a"]), ["a"], pathlib.Path(sys.argv[1], "out.xlsx"))
"""


def test_a_terminated_write_leaves_nothing(tmp_path):
    assert subprocess.run([sys.executable, "-c", TERMINATED, tmp_path]).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
