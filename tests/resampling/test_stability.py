import json
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

from gpuboruta import MRMR, Boruta, BorutaPy, SubsetSearch, stability
from gpuboruta.dataset import dataset
from gpuboruta.resampling import stability_index
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import ClassTarget, NumberTarget


def table(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((rows, 6)), columns=list("abcdef"))
    return X, 2 * X["a"] + 2 * X["b"] + 0.3 * rng.standard_normal(rows)


def boruta(**parameters):
    return Boruta(**{"n_estimators": 30, "max_iter": 20, "engine": "cpu", "random_state": 0, **parameters})


@pytest.mark.parametrize(
    "selector",
    [
        boruta(),
        MRMR(k=2),
        SubsetSearch(max_size=2),
        BorutaPy(RandomForestRegressor(), n_estimators=20, max_iter=15),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_real_columns_are_stable_and_noise_is_not(selector):
    result = stability(selector, *table(), n_resamples=8, n_shuffles=2, random_state=0)
    assert isinstance(result, pd.DataFrame)
    assert list(result.index) == list("abcdef")
    assert (result.frequency[:2] == 1).all()
    assert result.frequency[2:].max() < 0.5
    assert result.attrs["stability_index"] > 0.7
    assert len(result.attrs["chance_counts"]) == (2 if isinstance(selector, Boruta) else 0)
    assert not hasattr(selector, "n_features_in_")


def test_picks_among_noise_have_a_low_index():
    rng = np.random.default_rng(0)
    result = stability(MRMR(k=5), rng.random((80, 300)), rng.random(80), n_resamples=20, random_state=0)
    assert result.attrs["stability_index"] < 0.3
    assert result.attrs["mean_selected"] == 5


def test_index_is_the_mean_pairwise_overlap_corrected_for_chance():
    """For selections of one size, Nogueira's index equals Kuncheva's."""
    supports = np.random.default_rng(0).permuted(np.tile(np.arange(12) < 4, (7, 1)), axis=1)
    overlaps = (supports.astype(int) @ supports.T)[np.triu_indices(7, 1)]
    assert stability_index(supports) == pytest.approx(((overlaps - 16 / 12) / (4 - 16 / 12)).mean())
    assert stability_index(supports[[0, 0, 0]]) == 1
    assert stability_index(np.zeros((3, 4), bool)) is None


def test_chance_level_shows_what_a_lax_rule_confirms():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 60)), np.arange(60) % 2
    X[:, :10] += 2 * y[:, None]
    lax, strict = (
        stability(selector, X, y, n_resamples=2, sample_fraction=0.9, n_shuffles=6).attrs
        for selector in (boruta(fdr=None, alpha=0.5, max_iter=40, n_estimators=50), boruta())
    )
    assert lax["chance_level"] > strict["chance_level"]
    assert strict["chance_level"] < 1 < strict["mean_selected"]


def test_the_table_is_binned_once(monkeypatch):
    calls, bin_table = [], dataset.bin_table
    monkeypatch.setattr(dataset, "bin_table", lambda *given: calls.append(1) or bin_table(*given))
    stability(boruta(), *table(), n_resamples=3, n_shuffles=2)
    assert len(calls) == 1


def test_one_seed_gives_one_result_on_any_engine_and_threads(engine):
    X, y = table(60)
    y = y + 3 * np.random.default_rng(1).standard_normal(60)
    alone = stability(boruta(n_jobs=1), X, y, n_resamples=8, n_shuffles=3)
    together = stability(boruta(n_jobs=3, engine=engine), X, y, n_resamples=8, n_shuffles=3)
    assert alone.frequency.between(0, 1, inclusive="neither").any()
    assert alone.equals(together)
    assert alone.attrs == together.attrs


def test_an_unseeded_result_can_be_repeated():
    X, y = table(40)
    first = stability(MRMR(k=4), X, y, n_resamples=6)
    assert first.equals(stability(MRMR(k=4), X, y, n_resamples=6, random_state=first.attrs["seed"]))


