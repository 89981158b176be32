"""Whether the imputations lead to right conclusions."""

import json
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression

from benchmarks.datasets import BANK_RELEVANT
from gpuboruta import Boruta, MultipleImputer
from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.base import Round
from gpuboruta.engines.imputing import ImputingEngine
from gpuboruta.impute import blank_cells, pool
from gpuboruta.table import as_table, read_target

COVARIANCE = np.array([[1, 0.5, 0.3], [0.5, 1, 0.7], [0.3, 0.7, 1]])
TRUTH = np.array([0, 0.5])  # the mean of the second column, and its slope on the first


def mean_and_slope(rows):
    line = stats.linregress(rows[:, 0], rows[:, 1])
    return [rows[:, 1].mean(), line.slope], [rows[:, 1].var(ddof=1) / len(rows), line.stderr**2]


def coverage(seeds, n_rows=500, m=5):
    """The share of 95% intervals that hold the truth: pooled, and from complete cases."""
    pooled, complete_case = [], []
    for seed in seeds:
        random = np.random.default_rng(seed)
        rows = random.multivariate_normal(np.zeros(3), COVARIANCE, n_rows, method="cholesky")
        rows[random.random(n_rows) < np.where(rows[:, 2] > 0, 0.6, 0.05), 1] = np.nan
        rows[random.random(n_rows) < np.where(abs(rows[:, 2]) > 1, 0.5, 0.05), 0] = np.nan
        tables = MultipleImputer(m, random_state=seed).fit(rows).imputations(rows)
        result = pool(*zip(*map(mean_and_slope, tables), strict=True), dof=n_rows - 2)
        pooled.append((result.lower <= TRUTH) & (result.upper >= TRUTH))
        estimates, variances = mean_and_slope(rows[~np.isnan(rows).any(axis=1)])
        complete_case.append(abs(estimates - TRUTH) <= 1.96 * np.sqrt(variances))
    return np.mean(pooled, axis=0), np.mean(complete_case, axis=0)


def test_pooled_intervals_cover_the_truth_where_complete_cases_do_not():
    pooled, complete_case = coverage(range(300))
    assert ((pooled >= 0.92) & (pooled <= 0.98)).all()
    assert complete_case[0] < 0.5
    assert complete_case[1] < 0.9


def test_bank_errors_are_no_worse_than_amelias(data_dir, engine):
    full = pd.read_csv(data_dir / "bank.csv", sep=";")
    reference = json.loads((data_dir / "reference" / "bank.amelia.json").read_text())
    blanked = reference["missing_rows_zero_based"]
    gappy = pd.DataFrame({name: full[name].mask(full.index.isin(rows)) for name, rows in blanked.items()})
    tables = MultipleImputer(m=10, engine=engine, random_state=0).fit(gappy).imputations(gappy)
    for name, amelia in reference["columns"].items():
        drawn, truth = (
            np.array([table[name][blanked[name]] for table in tables]),
            full[name][blanked[name]].to_numpy(),
        )
        if amelia["metric"] == "error_rate":
            error = (drawn != truth).mean()
        else:
            error = np.sqrt(((drawn - truth) ** 2).mean(axis=1)).mean() / full[name].std()
        assert error <= 1.1 * np.mean(amelia["amelia"]), name


def signal_and_gappy_noise(seed, n_rows=400):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.standard_normal((n_rows, 6)), columns=["a", "b", "c", "n1", "n2", "gappy"])
    y = X.a + X.b + X.c + random.standard_normal(n_rows) / 2 > 0
    X = blank_cells(X, 0.05, seed)
    X.loc[random.random(n_rows) < 0.6, "gappy"] = np.nan
    return X, y


@pytest.mark.parametrize("seed", range(3))
def test_mostly_missing_noise_is_not_confirmed(seed, engine):
    X, y = signal_and_gappy_noise(seed)
    imputer = MultipleImputer()
    selector = Boruta(100, 40, engine=engine, imputer=imputer, random_state=seed).fit(X, y)
    assert {"a", "b", "c"} <= set(selector.confirmed_)
    assert "gappy" not in selector.confirmed_
    assert not hasattr(imputer, "seed_")
    assert selector.transform(X).isna().any(axis=None)


def test_an_estimator_that_refuses_gaps_can_select():
    X, y = signal_and_gappy_noise(0)
    selector = Boruta(estimator=LogisticRegression(), imputer=MultipleImputer(), max_iter=15, random_state=0)
    assert selector.fit(X, y).confirmed_[:3] == ["a", "b", "c"]


class ColumnSums:
    name = "sums"

    def __init__(self, dataset):
        self.sums = dataset.table.numbers()[:, :300].sum(axis=1)

    def importances(self, rounds):
        return self.sums[None]


def sums_by_round(X, y, indexes, weights=None):
    table = as_table(X)
    dataset = prepare(table, read_target(y, table), weights=weights)
    engine = ImputingEngine(MultipleImputer(m=2), dataset, ColumnSums, seed=0)
    return engine.importances([Round(index, 0, np.arange(6), np.arange(0)) for index in indexes])


def test_each_round_has_its_own_imputation_whatever_the_order_or_the_target():
    X, y = signal_and_gappy_noise(0)
    sums = sums_by_round(X, y, range(5))
    assert len(np.unique(sums[:, -1])) == 5
    np.testing.assert_array_equal(sums_by_round(X, np.roll(y, 1), [4, 0, 2]), sums[[4, 0, 2]])


def test_rows_without_weight_do_not_shape_the_model():
    X, y = signal_and_gappy_noise(0)
    X.iloc[300:] += 1000
    assert abs(sums_by_round(X, y, [0], weights=(np.arange(400) < 300) * 1.0)).max() < 100


def test_another_kind_of_imputer_is_refused():
    with pytest.raises(TypeError, match="must be a MultipleImputer"):
        Boruta(imputer=SimpleImputer()).fit(*signal_and_gappy_noise(0))


def test_the_bank_example_confirms_the_ten_columns(data_dir, tmp_path):
    plt.switch_backend("agg")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "bank_missing_values.py"))
    selector = example["main"](data_dir / "bank.csv", tmp_path, rounds=20)
    plt.close("all")
    assert set(selector.confirmed_) >= BANK_RELEVANT
    assert {path.name for path in tmp_path.iterdir()} == {"missing.png", "importances.png"}
