"""Each kind of report on paper and on a phone."""

import base64
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

from gpuboruta.cli import main
from tests.cli.browser.driving import PHONE, programs

pytestmark = pytest.mark.slow

ARABIC = "2020 الدخل (1)"
LONG = "the_level_of_a_substance_in_the_blood_{}_as_measured_on_the_first_morning"
NAMES = [ARABIC, LONG.format("before"), LONG.format("after"), *(f"noise{at:03}" for at in range(77))]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, len(NAMES))), columns=NAMES)
    path = tmp_path_factory.mktemp("layout") / "table.csv"
    frame.assign(y=frame.iloc[:, :3].sum(axis=1)).round(2).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module", params=["boruta", "mrmr", "forward"])
def report(request, table):
    path = table.with_name(f"{request.param}.html")
    options = ["--target=y", f"--method={request.param}", "--stability=2", "--seed=0", f"--report={path}"]
    assert main(["select", str(table), *options, "--trees=60" if request.param == "boruta" else "-k=3"]) == 0
    return path


def assert_prints_whole(visitor, path):
    [pdftotext] = programs("pdftotext")
    text = subprocess.check_output([pdftotext, "-layout", visitor.print_to(path), "-"], encoding="utf-8")
    # Each row, as far as its last figures: the different values and the missing ones.
    rows = re.findall(r"^\s*(noise\d+) .* numbers +\d+ +0$", text, re.MULTILINE)
    assert sorted(rows) == NAMES[3:]
    return text


def test_the_file_prints_whole_and_dark(reader, report, tmp_path):
    reader.browser.get(report.as_uri())
    assert "Keep these" in assert_prints_whole(reader, tmp_path / "report.pdf")
    colour = reader.find("#answer .chip").value_of_css_property("color")
    assert max(map(int, re.findall(r"\d+", colour)[:3])) < 80


def test_the_page_prints_the_whole_report(visitor, table, tmp_path):
    visitor.upload(table, "y")
    visitor.run()
    visitor.report()
    assert "Download" not in assert_prints_whole(visitor, tmp_path / "page.pdf")


def test_a_phone_shows_legible_labels_and_whole_verdicts(reader, report):
    reader.resize(PHONE)
    reader.browser.get(report.as_uri())
    assert not reader.overflows()
    edges = "[...document.querySelectorAll('#columns .chip')].map(chip => chip.getBoundingClientRect().right)"
    assert 0 < max(reader.script(f"return {edges}")) <= PHONE[0]
    images = reader.script("return [...document.images].map(image => [image.currentSrc, image.width])")
    assert len(images) >= 2
    for source, width in images:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        scale = width / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert scale * min(map(float, re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", svg))) >= 10


def test_a_report_has_no_barriers(reader, report):
    reader.browser.get(report.as_uri())
    assert reader.barriers() == []


def test_an_arabic_name_reads_from_the_right_in_text_and_in_plots(reader, report, tmp_path):
    lefts = """
        const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT), found = [];
        const left = (node, at) => {
            const range = document.createRange();
            range.setStart(node, at); range.setEnd(node, at + 1);
            return range.getBoundingClientRect().left;
        };
        while (walker.nextNode()) {
            const node = walker.currentNode, at = node.data.indexOf(arguments[0]);
            if (at >= 0) found.push([0, 5, arguments[0].length - 2].map(offset => left(node, at + offset)));
        }
        return found"""
    reader.browser.get(report.as_uri())
    places = reader.script(lefts, ARABIC)
    (tmp_path / "plot.svg").write_bytes(
        base64.b64decode(reader.find("img").get_attribute("src").split(",")[1])
    )
    reader.browser.get((tmp_path / "plot.svg").as_uri())
    in_plot = reader.script(lefts, ARABIC)
    assert places
    assert in_plot
    assert all(year > word > number for year, word, number in places + in_plot)
