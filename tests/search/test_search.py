import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.datasets import load
from gpuboruta import SubsetSearch
from gpuboruta.core import progress
from gpuboruta.search.estimator import STRATEGIES


def table(rows=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    return X, 2 * X["b"] + 1.5 * X["e"] + 0.3 * rng.normal(size=rows)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(("model", "scoring"), [(LinearRegression(), None), (GaussianNB(), "roc_auc")])
def test_agrees_with_sequential_feature_selector(direction, model, scoring):
    X, y = table(100)
    y = y > 0 if scoring else y
    shared = dict(scoring=scoring, cv=3, n_jobs=1)
    theirs = SequentialFeatureSelector(model, n_features_to_select=4, direction=direction, **shared).fit(X, y)
    ours = SubsetSearch(direction, estimator=model, min_size=4, max_size=4, **shared).fit(X, y)
    assert (ours.get_support() == theirs.get_support()).all()

    tol = 0.02 if direction == "forward" else -0.02
    theirs = SequentialFeatureSelector(model, tol=tol, direction=direction, **shared).fit(X, y)
    ours = SubsetSearch(direction, estimator=model, tol=0.02, **shared).fit(X, y)
    assert (ours.get_support() == theirs.get_support()).all()
    assert not hasattr(model, "n_features_in_")


def test_the_tree_scores_as_scikit_learns_does(engine):
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(600, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(size=600)
    limits = dict(max_depth=3, min_samples_leaf=5)
    found = SubsetSearch("exhaustive", cv=KFold(4), engine=engine, **limits).fit(pd.DataFrame(X), y)
    for subset, score in zip(found.trace_["subset"], found.trace_["score"], strict=True):
        tree = DecisionTreeRegressor(**limits)
        expected = cross_val_score(tree, X[:, subset], y, cv=KFold(4), scoring="neg_mean_squared_error")
        assert score == pytest.approx(expected.mean(), rel=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_tree_finds_the_columns_among_text_and_gaps(strategy, classes, engine):
    X, y = table(1000)
    X = X.assign(e=np.where(X["e"] > 0, "high", "low"), id=X.index.map("row{}".format))
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.02)
    y = pd.qcut(y, classes, labels=False) if classes else y
    assert SubsetSearch(strategy, engine=engine, random_state=0).fit(X, y).selected_ == ["b", "e"]


@pytest.mark.gpu
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_both_engines_give_one_trace(classes):
    X, y = table(3000)
    y = pd.qcut(y, classes, labels=False) if classes else y
    cpu, cuda = (
        SubsetSearch("exhaustive", engine=name, random_state=0).fit(X, y) for name in ("cpu", "cuda")
    )
    pd.testing.assert_frame_equal(cpu.trace_, cuda.trace_, check_exact=True)


@pytest.mark.parametrize("seed", range(5))
def test_products_volume_is_explained_by_five_star_reviews(seed, data_dir, engine):
    found = SubsetSearch(engine=engine, random_state=seed).fit(*load("products"))
    assert found.selected_ == ["x5StarReviews"]


@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_a_generator_of_folds_serves_every_subset(model):
    X, y = table(100)
    listed = SubsetSearch(estimator=model, cv=KFold(3), n_jobs=1).fit(X, y)
    generated = SubsetSearch(estimator=model, cv=KFold(3).split(X), n_jobs=1).fit(X, y)
    pd.testing.assert_frame_equal(listed.trace_, generated.trace_)
    with pytest.raises(ValueError, match="generator serves one fit"):
        generated.fit(X, y)


@pytest.mark.parametrize("model", [None, DecisionTreeRegressor(random_state=0)])
def test_groups_stay_whole(model):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 10)
    X = pd.DataFrame({"site": groups, "dose": rng.integers(3, size=400)})
    y = 2 * rng.normal(size=40)[groups] + X["dose"]
    search = SubsetSearch(estimator=model, max_size=1, n_jobs=1, random_state=0)
    assert search.fit(X, y, groups=[f"g{group}" for group in groups]).selected_ == ["dose"]
    assert not any(set(groups[train]) & set(groups[test]) for train, test in search.folds_)


def test_repeated_rows_do_not_make_noise_look_good():
    X, y = (pd.concat([part] * 20, ignore_index=True) for part in table(150))
    found = SubsetSearch(random_state=0).fit(X[list("acdf")], y)
    assert found.trace_["score"].max() < -0.9 * y.var()


def test_noise_columns_stay_out_by_default():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 60))
    y = X[:, 0] + X[:, 1] + 0.7 * X[:, 2] + 0.3 * rng.normal(size=1000) > 0
    assert SubsetSearch(random_state=0).fit(X, y).selected_ == ["x0", "x1", "x2"]
    assert len(SubsetSearch(tol=0, max_size=5, random_state=0).fit(X, y).selected_) > 3


def test_a_risk_factor_for_a_rare_class_is_found():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(10_000, 4))
    y = rng.random(10_000) < np.where(X[:, 2] & X[:, 3], 0.1, 0.01)
    assert SubsetSearch(random_state=0).fit(X, y).selected_ == ["x2", "x3"]


