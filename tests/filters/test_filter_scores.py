import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import feature_selection as sk

from gpuboruta import filter_scores
from gpuboruta.filters import blocks
from gpuboruta.filters.ranks import bisect_together, count_below
from gpuboruta.filters.scores import METHODS


def dcor_by_definition(x, y, classes):
    def centred(distances):
        return distances - distances.mean(0) - distances.mean(1)[:, None] + distances.mean()

    a = centred(abs(x[:, None] - x))
    b = centred((y[:, None] != y).astype(float) if classes else abs(y[:, None] - y))
    return np.sqrt(max(0, (a * b).mean()) / np.sqrt((a * a).mean() * (b * b).mean()))


def fisher_by_definition(x, y):
    groups = [x[y == label] for label in np.unique(y)]
    return sum(len(g) * (g.mean() - x.mean()) ** 2 for g in groups) / sum(len(g) * g.var() for g in groups)


ORACLES = {
    ("f", "classification"): lambda x, y: sk.f_classif(x[:, None], y)[0][0],
    ("f", "regression"): lambda x, y: sk.f_regression(x[:, None], y)[0][0],
    ("fisher", "classification"): fisher_by_definition,
    ("pearson", "regression"): lambda x, y: abs(stats.pearsonr(x, y)[0]),
    ("spearman", "regression"): lambda x, y: abs(stats.spearmanr(x, y)[0]),
    ("distance_correlation", "regression"): lambda x, y: dcor_by_definition(x, y, False),
    ("distance_correlation", "classification"): lambda x, y: dcor_by_definition(x, y, True),
    ("chi2", "classification"): lambda x, y: sk.chi2(x[:, None], y)[0][0],
    ("ks", "classification"): lambda x, y: np.mean(
        [stats.ks_2samp(x[y == label], x[y != label], method="asymp")[0] for label in np.unique(y)]
    ),
    ("mutual_info", "classification"): lambda x, y: sk.mutual_info_classif(x[:, None], y, random_state=0)[0],
    ("mutual_info", "regression"): lambda x, y: sk.mutual_info_regression(x[:, None], y, random_state=0)[0],
}


