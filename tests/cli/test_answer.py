"""What `select` tells its reader, in the terminal, the JSON and the report."""

import base64
import html
import json
import re
from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpuboruta.cli.methods import METHODS

Told = namedtuple("Told", "out err page text answer")


@pytest.fixture
def select(gpuboruta):
    def run(frame, *options):
        frame.to_csv("t.csv", index=False)
        ran = gpuboruta("select", "t.csv", "--target=y", "--seed=0", "--report=r.html", *options)
        assert ran.status == 0, ran.err
        page = Path("r.html").read_text(encoding="utf-8")
        return Told(
            ran.out,
            ran.err,
            page,
            words_of(page),
            words_of(re.search(r'(?s)id="answer">(.*?)</section>', page)[1]),
        )

    return run


def words_of(markup):
    inline = re.sub(r"</?(bdi|b)>", "", markup)
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", inline)).split())


def noise(rows=80, columns=4, seed=0):
    return (
        pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns + 1)))
        .round(3)
        .add_prefix("c")
        .rename(columns={f"c{columns}": "y"})
    )


def signal(rows=80, columns=4):
    frame = noise(rows, columns)
    return frame.assign(y=(frame.c0 + frame.c1 + 0.3 * frame.y).round(3))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_every_output_with_stability(select, gpuboruta, method):
    options = (f"--method={method}", "--stability=2", "--trees=40" if method == "boruta" else "-k=2")
    told = select(signal(150), *options, "--output=kept.csv")
    assert "Keep these 2 columns of 4" in told.out
    assert re.match(r"Keep these 2 columns of 4 c[01] c[01] ", told.answer)
    assert all("stability index" in text.lower() for text in (told.out, told.text))
    assert re.search("(stopped|ended) because", told.text)
    assert not re.search(r"\b(inf|nan|False|True)\b| -\d+\.\d+ .*squared", told.text.split("To repeat")[0])
    assert list(pd.read_csv("kept.csv")) == ["c0", "c1", "y"]
    for name, read in (
        ("kept.xlsx", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("kept.parquet", pd.read_parquet),
    ):
        ran = gpuboruta("select", "t.csv", "--target=y", "--seed=0", *options, "--json", f"--output={name}")
        record = json.loads(ran.out, parse_constant=pytest.fail)
        assert [*sorted(record["selected"]), "y"] == list(read(name)) == ["c0", "c1", "y"]
        assert len(record["stability"]["columns"]) == 4


def test_q_values_and_their_meaning_reach_every_output(select):
    told = select(signal(), "--trees=40", "--fdr=0.05")
    assert all("q-value" in text and "at most 5% of the confirmed" in text for text in (told.out, told.text))
    record = json.loads(select(signal(), "--trees=40", "--fdr=0.05", "--json").out)
    assert record["fdr"] == 0.05
    assert 0 < record["summary"][0]["p_value"] <= record["summary"][0]["q_value"] < 0.001
    classic = select(signal(), "--trees=40", "--classic", "--max-iter=15", "--stability=2")
    assert "The chance level is" in classic.text
    assert "q-value" not in classic.out + classic.text
    assert "No check for luck" in classic.answer


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("blanks", [2, 50])
def test_blanks_do_not_hide_a_give_away(select, task, blanks):
    frame = noise() if task == "regression" else noise().assign(y=["ill", "well"] * 40)
    leak = 2 * frame.y if task == "regression" else frame.y.str.upper()
    told = select(frame.assign(leak=leak.mask(frame.index < blanks)), "--method=mrmr", "-k=1")
    assert "'leak' alone gives away the target" in told.err
    assert "leak gives away the target" in told.answer


def test_blanks_can_themselves_give_the_target_away(select):
    frame = noise().assign(y=["died", "lived"] * 40)
    told = select(frame.assign(bill=frame.c0.mask(frame.y == "died")), "--trees=40")
    assert "“bill” alone gives away the target" in told.text


def test_a_survival_target_is_given_away_by_its_time_or_its_event(select):
    frame = noise().assign(y=lambda frame: np.exp(frame.c0 + frame.y).round(3), died=[0, 1] * 40)
    frame = frame.assign(months=frame.y / 30, buried=frame.died.map({0: "no", 1: "yes"}))
    told = select(frame, "--event=died", "--trees=40")
    assert set(re.findall(r"“(\w+)” alone gives away", told.text)) == {"months", "buried"}
    assert "the time until an event" in told.text
    assert "Event: “died”." in told.text


def test_sorting_makes_no_id_and_findings_about_other_columns_go_last(select):
    random = np.random.default_rng(0)
    frame = signal().assign(income=random.integers(10_000, 90_000, 80), ticket=10 * random.permutation(80))
    told = select(frame.sort_values("income"), "--method=mrmr", "-k=2")
    assert re.findall(r"“(\w+)” looks like an ID", told.text) == ["ticket"]
    assert told.text.index("“ticket” looks like") > told.text.index("How the answer was found")
    assert "exclude it" not in told.text + told.err


@pytest.mark.parametrize("method", ["mrmr", "forward"])
def test_picks_say_whether_they_beat_chance(select, method):
    assert "The picks beat chance" in select(signal(), f"--method={method}", "-k=2").answer
    for frame in (noise(), noise(columns=1).assign(c0=1)):
        told = select(frame, f"--method={method}", "-k=2")
        assert all(re.search("do not beat chance|No column can", text) for text in (told.out, told.answer))
        assert "What to try" in told.answer
        assert "Keep th" not in told.out + told.answer


def test_the_steps_are_explained(select):
    frame = noise().assign(y=[0, 1] * 40, copy=[0, 1] * 40)
    picks = select(frame, "--method=mrmr", "-k=2")
    assert all("perfect" in text and not re.search(r"\binf\b", text) for text in (picks.out, picks.text))
    assert "Redundancy is how much" in picks.text
    search = select(signal(), "--method=forward")
    assert re.search(r"add “c.” 1 \d[\d.]* add “c.” chosen 2 \d", search.text)
    assert "lower is better" in search.text


def test_a_long_table_says_which_columns_it_lists(select):
    frame = noise(40, 1100)
    frame = frame.assign(y=frame.c0, c1099=frame.c0 + frame.c1)
    told = select(frame, "--method=mrmr", "-k=1")
    assert re.search(r"c0 [a-z ]* selected .*? c1099 left out", told.text)
    assert "1,000 of the 1,100 columns: the picks, then the most relevant" in told.text
    assert "others in the table's order" in select(frame, "--method=forward", "-k=1").text


def test_nothing_confirmed_is_a_conclusion_with_advice(select):
    told = select(noise(), "--trees=40")
    assert "No column can be shown to matter" in told.out
    assert all(words in told.answer for words in ("No column can be shown to matter", "What to try"))
    assert "carries information" not in told.text
    cut_short = select(signal(), "--trees=40", "--max-iter=2")
    assert "No column is confirmed, with 4 still undecided" in cut_short.answer
    assert "enough evidence" not in cut_short.answer


def test_few_rows_claim_only_what_was_checked(select):
    assert "No examined column nearly repeats" in select(signal(20), "--method=mrmr", "-k=1").text
    told = select(signal(19), "--method=mrmr", "-k=1")
    assert "With only 19 rows, it was not possible" in told.text
    assert "No examined" not in told.text


def test_a_caution_comes_first_and_rough_verdicts_are_marked(select):
    told = select(signal(), "--trees=40", "--max-iter=2", "--rough-fix")
    assert told.out.startswith("Caution: --max-iter 2 is too low")
    assert told.text.index("is too low") < told.text.index("Keep these")
    assert "c0 settled by the rough fix" in told.answer
    assert "c0 (settled by the rough fix)" in told.out


def test_columns_that_were_not_firm_are_marked(select):
    told = select(signal(columns=30), "--method=mrmr", "-k=4", "--stability=8")
    marked = re.findall(r"(c\d+) not firm", told.answer)
    assert marked
    assert not {"c0", "c1"} & set(marked)


def test_names_are_told_apart_and_shown_as_typed(select):
    long, quoted = "a" * 30 + "_{}_" + "z" * 30, """Bob's "x" \\ 5"""
    frame = signal().rename(columns={"c0": long.format("left"), "c1": long.format("right")})
    told = select(frame.assign(**{quoted: frame.y}), "--trees=40")
    assert f"“{quoted}” alone gives away" in told.text
    assert f"'{quoted}' alone gives away" in told.err
    plots = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]*)', told.page)[:2]]
    table = told.out.split("\n\n")[0]
    assert all("_left_" in text and "_right_" in text for text in (*plots, table))
