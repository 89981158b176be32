"""Rubin's rules: one estimate and interval from the same analysis of several imputations."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from gpuboruta.core.parameters import NONE, check_parameters, number


def pool(
    estimates: ArrayLike, variances: ArrayLike, *, dof: float | None = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Combine estimates over imputations.

    Parameters
    ----------
    estimates, variances : array of shape (m,) or (m, n_quantities)
        Each imputation's estimates and their squared standard errors. A DataFrame, or a list of Series,
        gives its names to the result.
    dof : float, optional
        The degrees of freedom the analysis would have on complete data, such as rows minus coefficients.
        It brings Barnard and Rubin's small-sample correction.
    confidence : float, default=0.95
        The level of the interval.

    Returns
    -------
    pandas.DataFrame
        A row per quantity: estimate, std_error, dof, lower, upper, p_value (two-sided, against zero) and
        missing_information (the share of the variance that is due to the gaps).

    Examples
    --------
    >>> from gpuboruta.impute import pool
    >>> pool([1.0, 1.2, 1.4], [0.04, 0.04, 0.04])[["estimate", "std_error"]].round(2)
       estimate  std_error
    0       1.2       0.31
    """
    check_parameters(
        locals(),
        dof=NONE | number(lambda value: value > 0, "positive"),
        confidence=number(lambda level: 0 < level < 1, "between 0 and 1"),
    )
    named_estimates, named_variances = pd.DataFrame(estimates), pd.DataFrame(variances)
    names = named_estimates.columns
    if named_estimates.shape != named_variances.shape:
        raise ValueError(
            f"estimates and variances must have one shape, not {named_estimates.shape} "
            f"and {named_variances.shape}."
        )
    if not any(columns.equals(pd.RangeIndex(len(names))) for columns in (names, named_variances.columns)):
        if set(names) != set(named_variances.columns):
            raise ValueError("estimates and variances name different quantities.")
        named_variances = named_variances[names]
    values, squared_errors = named_estimates.to_numpy(float), named_variances.to_numpy(float)
    m = len(values)
    if m < 2:
        raise ValueError(f"Pooling needs estimates from at least 2 imputations, not {m}.")
    if not (np.isfinite(values).all() and np.isfinite(squared_errors).all() and (squared_errors >= 0).all()):
        raise ValueError("estimates must be finite, and variances finite and not negative.")

    estimate = values.mean(axis=0)
    between = (1 + 1 / m) * values.var(axis=0, ddof=1)
    total = squared_errors.mean(axis=0) + between
    std_error = np.sqrt(total)
    missing_share = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
    with np.errstate(divide="ignore", invalid="ignore"):  # estimates that agree have infinite freedom
        inverse_dof = missing_share**2 / (m - 1)
        if dof is not None and np.isfinite(dof):
            inverse_dof += (dof + 3) / ((dof + 1) * dof * (1 - missing_share))
        pooled_dof = 1 / inverse_dof
        p_value = 2 * stats.t.sf(np.abs(estimate) / std_error, pooled_dof)
    half_width = stats.t.ppf((1 + confidence) / 2, pooled_dof) * std_error
    return pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": std_error,
            "dof": pooled_dof,
            "lower": estimate - half_width,
            "upper": estimate + half_width,
            "p_value": p_value,
            "missing_information": missing_share,
        },
        index=names,
    )
