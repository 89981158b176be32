import csv
import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.files import FileError, Sheet, read_sheet, write_sheet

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
    write_sheet(Sheet(table, names), names, tmp_path / "out.csv")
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
