import bz2
import datetime
import gzip
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from gpuboruta.files import FileError, ReadOptions, read_sheet, read_values

CLEAN = "name,size,count\nÅsa,1.5,10\nBo,NA,2000\nCy,-0.25,30\nDi,4,40\n"
EXPECTED = {"name": ["Åsa", "Bo", "Cy", "Di"], "size": [1.5, None, -0.25, 4], "count": [10, 2000, 30, 40]}
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        sheet = read_sheet(path, ReadOptions(**options))
        values = read_values(sheet, sheet.names, ReadOptions(**options))
        read.notes = " ".join(sheet.notes + values.notes)
        return values.table.to_pydict()

    return read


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
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank lines": CLEAN.replace("\nBo", "\n\n  \n,,\nBo") + "\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units row": f"{HEADER}\n,cm,pieces\n{BODY}",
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
        ("5.1,3.5,a\n4.9,3,b\n", "--header-row 0", {"header_row": 0}, [5.1, 4.9]),
        ("x,y\n01/02/2024,a\n02/01/2024,b\n", "--dates", {"dates": "dmy"}, [datetime.datetime(2024, 2, 1)]),
    ],
    ids=lambda value: value if isinstance(value, str) and "--" in value else "",
)
def test_a_doubt_names_the_option_that_settles_it(read, content, message, option, settled):
    with pytest.raises(FileError, match=message):
        read(content)
    assert next(iter(read(content, **option).values()))[: len(settled)] == settled


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        pytest.param(f"x,y\n{MANY * 9}© us\n".encode("cp1252"), "--encoding", id="late footnote"),
        ("a,b\n", "no rows"),
        (CLEAN + "Ed,1\n", "has 2 cells"),
        (CLEAN + "Ed,1,2,3\n", "has 4 cells"),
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
        (",colour,size\nAl,red,big\nBo,red,3\nCy,red,big\n", ["column 1", "colour", "size"]),
    ],
)
def test_names(read, content, names):
    assert list(read(content)) == names
