import datetime
import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from gpuboruta.files import FileError, read_sheet

FRAME = pd.DataFrame({"sex": [1, 2, 2, None], "pain": [1, 2, 7, 99.0], "name": ["a", "b", "c", "d"]})
LABELS = {"sex": {1: "man", 2: "woman"}, "pain": {1: "least", 99: "refused"}}
NOISE = np.random.default_rng(0).bytes(2000)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labels_stand_for_codes_where_every_code_has_one(read, tmp_path, suffix):
    getattr(pyreadstat, f"write_{suffix}")(FRAME, tmp_path / f"t.{suffix}", variable_value_labels=LABELS)
    expected = {"sex": ["man", "woman", "woman", None], "pain": [1, 2, 7, 99], "name": list("abcd")}
    assert read(None, f"t.{suffix}") == expected
    assert "Only some values have labels in 'pain'" in read.notes


def test_two_codes_with_one_label_stay_apart(read, tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav", variable_value_labels={"sex": {1: "other", 2: "other"}})
    assert read(None, "t.sav")["sex"][:2] == ["other (1)", "other (2)"]


def test_declared_gaps_are_gaps_to_the_fit_and_stay_in_the_cells(read, tmp_path):
    gaps = {"pain": [{"lo": 90, "hi": 99}], "sex": [2]}
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav", variable_value_labels=LABELS, missing_ranges=gaps)
    values = read(None, "t.sav")
    assert (values["pain"], values["sex"]) == ([1, 2, 7, None], ["man", None, None, None])
    assert "'99' is read as a gap in 1 cell(s)" in read.notes
    assert read_sheet(tmp_path / "t.sav").cells["pain"][3].as_py() == 99
    frame = FRAME.assign(pain=[1.5, 2.0, 7.0, "a"])
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"pain": ["a"]})
    assert read(None, "t.dta")["pain"] == [1.5, 2, 7, None]


@pytest.mark.parametrize(("suffix", "writer"), [("xpt", "xport"), ("por", "por")])
def test_transport_files(read, tmp_path, suffix, writer):
    getattr(pyreadstat, f"write_{writer}")(FRAME, tmp_path / f"t.{suffix}")
    assert list(read(None, f"t.{suffix}").values()) == [[1, 2, 2, None], [1, 2, 7, 99], list("abcd")]


def test_arff(read):
    content = (
        "% made up\n@RELATION t\n@attribute\t'the size'\tinteger\n@attribute kind {1, 'é b'}\n"
        "@attribute day date yyyy-MM-dd\n@data\n1.5,1,2024-01-05\n?,'é b',?\n{0 3, 2 2024-01-06}\n"
    )
    days = [datetime.datetime(2024, 1, 5), None, datetime.datetime(2024, 1, 6)]
    assert read(content, "t.arff") == {"the size": [1.5, None, 3], "kind": ["1", "é b", "1"], "day": days}
    with pytest.raises(FileError, match="--encoding"):
        read(content.encode("cp1252"), "t.arff")
    assert read(None, "t.arff", encoding="cp1252")["kind"][1] == "é b"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.png", b"\x89PNG\r\n\x1a\n" + NOISE, "is a picture"),
        ("t.csv", b"%PDF-1.4\n" + NOISE, "is a PDF"),
        ("t.rds", gzip.compress(b"X\n\0\0\0\3" + NOISE), "is an R data file"),
        ("t.bin", NOISE, "is not text"),
        ("t.csv", b"PAR1\x15" + NOISE, "Parquet file, under the wrong extension"),
        ("t.csv", gzip.compress(b"a,b\n1,2\n"), "gzip file, under the wrong extension"),
        ("t.csv.gz", gzip.compress(b"PAR1\x15"), "holds a Parquet file"),
        ("t.xls", b"a,b\n1,2\n", "If it is text"),
        ("t.xls", b"<html><table>", "web page"),
        ("t.xlsx", b"PK\x03\x04" + NOISE, "cannot be read"),
        ("t.dta", NOISE, "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_called_what_it_is(read, name, content, message):
    with pytest.raises(FileError, match=message) as caught:
        read(content, name)
    assert "--encoding" not in str(caught.value)


@pytest.mark.parametrize("first", ["BMI", "PAR1", "PK", "MZ", "X", "BZh1"])
def test_a_column_name_is_no_signature(read, first):
    assert read(f"{first},y\n1,2\n") == {first: [1], "y": [2]}
