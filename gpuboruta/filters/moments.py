"""Scores made of sums. Each takes float64 [columns][rows] and row weights, and skips missing values."""

from collections.abc import Sequence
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
    origins: Array  # what was subtracted


def shift(values: Array, weights: Array | None = None) -> Shifted:
    xp = array_module(values)
    total = float(values.shape[1] if weights is None else weights.sum())
    sums, counts = _add(values, weights), xp.full(len(values), total)
    if xp.isnan(sums).any():
        observed = values == values
        origins = values[xp.arange(len(values)), observed.argmax(axis=1)]
        shifted, present = _zero_filled(values - origins[:, None]), observed.astype("float64")
        counts = _add(present, weights)
    else:
        squares = sum_squares(values, weights)
        spreads = squares - sums * sums / counts
        if (spreads >= LEAST_SPREAD * squares).all():
            return Shifted(values, None, counts, sums, spreads, xp.zeros(len(values)))
        origins = values[:, 0]
        shifted, present = values - origins[:, None], None
    sums = _add(shifted, weights)
    spreads = _spread(sum_squares(shifted, weights), sums, counts)
    return Shifted(shifted, present, counts, sums, spreads, origins)


def _zero_filled(values: Array) -> Array:
    """These two skip NaN, and unlike `where` do not stumble over scattered gaps."""
    xp = array_module(values)
    filled = xp.fmax(values, 0)
    return xp.fmin(filled, values, out=filled)


def unmasked(values: Array) -> tuple[Array, Array | None]:
    """With 0 in the gaps; and where values are present, as in `Shifted`."""
    observed = values == values
    return (values, None) if observed.all() else (_zero_filled(values), observed.astype("float64"))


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


def pair_sums(left: Sequence[Array], right: Sequence[Array], weights: Array | None) -> Array:
    """Over the rows that each pair shares: [left][right][the sums of 1, x, x², y, y² and xy].

    Each side starts with its values near 0 and where they are present, as a `Shifted` does.
    """
    xp = array_module(left[0])
    (x, y), everywhere = (left[0], right[0]), xp.ones((1, left[0].shape[1]))
    has_x, has_y = (everywhere if side[1] is None else side[1] for side in (left, right))
    # Stacked, since one wide product is quicker than three narrow ones.
    stacked, first, second = weighted(xp.concatenate([y, has_y, y * y]), weights), len(y), len(y) + len(has_y)
    where_x, with_x = has_x @ stacked.T, x @ stacked[:second].T
    sums = xp.empty((6, len(x), len(y)))
    sums[0], sums[3], sums[4] = where_x[:, first:second], where_x[:, :first], where_x[:, second:]
    sums[1], sums[2], sums[5] = with_x[:, first:], (x * x) @ stacked[first:second].T, with_x[:, :first]
    return sums.transpose(1, 2, 0)


def correlation_of(sums: Array) -> Array:
    """Pearson's r from `pair_sums`, and 0 where it is undefined."""
    xp = array_module(sums)
    count, x, xx, y, yy, xy = (sums[..., at] for at in range(6))
    lengths = xp.sqrt(_spread(xx, x, count)) * xp.sqrt(_spread(yy, y, count))
    return xp.clip(ratio(xy - ratio(x * y, count), lengths), -1, 1)


def correlate(columns: Shifted, y: Array, weights: Array | None) -> Array:
    return correlation_of(pair_sums(columns, shift(y[None], weights), weights))[:, 0]


def explained_share(columns: Shifted, target: Target, weights: Array | None) -> tuple[Array, Array]:
    """Of each column's variance, by its classes' means or by a straight line; and that fit's parameters."""
    if not isinstance(target, ClassTarget):
        share = correlate(columns, target.numbers, weights) ** 2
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
