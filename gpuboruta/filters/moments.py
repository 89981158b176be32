"""Scores made of sums. Each takes float64 [columns][rows] and row weights, and skips missing values."""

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
    counts: Array  # [columns]. These three are weighted
    sums: Array
    spreads: Array  # sums of squares about the mean


def shift(values: Array, weights: Array | None = None) -> Shifted:
    xp = array_module(values)
    total = float(values.shape[1] if weights is None else weights.sum())
    sums, counts = _add(values, weights), xp.full(len(values), total)
    if xp.isnan(sums).any():
        observed = ~xp.isnan(values)
        first_values = xp.take_along_axis(values, observed.argmax(axis=1)[:, None], axis=1)
        shifted, present = xp.where(observed, values - first_values, 0.0), observed.astype("float64")
        counts = _add(present, weights)
    else:
        squares = sum_squares(values, weights)
        spreads = squares - sums * sums / counts
        if (spreads >= LEAST_SPREAD * squares).all():
            return Shifted(values, None, counts, sums, spreads)
        shifted, present = values - values[:, :1], None
    sums = _add(shifted, weights)
    return Shifted(shifted, present, counts, sums, _spread(sum_squares(shifted, weights), sums, counts))


def weighted(values: Array, weights: Array | None) -> Array:
    return values if weights is None else values * weights


def _add(values: Array, weights: Array | None) -> Array:
    return values.sum(axis=1) if weights is None else values @ weights


def sum_squares(values: Array, weights: Array | None = None) -> Array:
    if array_module(values) is np and weights is None:
        return np.einsum("ij,ij->i", values, values)  # with no temporary
    return _add(values * values, weights)


def ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, or 0 where the denominator is not positive."""
    xp = array_module(denominator)
    return numerator / xp.where(denominator > 0, denominator, xp.inf)


def _spread(squares: Array, sums: Array, counts: Array) -> Array:
    spread = squares - ratio(sums * sums, counts)
    return spread * (spread > ROUNDING * squares)


def correlate(left: Shifted, right: Shifted, weights: Array | None = None) -> tuple[Array, Array]:
    """Pearson's r (0 where undefined) and the weight of the rows that each pair shares, as [left][right]."""
    xp = array_module(left.values)
    right_values = weighted(right.values, weights)
    left_sums, left_spreads = left.sums[:, None], left.spreads[:, None]
    right_sums, right_spreads = right.sums[None], right.spreads[None]
    shared = right.counts[None, :] if left.present is None else left.counts[:, None]
    if right.present is not None:
        right_present = weighted(right.present, weights)
        shared = shared if left.present is None else left.present @ right_present.T
        left_sums = left.values @ right_present.T
        left_spreads = _spread((left.values * left.values) @ right_present.T, left_sums, shared)
    if left.present is not None:
        right_sums = left.present @ right_values.T
        right_spreads = _spread(left.present @ (right_values * right.values).T, right_sums, shared)
    products = left.values @ right_values.T - ratio(left_sums * right_sums, shared)
    return xp.clip(ratio(products, xp.sqrt(left_spreads) * xp.sqrt(right_spreads)), -1, 1), shared


def explained_share(columns: Shifted, target: Target, weights: Array | None) -> tuple[Array, Array]:
    """Of each column's variance, by its classes' means or by a straight line; and that fit's parameters."""
    if not isinstance(target, ClassTarget):
        share = correlate(columns, shift(target.numbers[None], weights), weights)[0][:, 0] ** 2
        return share, array_module(share).full(len(share), 2)
    present = columns.present
    if present is None:
        present = array_module(columns.values).ones((1, len(target.values)))
    sizes = target.class_sums(weighted(present, weights))
    sums = target.class_sums(weighted(columns.values, weights))
    return share_of_excess(
        sums - sizes * ratio(columns.sums, columns.counts)[:, None], sizes, columns.spreads
    )


def share_of_excess(excess: Array, sizes: Array, spreads: Array) -> tuple[Array, Array]:
    """The same, from [columns][classes] sums about each column's mean."""
    n_classes = array_module(sizes).broadcast_to((sizes > 0).sum(axis=1), spreads.shape)
    return ratio(ratio(excess * excess, sizes).sum(axis=1), spreads) * (n_classes > 1), n_classes


def beyond_rounding(correlations: Array) -> Array:
    return correlations * (correlations > ROUNDING)


def explained_odds(share: np.ndarray) -> np.ndarray:
    """Explained over unexplained variance, which is infinite for a perfect fit."""
    return np.where(share < 1 - ROUNDING, ratio(share, 1 - share), np.inf)


def chi_squared(values: Array, target: ClassTarget) -> Array:
    """Reads the values as counts, and compares each class's total with its share of the rows."""
    xp = array_module(values)
    observed = ~xp.isnan(values)
    totals = target.class_sums(xp.where(observed, values, 0.0))
    sizes = target.class_sums(observed.astype("float64"))
    expected = totals.sum(axis=1, keepdims=True) * ratio(sizes, sizes.sum(axis=1, keepdims=True))
    return (beyond_rounding(ratio(abs(totals - expected), expected)) ** 2 * expected).sum(axis=1)


def contingency_chi_squared(codes: Array, target: ClassTarget) -> Array:
    """The statistic of one column's table of levels by classes, from its occupied cells alone."""
    levels, classes, counts = target.count_cells(codes)
    margins = count_codes(codes)[levels] * target.class_sizes[classes]
    return len(codes) * beyond_rounding((counts * counts / margins).sum() - 1)
