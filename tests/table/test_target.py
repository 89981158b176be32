import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gpuboruta import Boruta
from gpuboruta.table import as_table, read_target

N = 60
ROWS = np.arange(N)
X = pd.DataFrame({"a": ROWS})


@pytest.mark.parametrize(
    ("y", "task", "warning"),
    [
        (np.where(ROWS % 2, "yes", "no"), "classification", None),
        (ROWS % 2 == 0, "classification", None),
        (pd.Categorical(ROWS % 30), "classification", None),
        (ROWS % 2 * 2 - 1, "classification", None),
        ((ROWS % 5).astype(float), "classification", None),
        (ROWS % 5 * 25, "classification", "task='regression'"),
        (ROWS % 30, "regression", "task='classification'"),
        (ROWS % 30 * 3, "regression", None),
        (ROWS % 2 + 0.5, "regression", None),
        (pd.date_range("2020", periods=N), "regression", None),
    ],
)
def test_task_is_inferred_and_a_doubtful_guess_is_spoken(y, task, warning):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert read_target(y, as_table(X)).task == task
    assert [warning in str(each.message) for each in caught] == ([True] if warning else [])


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        pd.Series,
        pd.DataFrame,
        pa.array,
        lambda y: pa.chunked_array([y]),
        lambda y: y.reshape(-1, 1),
        lambda y: pytest.importorskip("polars").Series(y),
    ],
)
def test_target_containers(wrap):
    target = read_target(wrap(np.where(ROWS % 2, "yes", "no")), as_table(X))
    np.testing.assert_array_equal(target.values, ROWS % 2)


def test_categories_of_numbers_regress_on_their_values():
    np.testing.assert_array_equal(
        read_target(pd.Categorical(ROWS**2), as_table(X), "regression").values, ROWS**2
    )


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series])
def test_large_whole_targets_keep_their_differences(wrap):
    values = read_target(wrap(2**62 + 3 * ROWS), as_table(X)).values
    np.testing.assert_array_equal(values - values[0], 3 * ROWS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": ROWS[1:] % 2}, "X has 60 rows but y has 59"),
        ({"y": pd.Series(ROWS % 2, index=ROWS[::-1])}, "different indexes"),
        ({"y": np.where(ROWS < 3, np.nan, ROWS)}, "missing .* in 3 row"),
        ({"y": [None, *"ab" * 29, "a"]}, "missing .* in 1 row"),
        ({"y": np.where(ROWS < 3, np.inf, ROWS)}, "infinity"),
        ({"y": np.ones(N)}, "constant"),
        ({"y": None}, "requires y"),
        ({"y": np.eye(N, 2)}, "one column"),
        ({"y": ROWS.astype(str)}, "class of its own"),
        ({"sample_weight": ROWS - 1}, "not negative"),
        ({"sample_weight": ROWS * np.nan}, "finite"),
        ({"sample_weight": ROWS * 0}, "zero in every row"),
        ({"sample_weight": ROWS % 2}, "constant .* positive weight"),
        ({"sample_weight": ROWS < 4}, "at least 10 rows"),
        ({"sample_weight": ROWS[1:]}, "sample_weight has 59"),
        ({"groups": ROWS % 3}, "at least 5"),
        ({"groups": "a"}, r"pass groups=X\[.a.\]"),
        ({"groups": np.where(ROWS < 3, np.nan, ROWS)}, "groups has missing"),
    ],
)
def test_bad_vectors(arguments, message):
    with pytest.raises(ValueError, match=message):
        Boruta(engine="cpu").fit(X, **{"y": ROWS % 2, **arguments})
