import base64
import re
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from gpuboruta import MRMR, Boruta, BorutaPy, SubsetSearch
from gpuboruta.report.axes import MAX_NAMED_COLUMNS, WIDTH_INCHES
from gpuboruta.report.findings import examine
from gpuboruta.report.labels import display_width, short_labels, shorten
from gpuboruta.report.plots import importances_height

AWKWARD = [
    "<script>alert(1)</script>",
    r"cost in $ or $\bad",
    "Возраст\x1b",
    "long " * 40 + "end",
    "constant",
]


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 5)), columns=AWKWARD).assign(constant=1)
    y = X.iloc[:, 0] + X.iloc[:, 1]
    return Boruta(50, max_iter=20).fit(X, y), X, y


def axes_for(selector):
    return Figure(
        (WIDTH_INCHES, importances_height(selector.plain_result())), layout="constrained"
    ).subplots()


def labels_of(ax):
    ax.figure.draw_without_rendering()
    extents = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert all(above.y0 >= below.y1 for above, below in pairwise(extents))
    assert min(extent.x0 for extent in extents) >= 0
    return [label.get_text() for label in ax.get_yticklabels()]


def test_boxes_are_sorted_and_names_are_drawn_as_written(fitted):
    selector = fitted[0]
    ax = axes_for(selector)
    assert selector.plot(ax) is ax
    labels = labels_of(ax)
    medians = selector.summary().median_importance.dropna().sort_values(ascending=False)
    assert [label for label in labels if "shadow" not in label] == list(map(shorten, medians.index))
    assert (
        len({patch.get_facecolor() for patch in ax.patches}) == 1 + selector.summary().decision[:4].nunique()
    )


def test_thousands_of_columns_stay_readable():
    X = np.random.default_rng(0).normal(size=(40, 5000))
    selector = Boruta(20, max_iter=3, random_state=0).fit(X, X[:, 0])
    labels = labels_of(selector.plot(axes_for(selector)))
    assert len(labels) == MAX_NAMED_COLUMNS + 4
    assert "4,960 more tentative" in labels
    assert "4,985 more" in selector._repr_html_()


def test_history_has_a_line_per_column(fitted):
    ax = fitted[0].plot_history(Figure().subplots())
    assert sum(len(lines.get_paths()) for lines in ax.collections[:-1]) == len(AWKWARD)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), fitted[0].history_.shadow_max)


def test_shorten_keeps_both_ends_within_the_width():
    short = shorten("初" + "血圧" * 40 + "終", 20)
    assert (short[0], short[-1], display_width(short) <= 20) == ("初", "終", True)


@given(st.lists(st.text("ab血\n", max_size=4), unique=True), st.integers(0, 40), st.integers(12, 48))
def test_names_that_differ_get_labels_that_differ(middles, padding, width):
    labels = short_labels(["x" * padding + middle + "y" * padding for middle in middles], width)
    assert len(set(labels)) == len(middles)
    assert all(display_width(label) <= width for label in labels)


def test_a_label_is_told_apart_from_a_column_that_is_not_drawn():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["left", "right"])
    X = X.add_prefix("a" * 40).add_suffix("z" * 40)
    for selector in (MRMR(1), SubsetSearch(max_size=1)):
        assert (
            "left"
            in labels_of(selector.fit(X, X.iloc[:, 0]).plot(Figure(layout="constrained").subplots()))[0]
        )


def test_the_plot_and_the_notebook_show_q_values(fitted):
    selector = fitted[0]
    weakest = f"{selector.summary().q_value[:4].max():.3f}"
    [side] = selector.plot(axes_for(selector)).child_axes
    assert {"<0.001", weakest} <= {label.get_text() for label in side.get_yticklabels()}
    assert all(words in selector._repr_html_() for words in (weakest, "there by luck"))


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_file_and_names_stay_text(fitted, tmp_path):
    selector, X, y = fitted
    page = Page(selector.report(tmp_path / "report.html", X, y).read_text(encoding="utf-8"))
    assert "script" not in page.tags | Page(selector._repr_html_()).tags
    assert all(name in page.text for name in AWKWARD)
    pictures = [base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")) for link in page.links]
    assert AWKWARD[0] in ElementTree.fromstring(pictures[0]).itertext()
    assert len(pictures) == 2


def test_the_reports_settings_repeat_an_unseeded_fit(fitted, tmp_path):
    selector, X, y = fitted
    text = Page(selector.report(tmp_path / "report.html").read_text(encoding="utf-8")).text
    again = eval(re.search(r"gpuboruta\.(Boruta\(.*\))", text)[1]).fit(X, y)
    assert again.summary().equals(selector.summary())
    assert "Not examined" in text


@pytest.mark.parametrize(
    "selector",
    [
        BorutaPy(RandomForestRegressor(max_depth=3), n_estimators=10, max_iter=3),
        MRMR(2),
        SubsetSearch(estimator=LinearRegression(), scoring="neg_mean_absolute_error", n_jobs=1),
        SubsetSearch(evaluator=len),
    ],
    ids=["BorutaPy", "MRMR", "model", "function"],
)
def test_every_selector_has_a_report_whatever_names_its_columns(selector, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=pd.Index([0, ("a", 1), 2.5]))
    selector.fit(X, X.iloc[:, 1])
    text = Page(selector.report(tmp_path / "r.html", X).read_text(encoding="utf-8")).text
    assert "('a', 1)" in text
    assert "Without the target" in text
    assert "('a', 1)" in Page(selector._repr_html_()).text


def test_a_run_with_no_rounds_has_a_report(tmp_path):
    X, y = np.ones((30, 2)), np.arange(30) % 2
    assert "Rejected: 2" in Boruta().fit(X, y).report(tmp_path / "r.html", X, y).read_text(encoding="utf-8")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_findings(task):
    random = np.random.default_rng(0)
    amount, city = np.sort(random.normal(size=400)), random.choice(["a", "b", "c"], 400)
    X = pd.DataFrame(
        {
            "leak": np.exp(amount),
            "strong": amount + random.normal(0, 0.5, 400),
            "city": city,
            "city again": pd.Series(city).map({"a": "y", "b": "z", "c": "x"}),
            "row": random.permutation(400),
            "key": [f"k{number}" for number in random.permutation(400)],
            "income": random.integers(0, 10**7, 400),
            "constant": 1,
            "empty": np.nan,
        }
    ).assign(debt=lambda X: -2 * X.income)
    found = examine(X, amount if task == "regression" else amount > 1.5, task, range(X.shape[1]))
    assert found.give_aways == ["leak"]
    assert found.identifiers == ["row", "key"]
    assert found.duplicates == [["city", "city again"], ["income", "debt"]]