def test_a_pipeline_gets_text_and_a_bare_model_gets_codes():
    X, y = table(200)
    X = X.gt(0).map({True: "up", False: "down"}.get)
    for model in (make_pipeline(OneHotEncoder(), LinearRegression()), LinearRegression()):
        assert SubsetSearch(estimator=model, cv=2, max_size=2, n_jobs=1).fit(X, y).selected_ == ["b", "e"]


def test_the_seed_repeats_a_run_and_the_plot_names_its_steps():
    X, y = table()
    first = pickle.loads(pickle.dumps(SubsetSearch(max_size=2).fit(X, y)))
    assert SubsetSearch(max_size=2, random_state=first.seed_).fit(X, y).score_ == first.score_
    ax = first.plot(Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["+ b", "+ e"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "random"}, "strategy must be"),
        ({"strategy": "exhaustive", "floating": True}, "floating"),
        ({"keep": ["z"]}, "does not have"),
        ({"keep": ["a", "b"], "max_size": 1}, "at least 2 columns"),
        ({"max_size": 0}, "max_size"),
        ({"tol": np.nan}, "tol"),
        ({"scoring": "r2"}, "needs an estimator"),
        ({"evaluator": len, "estimator": LinearRegression()}, "not both"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "row twice"),
        ({"cv": [([0, 1, 2], [])]}, "no test rows"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SubsetSearch(**options).fit(*table(40))


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [SubsetSearch(engine="cpu", random_state=0)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "a leaf's size counts rows, whatever their weight"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.gpu
def test_a_host_model_is_given_device_arrays_on_the_host():
    import cupy

    X = np.random.default_rng(0).normal(size=(60, 3))
    search = SubsetSearch(estimator=LinearRegression(), max_size=1)
    assert search.fit(cupy.asarray(X), cupy.asarray(X[:, 1])).selected_ == ["x1"]


@pytest.mark.parametrize("scale", [1e160, 1e307, 1e-170])
def test_the_scale_of_the_target_changes_no_pick(scale):
    X, y = table()
    search = SubsetSearch(task="regression", random_state=0).fit(X, scale * y)
    assert search.selected_ == ["b", "e"]
    assert -1 < search.score_ < 0
    assert search.chance_ < 1e-4


def test_a_search_with_a_generator_of_folds_can_be_pickled():
    X, y = table(100)
    waiting = SubsetSearch(cv=KFold(3).split(X))
    copy = pickle.loads(pickle.dumps(waiting))
    fitted = pickle.loads(pickle.dumps(SubsetSearch(cv=KFold(3).split(X)).fit(X, y)))
    assert fitted.score_ == copy.fit(X, y).score_ == waiting.fit(X, y).score_ == fitted.fit(X, y).score_


@pytest.mark.parametrize("remainder", ["passthrough", "drop"])
@pytest.mark.parametrize(
    ("text", "numbers"), [(["e"], ["a", "b"]), ([4], [True, True, False, False, False, False])]
)
def test_a_pipeline_may_name_columns(text, numbers, remainder):
    X, y = table(150)
    X["e"] = np.where(X["e"] > 0, "high", "low")
    encode = make_column_transformer(
        (OneHotEncoder(), text), (StandardScaler(), numbers), remainder=remainder
    )
    search = SubsetSearch(estimator=make_pipeline(encode, LinearRegression()), max_size=2, cv=2, n_jobs=1)
    assert search.fit(X, y).selected_ == ["b", "e"]
    assert [columns for *_, columns in encode.transformers] == [text, numbers]


def test_a_model_that_needs_a_column_is_told_of_keep():
    X, y = table(60)
    model = make_pipeline(FunctionTransformer(lambda X: X.assign(square=X["d"] ** 2)), LinearRegression())
    with pytest.raises(ValueError, match=r"asks for 'd'.* keep"):
        SubsetSearch(estimator=model, n_jobs=1).fit(X, y)
    assert SubsetSearch(estimator=model, keep=["d"], max_size=2, n_jobs=1).fit(X, y).selected_ == ["b", "d"]


@pytest.mark.parametrize("options", [{}, {"estimator": LinearRegression(), "n_jobs": 1}, {"evaluator": len}])
def test_a_verbose_function_cancels_within_a_batch(options, monkeypatch):
    monkeypatch.setattr(progress, "_PULSE_SECONDS", -1)

    def cancel(state):
        raise InterruptedError(len(state))

    with pytest.raises(InterruptedError, match=r"^0$"):
        SubsetSearch(verbose=cancel, **options).fit(*table(30_000))


def test_a_regressor_is_given_a_survival_targets_residuals():
    X, y = table()
    times = np.random.default_rng(1).exponential(np.exp(y / 2))
    search = SubsetSearch(estimator=LinearRegression(), task="survival", max_size=2, n_jobs=1)
    assert search.fit(X, np.c_[times.clip(max=3), times < 3]).selected_ == ["b", "e"]
