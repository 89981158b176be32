import html
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gpuboruta.cli.demo import CAUSES, RELATED

QUICK = ("--target", " outcome", "--trees", 60, "--seed", 1)


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_select_writes_every_row_of_the_kept_columns(gpuboruta, patients, engine):
    ran = gpuboruta(
        "select", patients, *QUICK, "--keep", "ID", "--output", "kept.csv", "--json", "--engine", engine
    )
    result = json.loads(ran.out)
    assert result["selected"] == result["confirmed"] == ["dose", "ward"]
    assert (result["task"], result["engine"], result["rows"]) == ("classification", engine, 148)
    assert "2 row(s) have no 'Outcome'" in ran.err
    assert cells("kept.csv").equals(cells(patients)[["id", "dose", "ward", "Outcome"]])


def test_the_reports_command_repeats_an_unseeded_run(gpuboruta, patients):
    first = gpuboruta("select", f"{patients.parent}/./{patients.name}", *QUICK[:4], "--report", "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert str(patients.parent) not in page
    command = shlex.split(html.unescape(re.search("<pre>gpuboruta (.*?)</pre>", page)[1]))
    assert gpuboruta(*command).out == first.out
    assert "'id' looks like an ID" in first.err


def test_stability_reaches_the_json_the_table_and_the_report(gpuboruta, patients):
    options = ("select", patients, *QUICK, "--max-iter", 20, "--stability", 4)
    stability = json.loads(gpuboruta(*options, "--json").out)["stability"]
    assert {"column": "dose", "frequency": 1} in stability["columns"]
    assert "With the target shuffled" in gpuboruta(*options, "--report", "report.html").out
    page = Path("report.html").read_text(encoding="utf-8")
    assert f"The stability index is <b>{stability['stability_index']:.2f}</b>" in page


def test_tentative_columns(gpuboruta, patients):
    def result(*options):
        return json.loads(gpuboruta("select", patients, *QUICK, "--max-iter", 4, "--json", *options).out)

    assert result()["selected"] == []
    assert result("--keep-tentative", "--exclude", "id,ward")["selected"] == ["dose", "<b>noise</b>"]
    assert result("--rough-fix")["selected"] == ["dose", "ward"]


@pytest.mark.parametrize("method", ["mrmr", "forward"])
def test_other_methods(gpuboruta, patients, method):
    options = ("select", patients, "--target", "Outcome", "--method", method, "-k", 2, "--seed", 0)
    assert set(json.loads(gpuboruta(*options, "--json").out)["selected"]) == {"dose", "ward"}
    assert "Selected 2 of 4" in gpuboruta(*options, "--stability", 2, "--report", "report.html").out
    assert "Keep these 2 columns" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--target", "outcom"), "nearest: 'Outcome'"),
        (("--output", "./patients.csv"), "never overwritten"),
        (("--output", "link.csv"), "never overwritten"),
        (("--output", "nowhere/kept.csv"), "no folder"),
        (("--output", "kept.doc"), "Cannot write"),
        (("--report", "other.csv"), ".html"),
        (("--exclude", "outcome"), "cannot be excluded"),
        (("--exclude", "id", "dose", "ward", "<b>noise</b>"), "no column left"),
        (("--method", "mrmr"), "--trees does not apply"),
        (("--seed", "x"), "whole number"),
        (("--encoding", "klingon"), "no such text encoding"),
        (("--target", "ward", "--task", "regression"), "--task regression needs"),
    ],
)
def test_errors_are_short(gpuboruta, patients, options, message):
    Path("link.csv").symlink_to(patients)
    before = patients.read_bytes()
    ran = gpuboruta("select", patients, *QUICK, *options)
    assert ran.status
    assert not ran.out
    assert message in ran.err
    assert len([line for line in ran.err.splitlines() if not line.startswith("Note:")]) <= 2
    assert patients.read_bytes() == before


def test_impute_fills_gaps_only_and_passes_the_target_through(gpuboruta, patients):
    ran = gpuboruta("impute", patients, "--target", "outcome", "-m", 2, "--seed", 0, "--output", "done")
    assert ran.out.split() == ["done-1.csv", "done-2.csv"]
    original, first, second = cells(patients), cells("done-1.csv"), cells("done-2.csv")
    gaps = original.dose == "N/A"
    assert first.assign(dose=first.dose.mask(gaps, "N/A")).equals(original)
    assert first.dose[gaps].astype(float).between(0, 10).all()
    assert (first.dose != second.dose).equals(gaps)


def test_impute_keeps_decimal_commas_and_the_totals_row(gpuboruta):
    rows = "".join(f"{'ab'[row % 2]};{row},5;{row % 7}\n" for row in range(30))
    Path("t.csv").write_text(f"kind;size;n\n;;3\nb;7,25;\n{rows}Total;;9\n")
    assert gpuboruta("impute", "t.csv", "-m", 1, "--seed", 0).status == 0
    expected = rf"kind;size;n\n[ab];\d+,\d+;3\nb;7,25;\d\n{rows}Total;;9\n"
    assert re.fullmatch(expected, Path("t-imputed-1.csv").read_text())


def test_demo_finds_what_made_the_prices(gpuboruta, engine):
    ran = gpuboruta("demo", "--save", "houses.xlsx", "--engine", engine)
    assert set(re.findall(r"^(.*?)  +confirmed", ran.out, re.MULTILINE)) == {*CAUSES, *RELATED}
    assert pd.read_excel("houses.xlsx", engine="openpyxl").shape == (300, 13)


def test_info_names_the_engine(gpuboruta):
    assert re.search(r"^Engine +(cpu|cuda)$", gpuboruta("info").out, re.MULTILINE)


@pytest.mark.gpu
def test_info_describes_the_gpu(gpuboruta):
    assert re.search(r"^GPU 0 .* GB, compute capability", gpuboruta("info").out, re.MULTILINE)


def test_help_loads_no_heavy_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gpuboruta"], capture_output=True, text=True
    )
    assert "select" in ran.stdout
    assert not re.search("numpy|pandas|pyarrow", ran.stderr)


@pytest.mark.parametrize(
    ("file", "target", "first", "columns"),
    [
        ("bank.csv", "y", "duration", 16),
        ("healthcare-dataset-stroke-data.csv", "stroke", "age", 11),
        ("existingproductattributes2017.csv", "Volume", "x5StarReviews", 17),
        ("ozone.csv", "V4", "V8", 12),
    ],
)
def test_published_files(gpuboruta, data_dir, file, target, first, columns):
    options = ("--trees", 30, "--max-iter", 14, "--seed", 0, "--output", "kept.csv", "--json")
    result = json.loads(gpuboruta("select", data_dir / file, "--target", target, *options).out)
    assert first in result["confirmed"]
    assert len(result["summary"]) == columns
    assert Path("kept.csv").read_bytes().count(b"\n") == len((data_dir / file).read_bytes().splitlines())


@pytest.mark.gpu
@pytest.mark.kernels
def test_ozone_on_the_gpu_gives_the_cpus_verdicts_and_importances(gpuboruta, data_dir):
    command = ("select", data_dir / "ozone.csv", "--target", "V4", "--seed", 0, "--trees", 100, "--json")
    on_gpu, on_cpu = (json.loads(gpuboruta(*command, "--engine", name).out) for name in ("cuda", "cpu"))
    assert (on_gpu.pop("engine"), on_cpu.pop("engine")) == ("cuda", "cpu")
    assert on_gpu == on_cpu
    assert {"V8", "V9"} <= set(on_gpu["confirmed"])