def make(task, rows=150, classes=3, seed=0, ties=True):
    rng = np.random.default_rng(seed)
    X = rng.gamma(3, size=(rows, 6))
    signal = X[:, 0] - X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(size=rows)
    if ties:
        X[:, 1], X[:, 4] = X[:, 1].round(), X[:, 4] > 3
    return X, signal if task == "regression" else signal.argsort().argsort() * classes // rows


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(("method", "task"), ORACLES)
def test_scores_agree_with_scipy_scikit_learn_or_the_definition(method, task, gaps, engine):
    # Mutual information breaks ties at random, so it can agree exactly only without them.
    X, y = make(task, ties=method != "mutual_info")
    if gaps:
        X[:, :5][np.random.default_rng(1).random((len(X), 5)) < 0.2] = np.nan
    expected = [ORACLES[method, task](x[x == x], y[x == x]) for x in X.T]
    assert_allclose(filter_scores(X, y, method, engine=engine), expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("method", ["f", "chi2", "ks", "distance_correlation"])
@pytest.mark.parametrize("classes", [30, 260])
def test_many_classes(method, classes, engine):
    X, y = make("classification", rows=2 * classes + 60, classes=classes)
    X = X[:, :2]
    X[y == 3, 0] = np.nan
    expected = [ORACLES[method, "classification"](x[x == x], y[x == x]) for x in X.T]
    assert_allclose(filter_scores(X, y, method, task="classification", engine=engine), expected, rtol=1e-8)


def test_mutual_information_of_a_flag_is_near_the_exact_value():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    flag = y ^ (rng.random(4000) < 0.1)
    exact = np.log(2) - stats.entropy([0.1, 0.9])
    assert filter_scores(flag[:, None], y, "mutual_info").iloc[0] == pytest.approx(exact, abs=0.03)


@given(st.integers(0, 999), st.integers(3, 40))
def test_distance_correlation_at_any_length_with_ties(seed, rows):
    x, y = np.random.default_rng(seed).integers(4, size=(2, rows)).astype(float)
    x[:2], y[:2] = (0, 5), (5, 1)
    found = filter_scores(x[:, None], y, "distance_correlation", task="regression", engine="cpu").iloc[0]
    assert found == pytest.approx(dcor_by_definition(x, y, False), abs=1e-6)


@given(st.integers(0, 999), st.integers(1, 70))
def test_the_gpu_bisection_equals_searchsorted(seed, rows):
    rng = np.random.default_rng(seed)
    ordered, limits = np.sort(rng.integers(9, size=(3, rows))), rng.integers(-1, 11, size=(3, 20))
    assert (bisect_together(ordered, limits) == count_below(ordered, limits)).all()


@pytest.mark.parametrize(("method", "task"), ORACLES)
def test_constant_and_empty_columns_score_zero(method, task, engine):
    X, y = make(task)
    X[:, 0], X[:, 1], X[1:, 2] = 0.1, np.nan, np.nan
    assert_allclose(filter_scores(X, y, method, engine=engine)[:3], 0, atol=1e-20)


@pytest.mark.parametrize(("method", "task"), [case for case in ORACLES if case[0] != "chi2"])
def test_units_and_origin_do_not_matter(method, task):
    X, y = make(task, ties=False)
    plain = filter_scores(X, y, method)
    for moved in (X + 1e9, X * 1e200, X * -1e-200):
        assert_allclose(filter_scores(moved, y, method), plain, rtol=1e-4, atol=2e-3)


def test_a_perfect_predictor_has_infinite_f():
    y = np.arange(60) % 3
    assert filter_scores(0.1 * y[:, None], y).iloc[0] == np.inf
    assert filter_scores(0.1 * y[:, None], y + 0.5).iloc[0] == np.inf


@pytest.mark.parametrize("method", METHODS)
def test_containers_blocks_and_threads_agree(method, engine, monkeypatch):
    X, y = make("classification", classes=2)
    expected = filter_scores(X, y, method, engine="cpu")
    monkeypatch.setattr(blocks, "CPU_BLOCK_CELLS", 300)
    monkeypatch.setattr(blocks, "GPU_BLOCK_CELLS", 300)
    mixed = pd.DataFrame(X).astype({1: "Int64", 4: bool})
    for table in (np.asfortranarray(X), pd.DataFrame(X), mixed, scipy.sparse.csr_array(X)):
        assert_allclose(filter_scores(table, y, method, engine=engine, n_jobs=2), expected, rtol=1e-9)


def test_select_k_best():
    X, y = make("classification")
    ours, theirs = (sk.SelectKBest(score, k=2).fit(X, y) for score in (filter_scores, sk.f_classif))
    assert (ours.get_support() == theirs.get_support()).all()


def text_table(classes):
    rng = np.random.default_rng(0)
    level = rng.integers(12, size=1500)
    signal = rng.permutation(12)[level] + rng.normal(scale=3, size=1500)
    X = pd.DataFrame(
        {
            "real": level,
            "id": np.arange(1500),
            "pairs": rng.permutation(1500) // 2,
            "many": rng.integers(200, size=1500),
            "few": rng.integers(3, size=1500),
        }
    ).map("v{}".format)
    X.loc[::9, "real"] = None
    return X, rng.permutation(classes)[signal.argsort().argsort() * classes // 1500] if classes else signal


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("method", ["f", "mutual_info", "distance_correlation"])
def test_text_is_scored_without_leaking_the_target(method, classes, engine):
    scores = filter_scores(*text_table(classes), method, engine=engine)
    assert scores["id"] == 0
    assert scores["real"] > 5 * scores.drop("real").max()


def test_chi_squared_of_text_is_that_of_its_contingency_table(engine):
    X, y = text_table(5)
    expected = stats.chi2_contingency(pd.crosstab(X["real"], y))[0]
    assert filter_scores(X, y, "chi2", engine=engine)["real"] == pytest.approx(expected)


def test_an_ordered_category_keeps_its_order():
    codes = np.arange(90) % 3
    X = pd.DataFrame({"size": pd.Categorical.from_codes(codes, ["small", "medium", "large"], ordered=True)})
    y = codes + np.random.default_rng(0).normal(size=90)
    assert filter_scores(X, y, "spearman").iloc[0] == pytest.approx(stats.spearmanr(codes, y)[0])


@pytest.mark.parametrize(
    ("value", "y", "method", "message"),
    [
        (np.inf, [0, 1] * 3, "chi2", "'b' has negative or infinite"),
        (-1, [0, 1] * 3, "chi2", "'b' has negative"),
        (1, np.arange(6) / 7, "ks", "needs classes"),
        (1, list("abcabc"), "pearson", "numbers or two classes"),
        (1, [0, 1] * 3, "anova", "method must be"),
    ],
)
def test_bad_input_is_named(value, y, method, message):
    with pytest.raises(ValueError, match=message):
        filter_scores(pd.DataFrame({"a": np.arange(6.0), "b": [value, 2.0, 3, 4, 5, 6]}), y, method)


@pytest.mark.gpu
@pytest.mark.parametrize(("method", "task"), ORACLES)
def test_device_arrays(method, task):
    import cupy

    X, y = make(task)
    expected = filter_scores(X, y, method, engine="cpu")
    for engine in ("cuda", "cpu"):
        assert_allclose(
            filter_scores(cupy.asarray(X), cupy.asarray(y), method, engine=engine), expected, 1e-6
        )


def test_polars_gives_the_scores_of_an_array():
    X = np.random.default_rng(0).standard_normal((50, 4))
    frame, y = pytest.importorskip("polars").DataFrame(X), X[:, 0] > 0
    np.testing.assert_allclose(filter_scores(frame, y), filter_scores(X, y))
