import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpuboruta import MRMR, Boruta, filter_scores
from gpuboruta.filters.blocks import Blocks


def correlated(seed=0, rows=120, columns=30, gaps=0.0):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 4))
    X = factors @ (rng.normal(size=(4, columns)) * (rng.random((4, columns)) < 0.3))
    X += rng.normal(size=X.shape)
    X[rng.random(X.shape) < gaps] = np.nan
    return pd.DataFrame(X).add_prefix("c"), pd.Series(factors.sum(axis=1) > 0).astype(int)


def in_full(X, y, k, denominator):
    """The textbook computation, over the whole table of correlations."""
    relevance, redundancy = filter_scores(X, y, engine="cpu"), X.corr().abs().fillna(0).clip(lower=0.001)
    p_values = np.nan_to_num(stats.f.sf(relevance, 1, X.count() - 2), nan=1)
    is_sure = pd.Series(stats.false_discovery_control(p_values) <= 0.005, X.columns)
    scores = {}
    while len(scores) < k:
        step = relevance / redundancy[list(scores)].agg(denominator, axis=1) if scores else relevance
        step = step.drop(list(scores))
        step = step[is_sure] if is_sure[step.index].any() else step
        scores[step.idxmax()] = step.max()
    return pd.Series(scores)


@pytest.mark.parametrize("denominator", ["mean", "max"])
@given(seed=st.integers(0, 9999), gaps=st.sampled_from([0, 0.002, 0.3]))
def test_picks_and_scores_equal_the_full_computation(engine, denominator, seed, gaps):
    X, y = correlated(seed, gaps=gaps)
    expected = in_full(X, y, 22, denominator)
    selector = MRMR(22, denominator=denominator, engine=engine).fit(X, y)
    assert selector.selected_ == list(expected.index)
    assert_allclose(selector.summary()["score"], expected, rtol=1e-8)


@pytest.mark.parametrize("denominator", ["mean", "max"])
def test_a_wide_table_of_any_offset_and_scale_equals_the_full_computation(denominator, engine):
    X, y = correlated(columns=900)
    expected = in_full(X, y, 40, denominator)
    rng = np.random.default_rng(0)
    X = (X + rng.choice([0, 12, 1e6], 900)) * rng.choice([1, -1e-120, 1e120], 900)
    steps = MRMR(40, denominator=denominator, engine=engine).fit(X, y).summary()
    pd.testing.assert_series_equal(steps["score"], expected, check_names=False, rtol=1e-6)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_tall_table_equals_the_full_computation(order, engine):
    X, y = correlated(rows=9000, columns=140)
    expected = in_full(X, y, 12, "mean")
    steps = MRMR(12, engine=engine).fit(np.array(X, order=order), y).summary()
    assert_allclose(steps["score"], expected, rtol=1e-8)


def test_summary_keeps_each_step():
    X, y = correlated()
    steps = MRMR(4).fit(X, y).summary()
    assert list(steps["step"]) == [1, 2, 3, 4]
    assert_allclose(steps["relevance"], f_classif(X[steps.index], y)[0])
    assert np.isnan(steps["redundancy"].iloc[0])
    assert_allclose(steps["redundancy"].iloc[3], X[steps.index].corr().abs().iloc[3, :3].mean())


@pytest.mark.parametrize("denominator", ["mean", "max"])
def test_copies_come_after_every_other_column(denominator, engine):
    X, y = correlated(columns=5)
    X["best"] = (y + np.random.default_rng(0).normal(scale=0.05, size=len(y))).mask(y.index < 5)
    X["copy"], X["rescaled"] = X["best"], 32 - 1.8 * X["best"]
    picks = MRMR(8, denominator=denominator, engine=engine).fit(X, y).selected_
    assert picks[0] == "best"
    assert picks[-2:] == ["copy", "rescaled"]


def test_columns_that_share_two_rows_are_no_copies():
    X, y = correlated(columns=1)
    strong = y + np.random.default_rng(0).normal(scale=0.02, size=len(y))
    X = X.assign(c0=np.arange(len(y)) % 7, early=strong[:61], late=strong[59:])
    assert set(MRMR(2).fit(X, y).selected_) == {"early", "late"}


def test_says_why_fewer_than_k_come_back():
    X, y = correlated(columns=2)
    with pytest.warns(UserWarning, match="2 of k=3: the other 2 column.* no relevance.*'flat', 'empty'"):
        assert len(MRMR(3).fit(X.assign(flat=0.1, empty=np.nan), y).selected_) == 2
    with pytest.warns(UserWarning, match="X has only 2 column"):
        MRMR(3).fit(X, y)


def raw_frame(rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 8)), columns=list("abcdefgh"))
    X["town"], X["id"] = rng.choice(list("pqrst"), rows), [f"row{row}" for row in range(rows)]
    y = X[list("abcde")].sum(axis=1) + 3 * X["town"].isin(["q", "s"]) > 1
    return X.mask(rng.random(X.shape) < 0.03), y.map({True: "yes", False: "no"})


