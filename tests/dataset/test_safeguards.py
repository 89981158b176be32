"""What `prepare` does to awkward tables, on ten seeds and shapes each, and what it leaves alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import awkward
from benchmarks.safeguards import prepared
from gpuboruta import Boruta
from gpuboruta.core.device import choose_device
from gpuboruta.dataset import interpolated
from gpuboruta.dataset.preparation import Preparation, Vectors
from gpuboruta.table import NumberTarget, as_table, to_host
from gpuboruta.table.extremes import tamed

SEEDS = range(100, 110)


def confirmed(case, size=(60, 16), **fit):
    return set(Boruta(*size, n_jobs=1, random_state=0).fit(case.X, case.y, **fit).confirmed_)


def shops(seed, **options):
    levels = (200, 300, 600)[seed % 3]
    return awkward.shops(seed, rows=5 * levels, levels=levels, columns=3 + seed % 4, **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_column_of_many_levels_is_confirmed(seed):
    assert confirmed(shops(seed)) >= {"shop", "x0"}


@pytest.mark.parametrize("n_classes", [2, 5])
def test_many_levels_are_recoded_for_classes(n_classes):
    for case in (shops(seed, effect=1.1) for seed in SEEDS):
        y = (case.y.argsort().argsort() * n_classes // len(case.y)).astype(str)
        assert prepared(case._replace(y=y)).recoded


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_the_names_of_levels_do_not_matter(seed):
    case = shops(seed)
    X = case.X.assign(shop=case.X["shop"].mask(case.X.index % 17 == 0))
    renamed = X.assign(shop=X["shop"].str[::-1].astype("category"))
    one, other = (prepared(case._replace(X=each)) for each in (X, renamed))
    np.testing.assert_array_equal(one.bins, other.bins)
    assert one.recoded == other.recoded
    assert one.recoded[X.shape[1] - 1] < 1e-4
    assert not one.nominal.any()
    np.testing.assert_array_equal(one.bins[-1] == 255, X["shop"].isna())


@pytest.mark.parametrize("target", [lambda y: y, lambda y: y > np.quantile(y, 0.99), lambda y: np.exp(3 * y)])
def test_idle_levels_are_left_alone(target):
    for seed in range(40):
        case = awkward.shops(seed, levels=(20, 200, 900)[seed % 3], effect=0, columns=2)
        order = np.argsort(case.y)
        dataset = prepared(case._replace(X=case.X.iloc[order], y=target(case.y[order])))
        assert dataset.nominal.tolist() == [False, False, True]


@pytest.mark.parametrize("kind", ["runs", "cycle", "group", "nested", "visit"])
def test_dependent_rows_fake_no_evidence(kind):
    cases = [awkward.idle_levels(seed, kind) for seed in SEEDS]
    assert not any(prepared(case).recoded for case in cases)
    if kind in ("runs", "group", "nested"):
        assert all(prepared(case._replace(groups=None, time_ordered=False)).recoded for case in cases)


@pytest.mark.parametrize("n_groups", [20, 400])
def test_real_levels_are_recoded_among_groups(n_groups):
    assert sum(bool(prepared(shops(seed, n_groups=n_groups)).recoded) for seed in SEEDS) >= 9


def test_a_subsample_is_recoded_from_its_own_rows_alone():
    case, rows = awkward.shops(0, rows=2000, columns=2), np.arange(1000)
    spoilt = case._replace(y=np.r_[case.y[:1000], 2 * case.y[1000:] + 1])
    one, other = (prepared(each).take(rows) for each in (case, spoilt))
    assert one.recoded
    np.testing.assert_array_equal(one.bins, other.bins)


def test_a_shuffled_target_undoes_the_recoding():
    case = awkward.shops(0)
    dataset, y = prepared(case), np.random.default_rng(1).permutation(case.y)
    before = dataset.bins.copy()
    shuffled = dataset.with_target(replace(dataset.target, values=y))
    np.testing.assert_array_equal(shuffled.bins, prepared(case._replace(y=y)).bins)
    assert shuffled.nominal[-1]
    np.testing.assert_array_equal(dataset.bins, before)


@pytest.mark.parametrize("seed", SEEDS)
def test_interpolated_rows_are_left_out(seed):
    rows, columns = 400 + 150 * (seed % 4), (3, 5, 10, 40, 20)[seed % 5]
    case = awkward.oversampled(seed, rows, columns, rare=(60, 150)[seed % 2], made=300)
    if columns > 3 and seed % 2:
        case = case._replace(X=((case.X + 3) * 7).astype(np.float32))
    dataset = prepared(case._replace(X=case.X.assign(kind="a", age=np.arange(rows + 300) % 50)))
    assert dataset.rows[rows - 1] == rows - 1
    assert dataset.n_rows <= rows + 2
    assert "SMOTE" in dataset.notes[-1]


def test_noise_is_not_confirmed_after_oversampling():
    found = [confirmed(awkward.oversampled(seed, 500, 6 + seed % 5, 50, 400)) for seed in SEEDS]
    assert all("x0" in each for each in found)
    assert sum(map(len, found)) <= len(found) + 3


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X.round(2),
        lambda X: X.astype(np.float32) + 1000,
        lambda X: np.exp(4 * X),
        lambda X: X.clip(lower=0.5),
        lambda X: X.cumsum(),
        lambda X: X.assign(x2=X["x0"] * (X.index % 2) + X["x1"] * (X.index % 3)),
        lambda X: X.assign(x2=X["x0"] + X["x1"]),
        lambda X: X.assign(x2=X["x2"].where(X.index % 2 == 0, X["x1"])),
        lambda X: X.assign(x1=X["x1"].where(X["x0"] > 0, X["x0"]), x2=X["x2"].where(X["x0"] > 0, X["x0"])),
    ],
)
def test_rows_that_line_up_by_chance_stay(change):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(500 * (1 + seed % 5) ** 2, 3))).add_prefix("x")
        assert "SMOTE" not in str(prepared(awkward.Case(change(X), X["x0"] > 1)).notes)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_placeholder_in_the_target(seed):
    value, n_rows = (-9999, 999, -99, 1e30, -32768)[seed % 5], 300 + 100 * (seed % 3)
    case = awkward.spoilt_target(seed, n_rows * (3, 20)[seed % 2] // 100, value, n_rows=n_rows)
    selector = Boruta(60, 16, n_jobs=1, random_state=0).fit(case.X, case.y)
    assert set(selector.confirmed_) == case.real
    assert f"is {value} in" in selector.notes_[0]
    assert abs(tamed(NumberTarget(case.y))[0].values).max() < 10


@pytest.mark.parametrize("seed", SEEDS)
def test_other_far_values_are_ranked_and_kept(seed):
    case = awkward.spoilt_target(
        seed, 20, np.random.default_rng(seed).uniform(500, 600, 20) if seed % 2 else 4321
    )
    assert prepared(case).rows is None
    assert confirmed(case) >= case.real


def test_a_true_value_that_looks_like_a_placeholder_stays():
    assert not prepared(awkward.prices(0)).notes


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_and_class_codes_both_give_their_drivers(seed):
    rows = 500 + 100 * (seed % 3)
    for case, task in (
        (awkward.counts(seed, rows, 6 + seed % 5), "regression"),
        (awkward.classes(seed, rows=rows, decay=(1, 0.75)[seed % 2]), "classification"),
    ):
        assert prepared(case).target.task == task
        assert confirmed(case, (200, 30)) >= case.real


def test_even_steps_and_counts_with_a_placeholder_are_quantities():
    for seed in SEEDS:
        assert prepared(awkward.steps(seed, 9)).target.task == "regression"
        case = awkward.counts(seed)
        assert prepared(case._replace(y=np.r_[[-9999] * 12, case.y[12:]])).target.values.min() == 0


@pytest.mark.parametrize("scale", [1e308, 1e-320])
def test_repeated_rows_with_extreme_weights(scale):
    for seed in SEEDS:
        case, weights = awkward.repeated(seed, 150, 4 + seed % 3), np.resize([1, 0.5, 0.25], 300)
        assert (
            confirmed(case, sample_weight=weights * scale) == confirmed(case, sample_weight=weights) >= {"x0"}
        )


@pytest.mark.gpu
@pytest.mark.parametrize("make", [shops, awkward.oversampled, awkward.spoilt_target, awkward.counts])
@pytest.mark.parametrize("groups", [None, 50])
def test_the_device_prepares_the_same_dataset(make, groups):
    case, xp = make(100), choose_device("cuda").xp
    X = case.X if make is shops else xp.asarray(case.X.to_numpy())
    vectors = Vectors(case.y, groups=groups and np.arange(len(case.y)) % groups)
    host, device = (
        Preparation().dataset(as_table(each), vectors, side) for each, side in ((case.X, np), (X, xp))
    )
    np.testing.assert_array_equal(to_host(device.bins), host.bins)
    np.testing.assert_array_equal(to_host(device.target.values), host.target.values)
    assert (device.recoded, device.notes) == (host.recoded, host.notes)


def test_threads_find_the_same_interpolated_rows():
    case = awkward.oversampled(0, 3000, 6, rare=600, made=4000)
    one, three = (
        Preparation(threads=threads).dataset(as_table(case.X), Vectors(case.y), np) for threads in (1, 3)
    )
    assert one.n_rows < 3010
    np.testing.assert_array_equal(one.rows, three.rows)


def test_the_screen_tests_few_triples_among_mostly_zeros(monkeypatch):
    rng, counts, exact = np.random.default_rng(0), [], interpolated._Points._on_segments
    X = rng.standard_normal((20_000, 12)) * (rng.random((20_000, 12)) < 0.05)

    def counted(points, triples, *leeway):
        counts.append(triples.shape[1])
        return exact(points, triples, *leeway)

    monkeypatch.setattr(interpolated._Points, "_on_segments", counted)
    assert Preparation().dataset(as_table(X), Vectors(rng.random(len(X))), np).rows is None
    assert 0 < max(counts) < 2 * len(X)  # without the bound, 50 times the rows


def test_far_values_hide_no_interpolated_row():
    rng = np.random.default_rng(0)
    real = np.where(rng.random((600, 8)) < 0.02, -9_999_999, rng.standard_normal((600, 8)))
    start = rng.integers(600, size=2000)
    end = (start + rng.integers(1, 6, size=2000)) % 600
    X = np.r_[real, real[start] + rng.uniform(0.05, 0.95, (2000, 1)) * (real[end] - real[start])]
    rows = Preparation().dataset(as_table(X), Vectors(rng.random(len(X))), np).rows
    assert rows[599] == 599
    assert len(rows) <= 620