@pytest.mark.parametrize("dependence", ["groups", "time"])
def test_dependent_rows(dependence, engine):
    X, y = table()
    options = {"groups": np.arange(240) // 6} if dependence == "groups" else {}
    selector = boruta(time_ordered=dependence == "time", engine=engine)
    result = stability(selector, X, y, n_resamples=4, n_shuffles=3, **options)
    assert (result.frequency[:2] == 1).all()
    assert result.attrs["chance_level"] < 1


def test_copies_of_rows_do_not_make_noise_stable():
    X, y = table(100)
    rows = np.tile(np.arange(100), 4)
    result = stability(boruta(), X.iloc[rows], y.iloc[rows], n_resamples=6, n_shuffles=2)
    assert result.frequency[2:].max() < 0.5


def test_rows_without_weight_are_left_out():
    X, y = table(400)
    y = y.where(X.index < 200, 9 * X["c"])
    result = stability(boruta(), X, y, n_resamples=4, n_shuffles=0, sample_weight=X.index < 200)
    assert result.frequency["a"] == 1
    assert result.frequency["c"] < 0.5


def test_the_task_is_settled_on_all_rows():
    X, _ = table(30)
    y = 7 * X["a"].rank().astype(int).clip(3, 27)  # 25 values in all, under 20 in a half
    with np.testing.assert_no_warnings():
        assert stability(MRMR(k=1), X, y, n_resamples=5, random_state=0).frequency["a"] == 1


def test_a_checkpoint_is_left_alone(tmp_path):
    stability(boruta(checkpoint=tmp_path / "run"), *table(), n_resamples=2, n_shuffles=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (X.to_numpy().tolist(), y.tolist()),
        lambda X, y: (scipy.sparse.coo_matrix(X), y.to_numpy()),
        lambda X, y: (pl.from_pandas(X), pl.from_pandas(y)),
        lambda X, y: (pa.table(X), pa.array(y)),
        lambda X, y: (X.to_dict("list"), y.array),
    ],
)
def test_containers_agree(convert):
    X, y = table(40)
    expected, result = (stability(MRMR(k=4), *data, 5, random_state=0) for data in ((X, y), convert(X, y)))
    assert result.frequency.tolist() == expected.frequency.tolist()


@given(st.integers(0, 999), st.floats(0.3, 0.8), st.integers(1, 4))
def test_subsamples_keep_rare_classes_groups_and_time(seed, fraction, n_rare):
    rng = np.random.default_rng(seed)
    y, groups = rng.permutation(np.arange(100) < n_rare).astype(np.int32), rng.permutation(100) // 5
    target = ClassTarget(y, 2)
    rows = Subsampler(target, fraction).draw(rng)
    assert (np.diff(rows) > 0).all()
    assert np.array_equal(np.bincount(y[rows]), np.ceil(fraction * np.bincount(y)))
    rows = Subsampler(target, fraction, groups).draw(rng)
    assert set(np.bincount(groups[rows])) == {0, 5}
    assert y[rows].any()
    rows = Subsampler(NumberTarget(rng.random(100)), fraction, time_ordered=True).draw(rng)
    assert set(np.diff(rows)) == {1}


def test_result_prints_plots_and_travels():
    X, y = table()
    result = stability(boruta(), X.rename(columns={"a": "$a_$"}), y, n_resamples=3, n_shuffles=2)
    assert "Stability index" in repr(result)
    assert "target shuffled" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).attrs == json.loads(json.dumps(result.attrs))
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == ["$a_$", "b"]
    assert [bar.get_width() for bar in ax.patches][:2] == [1, 1]
    plt.close(ax.figure)


def test_nothing_selected():
    result = stability(boruta(max_iter=1), *table(), n_resamples=2, n_shuffles=0)
    assert result.attrs["stability_index"] is None
    ax = result.plot()
    assert "6 not shown: never selected" in ax.get_xlabel()
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("selector", "options", "message"),
    [
        (boruta(), {"n_resamples": 1}, "n_resamples"),
        (boruta(), {"n_shuffles": -1}, "n_shuffles"),
        (boruta(), {"sample_fraction": 1}, "sample_fraction must"),
        (boruta(), {"sample_fraction": 0.01}, "3 of 240 rows"),
        (boruta(), {"sample_fraction": 0.9999}, "whole table"),
        (boruta(), {"groups": np.arange(240) % 6}, "3 of 6 groups"),
        (boruta(alpha=2), {}, "alpha"),
        (BorutaPy(RandomForestRegressor()), {"sample_weight": np.ones(240)}, "takes no sample_weight"),
        (SubsetSearch(evaluator=len), {}, "given no rows"),
        (SubsetSearch(cv=[([0], [1])]), {}, "cv lists rows"),
    ],
)
def test_bad_arguments(selector, options, message):
    with pytest.raises(ValueError, match=message):
        stability(selector, *table(), **options)