@pytest.mark.parametrize("relevance", ["f", "ks", "mutual_info", "forest"])
def test_text_is_picked_for_its_signal_alone(relevance, engine):
    X, y = raw_frame()
    before = X.copy()
    selector = MRMR(6, relevance=relevance, engine=engine, random_state=0).fit(X, y)
    assert "town" in selector.selected_
    assert "id" not in selector.selected_
    pd.testing.assert_frame_equal(X, before)


def test_pipeline_from_a_raw_frame_with_text_and_gaps():
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    X, y = raw_frame()
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder=SimpleImputer()
    )
    model = make_pipeline(encode, LogisticRegression())
    pipeline = make_pipeline(Boruta(60, 25, random_state=0), MRMR(k=5), model).fit(X, y)
    assert len(pipeline[1].selected_) == 5
    assert set(pipeline[1].selected_) <= {*"abcde", "town"}
    assert pipeline.score(X, y) > 0.8


def test_relevance_functions():
    X, y = correlated()
    expected = MRMR(5).fit(X, y).selected_
    assert MRMR(5, relevance=f_classif).fit(X, y).selected_ == expected
    assert MRMR(5, relevance=lambda X, y: filter_scores(X, y).sort_values()).fit(X, y).selected_ == expected
    with pytest.raises(ValueError, match="must return 30 scores"):
        MRMR(relevance=lambda X, y: [1, 2]).fit(X, y)


def test_containers_agree(engine):
    X, y = correlated(columns=200)
    expected = MRMR(8, engine="cpu").fit(X, y).support_
    for table in (
        np.ascontiguousarray(X),
        np.asfortranarray(X, np.float32),
        scipy.sparse.csr_array(X.values),
    ):
        assert (MRMR(8, engine=engine).fit(table, y).support_ == expected).all()


@pytest.mark.gpu
def test_device_arrays_stay_on_the_device():
    import cupy

    X, y = correlated(columns=200, gaps=0.01)
    selector = MRMR(8, engine="cuda").fit(cupy.asarray(np.ascontiguousarray(X)), cupy.asarray(y.values))
    assert selector.picks_[-1].column == MRMR(8, engine="cpu").fit(X, y).picks_[-1].column
    assert isinstance(selector.transform(cupy.asarray(X.values)), cupy.ndarray)


@pytest.mark.parametrize("shape", [(500, 30_000), (30_000, 500)])
def test_an_array_is_not_copied(shape):
    X = np.random.default_rng(0).standard_normal(shape)
    tracemalloc.start()
    MRMR(10, engine="cpu", n_jobs=1).fit(X, X[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_plot_names_the_picks_and_survives_infinite_relevance():
    X, y = correlated(columns=3)
    selector = pickle.loads(pickle.dumps(MRMR(3).fit(X.assign(**{"$a^$": y}), y)))
    ax = selector.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == selector.selected_


@pytest.mark.parametrize("bad", [{"k": 0}, {"k": 1.5}, {"relevance": "anova"}, {"denominator": "sum"}])
def test_bad_parameters_are_named(bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        MRMR(**bad).fit(*correlated())


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([MRMR(1, engine="cpu")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("denominator", ["mean", "max"])
@given(seed=st.integers(0, 9999), offset=st.sampled_from([0, 40, 1500]), gappy=st.booleans())
def test_guessing_the_next_picks_changes_none(engine, denominator, seed, offset, gappy):
    X, y = correlated(seed, rows=1000, columns=90)
    X["constant"], X.loc[::7, "c3"] = 0.0, np.nan if gappy else 0
    expected = in_full(X, y, 45, denominator)
    steps = MRMR(45, denominator=denominator, engine=engine).fit(X + offset, y).summary()
    pd.testing.assert_series_equal(steps["score"], expected, check_names=False, rtol=1e-8)


def test_equally_relevant_columns_far_from_zero_take_few_trips_to_the_data(monkeypatch):
    rng, trips = np.random.default_rng(0), []
    y = rng.integers(2, size=3000)
    for name in ("sum_tiles", "map_blocks"):
        real = getattr(Blocks, name)
        monkeypatch.setattr(Blocks, name, lambda *given, real=real: trips.append(1) or real(*given))
    MRMR(40, engine="cpu").fit(rng.normal(50, 1, (3000, 400)) + y[:, None] / 2, y)
    assert 2 <= len(trips) <= 10


def test_a_copy_far_from_zero_still_comes_last(engine):
    X, y = correlated(rows=400, columns=12)
    best = filter_scores(X, y, engine="cpu").idxmax()
    assert MRMR(13, engine=engine).fit(X.assign(copy=X[best]) + 900, y).selected_[-1] == "copy"
