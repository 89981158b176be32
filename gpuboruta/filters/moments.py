"""Scores made of sums. Each takes float64 [columns][rows], and skips missing values."""

from typing import NamedTuple

import numpy as np

from gpuboruta.table import Array, ClassTarget, Target, array_module, count_codes

# A difference of two sums that is below this share of them is rounding error.
ROUNDING = 1e-12
# A column whose spread is this share of its squares keeps its precision without being shifted.
LEAST_SPREAD = 1 / 64
# Outside these sums of squares a column is rescaled, or products of them would leave float64's range.
SAFE_SQUARES = (1e-100, 1e100)


class Shifted(NamedTuple):
    """Columns brought near 0 by one of their own values, so that squares keep their precision."""

    values: Array  # [columns][rows], 0 where missing
    present: Array | None  # [columns][rows] of 0.0 and 1.0; None where nothing is missing
    counts: Array  # [columns]
    sums: Array
    spreads: Array  # sums of squares about the mean


def shift(values: Array) -> Shifted:
    xp = array_module(values)
    sums, counts = values.sum(axis=1), xp.full(len(values), float(values.shape[1]))
    if xp.isnan(sums).any():
        observed = ~xp.isnan(values)
        first_values = xp.take_along_axis(values, observed.argmax(axis=1)[:, None], axis=1)
        shifted, present = xp.where(observed, values - first_values, 0.0), observed.astype("float64")
        counts = present.sum(axis=1)
    else:
        squares = sum_squares(values)
        spreads = squares - sums * sums / counts
        if (spreads >= LEAST_SPREAD * squares).all():
            return Shifted(values, None, counts, sums, spreads)
        shifted, present = values - values[:, :1], None
    sums = shifted.sum(axis=1)
    return Shifted(shifted, present, counts, sums, _spread(sum_squares(shifted), sums, counts))


def sum_squares(values: Array) -> Array:
    if array_module(values) is np:
        return np.einsum("ij,ij->i", values, values)  # with no temporary
    return (values * values).sum(axis=1)


def ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, or 0 where the denominator is not positive."""
    xp = array_module(denominator)
    return numerator / xp.where(denominator > 0, denominator, xp.inf)


def _spread(squares: Array, sums: Array, counts: Array) -> Array:
    spread = squares - ratio(sums * sums, counts)
    return spread * (spread > ROUNDING * squares)


def correlate(left: Shifted, right: Shifted) -> tuple[Array, Array]:
    """Pearson's r (0 where undefined) and the number of rows that each pair shares, as [left][right]."""
    xp = array_module(left.values)
    if left.present is None:
        shared = right.counts[None, :]
    elif right.present is None:
        shared = left.counts[:, None]
    else:
        shared = left.present @ right.present.T
    left_sums, left_spreads = _on_shared_rows(left, right, shared)
    right_sums, right_spreads = _on_shared_rows(right, left, shared.T)
    products = left.values @ right.values.T - ratio(left_sums * right_sums.T, shared)
    return xp.clip(ratio(products, xp.sqrt(left_spreads) * xp.sqrt(right_spreads.T)), -1, 1), shared


def _on_shared_rows(own: Shifted, other: Shifted, shared: Array) -> tuple[Array, Array]:
    if other.present is None:
        return own.sums[:, None], own.spreads[:, None]
    sums = own.values @ other.present.T
    return sums, _spread((own.values * own.values) @ other.present.T, sums, shared)


def pearson(values: Array, target: Target) -> Array:
    return abs(correlate(shift(values), shift(target.numbers[None]))[0][:, 0])


def _explained_odds(share: Array) -> Array:
    """Explained over unexplained variance, which is infinite for a perfect fit."""
    xp = array_module(share)
    return xp.where(share < 1 - ROUNDING, ratio(share, 1 - share), xp.inf)


def _share_between_classes(columns: Shifted, target: ClassTarget) -> tuple[Array, Array]:
    """The share of each column's variance that lies between classes, and how many classes it meets."""
    sizes = target.class_sizes[None] if columns.present is None else target.class_sums(columns.present)
    excess = target.class_sums(columns.values) - sizes * ratio(columns.sums, columns.counts)[:, None]
    return share_of_excess(excess, sizes, columns.spreads)


def share_of_excess(excess: Array, sizes: Array, spreads: Array) -> tuple[Array, Array]:
    """The same, from [columns][classes] sums about each column's mean."""
    n_classes = (sizes > 0).sum(axis=1)
    return ratio(ratio(excess * excess, sizes).sum(axis=1), spreads) * (n_classes > 1), n_classes


def fisher(values: Array, target: ClassTarget) -> Array:
    return _explained_odds(_share_between_classes(shift(values), target)[0])


def f_statistic(values: Array, target: Target) -> Array:
    """One-way ANOVA for classes; the F of a straight line for regression."""
    columns = shift(values)
    if isinstance(target, ClassTarget):
        share, n_parameters = _share_between_classes(columns, target)
    else:
        share, n_parameters = correlate(columns, shift(target.numbers[None]))[0][:, 0] ** 2, 2
    return f_of_share(share, columns.counts, n_parameters)


def f_of_share(share: Array, counts: Array | int, n_parameters: Array | int) -> Array:
    xp, freedom = array_module(share), counts - n_parameters
    return _explained_odds(share * (freedom > 0)) * freedom / xp.maximum(xp.asarray(n_parameters) - 1, 1)


def chi_squared(values: Array, target: ClassTarget) -> Array:
    """Reads the values as counts, and compares each class's total with its share of the rows."""
    xp = array_module(values)
    observed = ~xp.isnan(values)
    totals = target.class_sums(xp.where(observed, values, 0.0))
    sizes = target.class_sums(observed.astype("float64"))
    expected = totals.sum(axis=1, keepdims=True) * ratio(sizes, sizes.sum(axis=1, keepdims=True))
    return ratio((totals - expected) ** 2, expected).sum(axis=1)


def contingency_chi_squared(codes: Array, target: ClassTarget) -> Array:
    """The statistic of one column's table of levels by classes, from its occupied cells alone."""
    xp = array_module(codes)
    levels, classes, counts = target.count_cells(codes)
    margins = count_codes(codes)[levels] * target.class_sizes[classes]
    return xp.maximum(len(codes) * ((counts * counts / margins).sum() - 1), 0.0)
