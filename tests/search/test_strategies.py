import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta import SubsetSearch
from gpuboruta.search.estimator import STRATEGIES
from gpuboruta.search.space import Limits, Space
from gpuboruta.search.strategies import climb


def search(names, score, strategy="forward", **options):
    X = pd.DataFrame(np.zeros((1, len(names))), columns=list(names))
    return SubsetSearch(strategy, evaluator=score, random_state=0, **options).fit(X)


def scripted(**scores):
    return lambda names: scores.get("".join(names), 0)


@pytest.fixture
def fselector(data_dir):
    return json.loads((data_dir / "reference" / "products.fselector.json").read_text())


@pytest.mark.parametrize("strategy", ["forward", "backward"])
def test_fselector_runs_are_replayed(fselector, strategy):
    run = next(run for run in fselector["runs"] if run["search"] == f"{strategy}.search")
    asked = []

    def score(names):
        asked.append("".join("01"[name in names] for name in fselector["attributes"]))
        return fselector["scores"][asked[-1]]

    found = search(fselector["attributes"], score, strategy, strict=True)
    assert (found.selected_, found.score_, asked) == (
        run["selected"],
        run["score"],
        run["evaluated_in_order"],
    )


def test_fselector_climbs_are_replayed(fselector):
    names = fselector["attributes"]
    scores = {tuple(np.flatnonzero([*map(int, mask)])): score for mask, score in fselector["scores"].items()}
    runs = [run for run in fselector["runs"] if run["search"] == "hill.climbing.search"]
    assert len(runs) == 3
    for run in runs:
        space = Space(Limits(len(names), (), 1, len(names)), lambda batch: map(scores.get, batch), 0, True)
        top = climb(space, tuple(np.flatnonzero([*map(int, run["evaluated_in_order"][0])])))
        assert [names[column] for column in top] == run["selected"]
        assert len(space.scores) == len(run["evaluated_in_order"])


@pytest.mark.parametrize("strict", [False, True])
def test_best_first_expands_subsets_that_did_not_improve(strict):
    score = scripted(T=1, H=2, W=3, TW=3, HW=2, TH=2, THW=4)
    assert search("THW", score, "best_first", strict=strict).selected_ == list("THW")
    assert search("THW", score, "best_first", strict=strict, max_backtracks=0).selected_ == ["W"]
    assert search("THW", score, strict=strict).selected_ == ["W"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_tie_prefers_the_smaller_subset(strategy):
    assert search("abcde", lambda names: "c" in names, strategy).selected_ == ["c"]


def test_the_strict_rule_refuses_a_tie():
    assert search("abc", lambda names: "c" in names, "backward", strict=True).selected_ == list("abc")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_column_must_earn_the_tolerance(strategy):
    worth = dict(a=0.05, b=3, c=0.2, d=0.01)
    assert search(worth, lambda names: sum(map(worth.get, names)), strategy, tol=0.1).selected_ == ["b", "c"]


def test_floating_steps_undo_an_early_choice():
    score = scripted(a=3, b=2, c=2, ab=4, ac=4, abc=5, bc=6)
    assert search("abcd", score).selected_ == list("abc")
    assert search("abcd", score, floating=True).selected_ == list("bc")
    score = scripted(abcde=1, bcde=2, cde=3, de=4, ade=5)
    assert search("abcde", score, "backward").selected_ == list("de")
    assert search("abcde", score, "backward", floating=True).selected_ == list("ade")


def test_restarts_leave_a_local_peak():
    def score(names):
        return [None, 1, 2, 3, 0, 1, 9][len(names)]

    assert search("abcdef", score, "hill_climbing", n_restarts=0).score_ == 3
    assert search("abcdef", score, "hill_climbing", n_restarts=30).score_ == 9


@given(
    st.integers(0, 9999),
    st.sampled_from([*STRATEGIES, "floating forward", "floating backward"]),
    st.sets(st.sampled_from("abcdef"), max_size=2),
    st.integers(1, 4),
    st.integers(0, 3),
    st.booleans(),
)
def test_every_search_keeps_its_limits_and_scores_a_subset_once(seed, name, keep, min_size, slack, strict):
    rng, max_size = np.random.default_rng(seed), max(min_size, len(keep)) + slack
    scores = {subset: rng.integers(12) for size in range(1, 7) for subset in combinations("abcdef", size)}
    asked = []
    options = dict(
        keep=keep, min_size=min_size, max_size=max_size, strict=strict, floating="floating" in name
    )
    found = search(
        "abcdef", lambda s: asked.append(tuple(s)) or scores[tuple(s)], name.split()[-1], **options
    )

    allowed = [subset for subset in scores if keep <= set(subset) and min_size <= len(subset) <= max_size]
    assert tuple(found.selected_) in allowed
    assert len(set(asked)) == len(asked)
    assert list(found.trace_["subset"]) == asked
    assert all(keep <= set(subset) for subset in asked)
    assert found.score_ == max(scores[subset] for subset in asked if subset in allowed)
    assert found.summary().query("selected")["subset"].item() == tuple(found.selected_)
    if name == "exhaustive":
        assert sorted(asked) == sorted(allowed)


@pytest.mark.parametrize(
    ("width", "options", "count"),
    [(30, {}, "1,073,741,823"), (100, {"max_size": 3}, "166,750"), (50_000, {}, "about 3.2e15051")],
)
def test_a_large_exhaustive_search_is_refused_with_its_count(width, options, count):
    with pytest.raises(ValueError, match=f"would score {count} subsets"):
        search(range(width), pytest.fail, "exhaustive", **options)


def test_a_backward_search_of_a_wide_table_is_refused():
    with pytest.raises(ValueError, match="narrow the table"):
        search(range(5000), pytest.fail, "backward")


@pytest.mark.parametrize("returned", [np.nan, None])
def test_a_score_that_is_no_number_is_an_error(returned):
    with pytest.raises(ValueError, match=r"\['a'\].*needs a number"):
        search("ab", lambda names: returned)


@pytest.mark.parametrize(
    ("strategy", "score", "options", "reason"),
    [
        ("forward", len, {}, "no column was left to add"),
        ("forward", len, {"max_size": 2}, "no more columns were allowed"),
        ("forward", scripted(a=1), {}, "no further column improved"),
        ("backward", scripted(), {}, "one column was left"),
        ("backward", scripted(), {"min_size": 2}, "no fewer columns were allowed"),
        ("backward", len, {"max_size": 3}, "any further removal cost too much"),
        ("backward", scripted(), {"strict": True}, "no further removal improved"),
        ("hill_climbing", len, {"n_restarts": 1}, "each of 2 climb"),
        ("best_first", scripted(a=1), {"max_backtracks": 2}, "3 subset(s) in a row"),
        ("best_first", len, {"max_backtracks": 99}, "no subset was left"),
        ("exhaustive", len, {}, "every allowed subset"),
    ],
)
def test_each_strategy_says_why_it_stopped(strategy, score, options, reason):
    assert search("abcd", score, strategy, **options).stop_reason_.startswith(reason)
