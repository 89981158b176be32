import bz2
import datetime
import gzip
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from gpuboruta.files import FileError, delimited, list_sheets

CLEAN = "name,size,count\nÅsa,1.5,10\nBo,NA,2000\nCy,-0.25,30\nDi,4,40\n"
EXPECTED = {"name": ["Åsa", "Bo", "Cy", "Di"], "size": [1.5, None, -0.25, 4], "count": [10, 2000, 30, 40]}
HEADER, BODY = CLEAN.split("\n", 1)


SAVED_AS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("2000", "2.000"),
    "thousands": CLEAN.replace("2000", '"2,000"'),
    "units": CLEAN.replace("0\n", "0 kg\n"),
    "spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("size", '"size"').replace("1.5", '"1.5"'),
    "title": "Sizes, by name\n\n" + CLEAN,
    "title from a spreadsheet": "Sizes,,\nExported,today,\n,,\n" + CLEAN,
    "title with a line break": '"Sizes\nby name",,\n' + CLEAN,
    "aligned quotes": CLEAN.replace("Bo,", '"Bo"  ,'),
    "comments": CLEAN.replace("Bo", "# checked, twice, by us, today\nBo"),
    "footnote from a spreadsheet": CLEAN + "Total,5.25,2080\n,,\nSource: a survey,,\n",
    "currency": CLEAN.replace("1.5", "$1.5").replace("-0.25", "($0.25)"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank lines": CLEAN.replace("\nBo", "\n\n  \n,,\nBo") + "\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units row": f"{HEADER}\n,cm,pieces\n{BODY}",
    "comments above": "# by us, here, today\n" + CLEAN,
    "spaces at the ends": CLEAN.replace(",", " ").replace("0\n", "0 \n", 3),
    "rule": f"{HEADER}\n---,-,-\n{BODY}",
    "full-width": CLEAN.replace("Bo", "\uff22o").replace("30", "3\uff10"),
    "totals row": CLEAN + "Total,5.25,2080\n",
    "footnote": CLEAN + "\nSource: a survey\n",
    **{marker: CLEAN.replace("NA", marker) for marker in ("N/A", "", "?", "#DIV/0!", "-", "null")},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_give_the_clean_result(read, form):
    assert read(SAVED_AS[form]) == EXPECTED


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed(read, suffix, compress):
    assert read(compress(CLEAN.encode()), f"table.CSV.{suffix}") == EXPECTED
    with pytest.raises(FileError, match="cannot be read"):
        read(CLEAN, f"broken.csv.{suffix}")


def test_zip_parquet_and_feather(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    table = pa.table(EXPECTED)
    pa.parquet.write_table(table, tmp_path / "t.parquet")
    with pa.ipc.new_file(tmp_path / "t.feather", table.schema) as writer:
        writer.write_table(table)
    assert read(None, "t.zip") == read(None, "t.parquet") == read(None, "t.feather") == EXPECTED


def test_workbook_with_a_cover_sheet_a_title_and_numbers_as_text(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet("Data")
    for row in (["Sizes"], [], [None, *EXPECTED], [None, "Åsa", 1.5, 10], [None, "Bo", "N/A", "2000"]):
        page.append(row)
    page.append([None, "Cy", -0.25, 30])
    page.append([None, "Di", 4, 40])
    book.save(tmp_path / "t.xlsx")
    assert read(None, "t.xlsx") == read(None, "t.xlsx", sheet="data") == EXPECTED
    assert list_sheets(tmp_path / "t.xlsx") == ["Sheet", "Data"]
    with pytest.raises(FileError, match="nearest: 'Data'"):
        read(None, "t.xlsx", sheet="dta")


MANY = "".join(f"{number},a\n" for number in range(3000))


@pytest.mark.parametrize(
    ("content", "message", "option", "settled"),
    [
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}, EXPECTED["name"]),
        (f"x,y\n{MANY * 9}1,é\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, [0, 1, 2]),
        ("x;y\n1.200;a\n950;b\n", "--decimal", {"decimal": ","}, [1200, 950]),
        ("x\ty\n1,200\ta\n950\tb\n", "--decimal", {"decimal": "."}, [1200, 950]),
        (f"x,y\nunknown,a\n{MANY}", "'unknown'.*row 1.*--na", {"na": ["unknown"]}, [None, 0, 1]),
        (f"x,y\nunknown,a\n{MANY}", "--text", {"text": ["X"]}, ["unknown", "0", "1"]),
        ("x\ty\n30,331\ta\n30,428\tb\n", "row 1.*--decimal", {"decimal": "."}, [30331, 30428]),
        ('x;list\n5.823;"1,2"\n1.059;"1,3"\n', "--decimal", {"decimal": "."}, [5.823, 1.059]),
        ('x,z\n5.823,"2,1"\n1.059,"0,5"\n', "--decimal", {"decimal": ","}, [5823, 1059]),
        ('x,y\n"big,1\nok,2\n12" pipe,3\n', "row 1.*--quotes", {"quotes": "literal"}, ['"big', "ok"]),
        ('x,y\na,0\n",1\n",2\n', "row 2.*look like rows", {"quotes": "literal"}, ["a", '"', '"']),
        ('x,y\na,0\n",1\n",2\n', "--quotes standard", {"quotes": "standard"}, ["a", ",1"]),
        ("a;b,c\nd;e,f\ng;h,i\n", "--delimiter", {"delimiter": ";"}, ["d", "g"]),
        ("Full y\nItem 1\nItem 2\n", "one column", {"delimiter": " "}, ["Item", "Item"]),
        ("0.5,?,1.5,0\n0.7,1,0.2,1\n0.1,2,3.5,2\n", "--header-row 0", {"header_row": 0}, [0.5, 0.7]),
        ("red,big\nblue,big\nred,small\n", "--header-row 0", {"header_row": 0}, ["red", "blue"]),
        ("5.1,3.5,a\n4.9,3,b\n", "--header-row 0", {"header_row": 0}, [5.1, 4.9]),
        ("x,y\n01/02/2024,a\n02/01/2024,b\n", "--dates", {"dates": "dmy"}, [datetime.datetime(2024, 2, 1)]),
    ],
    ids=lambda value: value if isinstance(value, str) and "--" in value else "",
)
def test_a_doubt_names_the_option_that_settles_it(read, content, message, option, settled):
    with pytest.raises(FileError, match=message) as caught:
        read(content)
    assert caught.value.option == next(iter(option)).replace("_", "-").replace("text", "na")
    assert "--" not in caught.value.cause
    assert next(iter(read(content, **option).values()))[: len(settled)] == settled


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        pytest.param(f"x,y\n{MANY * 9}© us\n".encode("cp1252"), "--encoding", id="late footnote"),
        ("a,b\n", "no rows"),
        ("name\nSmith, J\nDoe\nRoe\nPoe\n", "one column"),
        (CLEAN + "Ed,1\n", "has 2 cells"),
        (CLEAN + "Ed,1,2,3\n", "has 4 cells"),
        (CLEAN.replace("Bo,NA,2000", "Bo"), "row 2 has 1 cells"),
        ('"k","note","x","y","z"\n' + '"k","red;green;blue","1"\n' * 3, "has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z', "row 2.*never closed"),
        ('a,"b\n1,x\n2,y"z\n3,z\n', "row 1.*never closed"),
        ('a,b\n1,x\n2,"y\n3,z\n', "never closed"),
    ],
)
def test_broken_files_are_refused(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


@pytest.mark.parametrize("form", ["2024-03-{}", "2024/03/{}", "{}.03.2024", "3/{}/24", "{} Mar 2024"])
def test_dates(read, form):
    days = read(f"day,y\n{form.format('05')},a\n{form.format(14)},b\n,c\n")["day"]
    assert days == [datetime.datetime(2024, 3, 5), datetime.datetime(2024, 3, 14), None]


def test_few_numbers_among_words_are_categories_and_it_is_said(read):
    assert read("children,y\n0,a\n1,b\n3+,a\n")["children"] == ["0", "1", "3+"]
    assert "read as text" in read.notes


def test_mixed_units_are_text_and_it_is_said(read):
    assert read("weight,y\n" + "".join(f"{n} g,a\n{n} kg,b\n" for n in range(30)))["weight"][1] == "0 kg"
    assert "differing units" in read.notes


def test_none_is_an_answer_among_words_and_long_integers_stay_apart(read):
    table = read("pain,serial\nNone,9007199254740993\nMild,9007199254740992\n")
    assert table == {"pain": ["None", "Mild"], "serial": [9007199254740993, 9007199254740992]}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a,a,a (2)\n0,1,2,3\n", ["column 1", "a", "a (3)", "a (2)"]),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', ["column 1", "a", "b"]),
        ("country,2019,2020,2021\nPeru,3,1,2\n", ["country", "2019", "2020", "2021"]),
        ("country,2019,2020\nPeru,3.5,1.5\nChad,2.5,7.5\n", ["country", "2019", "2020"]),
        ("# a,b\n1,2\n3,5\n", ["# a", "b"]),
        (",colour,size\nAl,red,big\nBo,red,3\nCy,red,big\n", ["column 1", "colour", "size"]),
    ],
)
def test_names(read, content, names):
    assert list(read(content)) == names


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        ("1|NA|NA|2", [1, None, None, 2], "'NA' is read as a gap in 2 cell(s) of 'x'"),
        ("1|?|2", [1, None, 2], "'?' is read as a gap in 1 cell(s)"),
        ("a|null|b", ["a", None, "b"], "'null' is read as a gap"),
        ("5 kg|0|7 kg", [5, 0, 7], "without their 'kg'"),
        ("$5|6|-$7", [5, 6, -7], "without their '$'"),
        ("(5)|6-|7", [-5, -6, 7], "negative sign"),
        ("1,234.5|7", [1234.5, 7], "thousands"),
        ("1,5|0,25", [1.5, 0.25], "decimal mark"),
        ("$5|¥700|€6", ["$5", "¥700", "€6"], "differing units"),
        ("50%|0.5", ["50%", "0.5"], "read as text"),
        ("250.0|250.00|401.1", ["250.0", "250.00", "401.1"], "different codes"),
        ("1E5|2E999", ["1E5", "2E999"], "read as text"),
        ("1|2|0x1F", ["1", "2", "0x1F"], "read as text"),
        ("10²|5", ["10²", "5"], "read as text"),
        ("EU|NA|AS", ["EU", "NA", "AS"], "read as a code"),
        ("2024-01-05|2024-01-06|soon", ["2024-01-05", "2024-01-06", "soon"], "mixed with 'soon'"),
        ("TRUE|true|false", ["TRUE", "TRUE", "false"], ""),
    ],
)
def test_every_conversion_is_reported(read, cells, values, note):
    assert (
        read("y\tx\n" + "".join(f"{row}\t{cell}\n" for row, cell in enumerate(cells.split("|"))))["x"]
        == values
    )
    assert note in read.notes


