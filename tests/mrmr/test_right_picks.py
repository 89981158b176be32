import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from benchmarks.picks import normal, related
from gpuboruta import MRMR, Boruta, filter_scores, mrmr_classif, mrmr_regression
from gpuboruta.core import progress
from gpuboruta.filters import blocks, linear


@pytest.mark.parametrize("relevance", ["f", "pearson", "spearman", filter_scores])
def test_strong_related_columns_come_before_noise(relevance):
    with_noise = 0
    for seed in range(20):
        X, y, _ = related(np.random.default_rng(seed), rows=150 + 40 * seed, columns=300 - 13 * seed)
        with_noise += not MRMR(5, relevance=relevance).fit(X, y).support_[:5].all()
    assert with_noise <= 1


def test_a_forest_keeps_a_pure_pair_before_echoes_and_noise():
    rng = np.random.default_rng(0)
    X = normal(rng, 600, 8)
    X["x3"] += X["x2"]
    y = 2 * np.sign(X["x0"] * X["x1"]) + X["x2"] / 2 + rng.normal(size=600) / 2
    assert set(MRMR(3, relevance="forest", random_state=0).fit(X, y).selected_) >= {"x0", "x1"}


@pytest.mark.parametrize(
    ("relevance", "classes"),
    [
        ("pearson", 0),
        ("spearman", 0),
        ("distance_correlation", 0),
        ("distance_correlation", 3),
        ("fisher", 3),
        ("ks", 3),
    ],
)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_whole_weights_count_as_repeated_rows(relevance, classes, gaps, engine):
    rng = np.random.default_rng(0)
    X, y, _ = related(rng, 300, 6)
    X, y = X.mask(rng.random(X.shape) < gaps), pd.qcut(y, classes, labels=False) if classes else y
    weights, selector = rng.integers(4, size=300), MRMR(5, relevance=relevance, engine=engine)
    # Groups of one row each, so that the copies are not merged into weights again.
    rows = np.repeat(np.arange(300), weights)
    repeated = selector.fit(X.iloc[rows], y.iloc[rows], groups=np.arange(len(rows))).summary()
    for scale in (1, 1e307, 1e-310):
        weighted = selector.fit(X, y, sample_weight=scale * weights).summary()
        assert list(weighted.index) == list(repeated.index)
        assert_allclose(weighted, repeated, rtol=1e-8)


def two_populations():
    rng = np.random.default_rng(0)
    X, is_first = normal(rng, 400, 4), np.arange(400) < 300
    X["town"] = rng.choice(list("pqrs"), 400)
    y = np.where(is_first, X["x0"], 2 * X["town"].isin(["p", "r"])) + rng.normal(size=400) / 3
    return X, y, np.where(is_first, 0.01, 1)


@pytest.mark.parametrize("relevance", ["f", "forest"])
def test_weights_decide_which_rows_matter(relevance):
    X, y, weights = two_populations()
    selector = MRMR(1, relevance=relevance, random_state=0)
    assert selector.fit(X, y).selected_ == ["x0"]
    assert selector.fit(X, y, weights).selected_ == ["town"]


def test_weights_are_never_dropped():
    X, y, weights = two_populations()
    for relevance in ("mutual_info", filter_scores):
        with pytest.raises(ValueError, match="takes no sample_weight"):
            MRMR(1, relevance=relevance).fit(X, y, weights)
    by_weight = MRMR(1, relevance=lambda X, y, sample_weight: sample_weight[297:302])
    assert by_weight.fit(X, y, weights).selected_ == ["x3"]


def sites(seed):
    """A faint column that varies by row, beside idle traits of the sites and their names."""
    rng = np.random.default_rng(seed)
    n_sites = 20 + 2 * seed
    site = rng.integers(n_sites, size=2000)
    X = pd.DataFrame(rng.normal(size=(n_sites, 15))[site]).add_prefix("trait")
    X["name"], X["dose"] = [f"site {one}" for one in site], rng.normal(size=2000)
    return X, 0.5 * X["dose"] + 1.5 * rng.normal(size=n_sites)[site] + rng.normal(size=2000), site


@pytest.mark.parametrize("seed", range(10))
def test_traits_of_groups_do_not_gain_from_the_count_of_rows(seed, engine):
    X, y, site = sites(seed)
    assert MRMR(1).fit(X, y).selected_ != ["dose"]
    for relevance, target in (("f", y), ("spearman", y), ("ks", y > 0), ("mutual_info", y > 0)):
        selector = MRMR(1, relevance=relevance, engine=engine)
        assert selector.fit(X, target, groups=site).selected_ == ["dose"]
    real = MRMR(2, engine=engine).fit(X, y + 4 * X["trait3"], groups=site)
    assert "trait3" in real.selected_


def test_a_pipeline_routes_weights_and_groups():
    X, y, site = sites(0)
    X, weights = X.drop(columns="name"), 1 + site % 3
    with config_context(enable_metadata_routing=True):
        selector = MRMR(2).set_fit_request(sample_weight=True, groups="site")
        make_pipeline(selector, Ridge().set_fit_request(sample_weight=False)).fit(
            X, y, sample_weight=weights, site=site
        )
    assert_allclose(selector.relevance_, MRMR(2).fit(X, y, weights, site).relevance_)


def test_a_short_or_empty_selection_says_why():
    X = normal(np.random.default_rng(0), 50, 2).assign(flat=1)
    with pytest.warns(UserWarning, match="mrmr_regression picked 2 of K=3: .* no relevance.*'flat'"):
        mrmr_regression(X, X["x0"] + X["x1"], 3, show_progress=False)
    with pytest.warns(UserWarning, match="mrmr_classif picked 2 of K=3: X has only 2"):
        mrmr_classif(X[["x0", "x1"]], X["x0"] > 0, 3, show_progress=False)
    selector = Boruta(20, 12, random_state=0).fit(X * 0, X["x0"])
    with pytest.warns(UserWarning, match="Boruta selected no column.*every column was decided"):
        selector.transform(X)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_verbose_function_cancels_while_relevance_is_computed(n_jobs, monkeypatch):
    monkeypatch.setattr(progress, "_PULSE_SECONDS", -1)
    monkeypatch.setattr(blocks, "CPU_BLOCK_CELLS", 100)
    monkeypatch.setattr(linear, "Fits", lambda *_: pytest.fail("every column was scored"))

    def cancel(state):
        raise InterruptedError(str(state))

    X = np.random.default_rng(0).normal(size=(100, 50))
    with pytest.raises(InterruptedError, match="scoring"):
        MRMR(verbose=cancel, engine="cpu", n_jobs=n_jobs).fit(X, X[:, 0])
