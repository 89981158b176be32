"""Panels, and the cautions for rows that cluster or drift."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import designs
from benchmarks.studies import is_cautioned
from gpuboruta import Boruta, stability


def test_a_panel_finds_what_varies_within_and_between_groups(engine):
    n_false = 0
    for seed in range(4):
        X, y, _, fit, parameters = designs.panel(np.random.default_rng(seed))
        support = Boruta(100, engine=engine, random_state=seed, **parameters).fit(X, y, **fit).support_
        assert support[:2].all()
        n_false += support[2:].sum()
    assert n_false <= 2
    assert Boruta(100, engine=engine, random_state=0).fit(X, y).support_[2:].sum() > 5
    result = stability(Boruta(40, engine=engine, **parameters), X, y, 2, n_shuffles=1, random_state=0, **fit)
    assert result["frequency"].iloc[0] == 1


def survey(rng, n_sites=63, n_rows=400):
    site = rng.integers(n_sites, size=n_rows)
    X = pd.DataFrame(rng.standard_normal((n_sites, 4))[site], columns=["height", "rain", "slope", "shade"])
    return X.assign(site=site, own=rng.standard_normal(n_rows)), rng.standard_normal(n_sites)[
        site
    ] + rng.standard_normal(n_rows)


def test_clusters_are_named_at_the_top_until_groups_are_given(engine):
    X, y = survey(np.random.default_rng(0))
    selector = Boruta(20, engine=engine, random_state=0)
    assert "groups='site'" in selector.fit(X, y).notes_[0]
    assert repr(selector).partition("\n  ")[2].startswith("Caution: rows cluster by 'site'")
    assert selector.fit(X.drop(columns="site"), y, groups=X["site"]).notes_ == []


def test_drift_is_named_until_the_order_is_declared(engine):
    X, y = designs.in_time(np.random.default_rng(0))[:2]
    selector = Boruta(20, engine=engine, random_state=0)
    assert "time_ordered=True" in selector.fit(X, y).notes_[0]
    assert selector.set_params(time_ordered=True).fit(X, y).notes_ == []


@pytest.mark.parametrize("seed", range(3))
def test_many_small_clusters_and_a_plain_trend_are_seen(seed):
    rng = np.random.default_rng(seed)
    assert is_cautioned(*survey(rng, 10_000, 50_000))
    trend = np.linspace(0, 4, 300)
    assert is_cautioned(rng.standard_normal((300, 3)) + trend[:, None], rng.standard_normal(300) + trend)


@pytest.mark.parametrize("seed", range(10))
def test_independent_rows_get_no_caution_however_they_are_sorted_or_coded(seed):
    rng = np.random.default_rng(seed)
    age, region = rng.integers(20, 70, 500), rng.choice(list("abcdefgh"), 500)
    X = pd.DataFrame(
        {"age": age, "square": (age - 45) ** 2, "band": age // 10, "log": np.log(age), "region": region}
    )
    X = X.join(pd.get_dummies(X["region"])).assign(
        income=age + 8 * rng.standard_normal(500), rare=rng.random(500) < 0.01
    )
    y = X["income"].to_numpy() + 8 * rng.standard_normal(500)
    for order in (np.arange(500), y.argsort(), age.argsort(), X["income"].argsort()):
        assert not is_cautioned(X.iloc[order].assign(id=np.arange(500)), y[order])
    assert not is_cautioned(X.iloc[y.argsort()], np.sort(y) > 45)


def test_copies_of_rows_are_no_clusters():
    X, y = designs.plain(np.random.default_rng(0))[:2]
    assert not is_cautioned(np.vstack([X, X[:60]]), np.r_[y, y[:60]])