def test_a_list_of_options_does_not_set_the_decimal_mark(read):
    assert read('options,a\n"1,2",5.823\n"1,2",1.059\n')["a"] == [5.823, 1.059]


def test_a_last_row_called_sum_is_data_unless_it_adds_up(read):
    assert read(CLEAN + "Sum,2,17\n")["name"][-1] == "Sum"
    assert "sums no column" in read.notes


def test_a_first_row_with_a_gap_does_not_replace_a_header_with_a_blank(read):
    assert read(",kind,size\nr1,a,NA\nr2,b,3\nr3,a,4\n")["size"] == [None, 3, 4]


def test_a_workbooks_own_fractions_ignore_the_decimal_mark_of_its_text(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1.234, 1], ["2,5", 2], ["#DIV/0!", 3]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(None, "t.xlsx")["x"] == read(None, "t.xlsx", decimal=",")["x"] == [1.234, 2.5, None]
    assert "'#DIV/0!' is read as a gap" in read.notes


def test_quoted_line_breaks_and_stray_quotes_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 50)
    monkeypatch.setattr(delimited, "ROWS_PER_BLOCK", 1)
    notes = [f"line {row}\r\n" * (row % 9) + "end" for row in range(200)]
    content = "n,note\r\n" + "".join(f'{row},"{note}"\r\n' for row, note in enumerate(notes))
    assert read(content) == {"n": list(range(200)), "note": notes}
    with pytest.raises(FileError, match="data row 201"):
        read(content + '200,"open\r\n' + "201,x\r\n" * 50)
