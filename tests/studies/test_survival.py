"""Times to an event, in every method."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from benchmarks import designs
from benchmarks.datasets import load
from gpuboruta import MRMR, Boruta, SubsetSearch, filter_scores, stability
from gpuboruta.dataset.dataset import prepare
from gpuboruta.luck.links import measure_links
from gpuboruta.table import as_table, read_target
from gpuboruta.table.survival import martingale_residuals, structured

REAL = ["x0", "x1", "x2"]


@pytest.fixture
def study():
    X, y = designs.survival(np.random.default_rng(0))[:2]
    return X[:, :8], structured(y[:, 0], y[:, 1])


def test_residuals_follow_the_nelson_aalen_estimate_with_ties():
    from sksurv.nonparametric import nelson_aalen_estimator

    rng = np.random.default_rng(0)
    times, events = rng.integers(12, size=80).astype(float), rng.random(80) < 0.6
    moments, hazard = nelson_aalen_estimator(events, times)
    np.testing.assert_allclose(
        martingale_residuals(times, events), events - hazard[np.searchsorted(moments, times)]
    )


def test_every_form_of_the_target_gives_one_result(study, engine):
    X, y = study
    frame = pd.DataFrame({"days": y["time"], "died": y["event"].astype(int)})
    forms = [frame, frame[["died", "days"]], frame.to_numpy(), list(zip(y["event"], y["time"], strict=True))]
    expected = Boruta(60, engine=engine, random_state=0).fit(X, y)
    assert (expected.task_, expected.confirmed_) == ("survival", REAL)
    for form in [*forms, pd.Series(forms[-1])]:
        assert Boruta(60, task="survival", random_state=0).fit(X, form).summary().equals(expected.summary())


def test_the_other_methods_take_it(study, tmp_path):
    X, y = study
    assert sorted(MRMR(3).fit(X, y).selected_) == REAL
    assert sorted(filter_scores(X, y).nlargest(3).index) == REAL
    search = SubsetSearch(max_size=3, random_state=0).fit(X, y)
    assert search.selected_
    assert set(search.selected_) <= set(REAL)
    for selector in (Boruta(40, random_state=0), MRMR(3)):
        result = stability(selector, X, y, 3, n_shuffles=1, sample_fraction=0.8, random_state=0)
        assert sorted(result["frequency"].nlargest(3).index) == REAL
        assert "survival" in selector.fit(X, y).report(tmp_path / "report.html", X, y, result).read_text()


def test_a_survival_model_gets_the_target_as_given_and_a_regressor_its_residuals(study):
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    X, y = study
    seen = []

    def coefficients(model, X, y):
        seen.append(y)
        return abs(model.coef_)

    cox = Boruta(estimator=CoxPHSurvivalAnalysis(alpha=0.1), importance=coefficients, random_state=0)
    assert cox.fit(X, y).confirmed_ == REAL
    np.testing.assert_array_equal(seen[0], y)
    for model in (RandomSurvivalForest(10, min_samples_leaf=15), Ridge()):
        assert Boruta(estimator=model, random_state=0).fit(X, y).confirmed_ == REAL


@pytest.mark.parametrize(
    ("times", "events", "message"),
    [
        ([-1, 2, 3], [1, 0, 1], "negative"),
        ([1, 2, 3], [0, 0, 0], "no events"),
        ([1, 2, 3], [1, 2, 2], "neither holds"),
        ([0, 1, 1], [1, 0, 1], "both hold"),
        ([1, 2, np.nan], [1, 0, 1], "missing"),
        ([1, 2, 3], ["dead", "alive", "dead"], "holds text"),
        ([1, 2, 2], [False, True, True], "nothing can be learned"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause(times, events, message):
    with pytest.raises(ValueError, match=message):
        read_target(pd.DataFrame({"time": times, "event": events}), as_table(np.eye(3)), "survival")


@pytest.mark.parametrize("form", [list, pd.Series, pd.DataFrame])
def test_pairs_are_not_taken_for_classes(form):
    with pytest.raises(ValueError, match="task='survival'"):
        read_target(form([(True, 1.0), (False, 2.0), (True, 1.0)]), as_table(np.eye(3)))


@pytest.mark.slow
def test_what_drives_only_the_censoring_is_not_confirmed(engine):
    tables = (designs.survival(np.random.default_rng(seed), 1500) for seed in range(6))
    found = np.array(
        [
            Boruta(200, task="survival", engine=engine, random_state=0).fit(X[:, :12], y).support_
            for X, y, *_ in tables
        ]
    )
    assert found[:, :3].all()
    assert found[:, 3:6].sum() <= 1


@pytest.mark.usefixtures("data_dir")
def test_veteran_and_pbc(engine):
    selector = Boruta(task="survival", engine=engine, random_state=1)
    assert selector.fit(*load("veteran")).confirmed_ == ["celltype", "karno"]
    in_r = {
        "age",
        "ascites",
        "hepato",
        "edema",
        "bili",
        "chol",
        "albumin",
        "copper",
        "ast",
        "protime",
        "stage",
    }
    confirmed = set(selector.fit(*load("pbc")).confirmed_)
    assert len(confirmed & in_r) >= 9
    assert not confirmed & {"trt", "platelet"}


def test_a_forests_liking_for_the_censoring_is_no_evidence():
    X, y = designs.survival(np.random.default_rng(0), 1000)[:2]
    table = as_table(X)
    links = measure_links(prepare(table, read_target(y, table, "survival")))
    assert np.flatnonzero(links.fools_forests).tolist() == [3, 4, 5]
