import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gpuboruta.impute import pool


def test_rubins_rules_on_a_worked_case():
    # Within variance 2, between variance 1, so the total is 2 + 4/3 and the gaps' share is 0.4.
    pooled = pool([1, 2, 3], [1, 2, 3]).iloc[0]
    assert pooled.estimate == 2
    assert pooled.std_error**2 == pytest.approx(10 / 3)
    assert pooled.missing_information == pytest.approx(0.4)
    assert pooled.dof == pytest.approx(12.5)
    assert (pooled.lower, pooled.upper) == pytest.approx(stats.t.interval(0.95, 12.5, 2, np.sqrt(10 / 3)))
    assert pooled.p_value == pytest.approx(2 * stats.t.sf(2 / np.sqrt(10 / 3), 12.5))


def test_few_rows_lower_the_degrees_of_freedom():
    observed = 11 / 13 * 10 * 0.6
    assert pool([1, 2, 3], [1, 2, 3], dof=10).dof[0] == pytest.approx(12.5 * observed / (12.5 + observed))


@pytest.mark.filterwarnings("error")
def test_estimates_that_agree_give_the_normal_interval():
    assert pool([5, 5], [4, 4]).upper[0] == pytest.approx(5 + 2 * stats.norm.ppf(0.975))


def test_variances_are_matched_by_name():
    estimates = [pd.Series({"a": 1.0, "b": 2.0})] * 2
    variances = [pd.Series({"b": 9.0, "a": 4.0})] * 2
    assert pool(estimates, variances).std_error.to_dict() == {"a": 2.0, "b": 3.0}


@pytest.mark.parametrize(
    ("estimates", "variances", "options", "message"),
    [
        ([1], [1], {}, "at least 2"),
        ([1, 2], [1, 2, 3], {}, "one shape"),
        ([1, 2], [1, -1], {}, "not negative"),
        ([1, np.nan], [1, 1], {}, "finite"),
        ([{"a": 1}] * 2, [{"b": 1}] * 2, {}, "different quantities"),
        ([1, 2], [1, 1], {"confidence": 95}, "between 0 and 1"),
        ([1, 2], [1, 1], {"dof": 0}, "positive"),
    ],
)
def test_bad_input_is_named(estimates, variances, options, message):
    with pytest.raises(ValueError, match=message):
        pool(estimates, variances, **options)
