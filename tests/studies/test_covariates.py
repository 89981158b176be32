"""`adjust_for`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchmarks import designs
from benchmarks.datasets import load
from gpuboruta import Boruta, stability


@pytest.mark.parametrize("through_a_curve", [False, True])
def test_columns_that_track_a_confounder_are_not_confirmed(engine, through_a_curve):
    shares = []
    for seed in range(4):
        X, y, _, fit, _ = designs.confounded(np.random.default_rng(seed), through_a_curve)
        support = Boruta(150, engine=engine, random_state=seed).fit(X, y, **fit).support_
        assert support[:5].sum() >= 3
        shares.append(support[5:].sum() / support.sum())
    assert np.mean(shares) <= 0.15
    assert Boruta(150, engine=engine, random_state=0).fit(X, y).support_[5:40].sum() > 1


@pytest.fixture
def study():
    """`dose` matters. The next three only follow the site or the age, which has gaps."""
    rng = np.random.default_rng(0)
    site, age, dose = (
        rng.choice(["north", "south", "west"], 500),
        rng.uniform(20, 80, 500),
        rng.standard_normal(500),
    )
    X = pd.DataFrame(
        {
            "dose": dose,
            "kit": np.where(rng.random(500) < 0.85, site, "spare"),
            "marker": np.where(rng.random(500) < 0.3, np.nan, age + 5 * rng.standard_normal(500)),
            "flag": (site == "north") ^ (rng.random(500) < 0.1),
        }
    )
    score = dose + (site == "north") + age / 30 + 0.7 * rng.standard_normal(500)
    return X, score, pd.DataFrame({"site": site, "age": np.where(rng.random(500) < 0.02, np.nan, age)})


@pytest.mark.parametrize("task", ["numbers", "three classes", "survival"])
def test_every_task_and_kind_of_column(study, task, engine):
    X, score, covariates = study
    before, rng = (X.copy(), covariates.copy()), np.random.default_rng(1)
    y = {
        "numbers": score,
        "three classes": pd.qcut(score, 3, labels=list("abc")),
        "survival": np.rec.fromarrays([rng.random(500) < 0.8, rng.exponential(np.exp(-score))]),
    }[task]
    selector = Boruta(100, engine=engine, random_state=0)
    assert len(selector.fit(X, y).confirmed_) >= 3
    assert selector.fit(X, y, adjust_for=covariates).confirmed_ == ["dose"]
    assert selector.transform(X).equals(X[["dose"]])
    assert X.equals(before[0])
    assert covariates.equals(before[1])


def test_containers_weights_and_stability(study):
    X, y, covariates = study
    expected = Boruta(40, random_state=0).fit(X, y, adjust_for=covariates).summary()
    other = Boruta(40, random_state=0).fit(pl.from_pandas(X), y, adjust_for=pl.from_pandas(covariates))
    assert other.summary().decision.equals(expected.decision)
    weighted = Boruta(40, random_state=0).fit(X, y, np.arange(500) % 3, adjust_for=covariates)
    assert weighted.confirmed_ == ["dose"]
    result = stability(Boruta(40), X, y, 3, n_shuffles=0, adjust_for=covariates, random_state=0)
    assert result["frequency"].tolist() == [1, 0, 0, 0]


def test_what_cannot_be_adjusted_for_is_refused(study):
    X, y, covariates = study
    for target in (covariates["site"], 1.5 * (covariates["site"] == "west")):
        with pytest.raises(ValueError, match="alone decides the target"):
            Boruta().fit(X, target, adjust_for=covariates["site"])
    with pytest.raises(ValueError, match="many levels"):
        Boruta().fit(X, y, adjust_for=[f"id-{row}" for row in range(500)])
    with pytest.raises(ValueError, match="adjust_for has 499"):
        Boruta().fit(X, y, adjust_for=covariates[1:])


@pytest.mark.usefixtures("data_dir")
def test_colon_with_an_outcome_that_only_follows_a_batch():
    X, rng, batch = np.log(load("colon")[0]), np.random.default_rng(0), np.arange(62) % 2
    X.iloc[:, :200] += 1.5 * batch[:, None]
    y = batch ^ (rng.random(62) < 0.15)
    assert len(Boruta(random_state=0).fit(X, y).confirmed_) > 5
    assert Boruta(random_state=0).fit(X, y, adjust_for=batch).confirmed_ == []
