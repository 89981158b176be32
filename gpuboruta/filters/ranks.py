"""Scores made from each column's order. They take [columns][rows] with nothing missing."""

import numpy as np

from gpuboruta.filters.moments import beyond_rounding, correlate, shift, weighted
from gpuboruta.table import Array, ClassTarget, Target, array_module


def sort_rows(values: Array) -> tuple[Array, Array]:
    """Each column's values in rising order, and the rows that they came from."""
    xp = array_module(values)
    order = xp.argsort(values, axis=1)
    return xp.take_along_axis(values, order, axis=1), order


def count_below(ordered: Array, limits: Array) -> Array:
    """For each column, how many of its ordered values lie strictly below each of its limits."""
    xp = array_module(ordered)
    if xp is np:
        return np.stack([np.searchsorted(*column) for column in zip(ordered, limits, strict=True)])
    return bisect_together(ordered, limits)


def bisect_together(ordered: Array, limits: Array) -> Array:
    """`count_below` for all columns at once, since a GPU would spend a launch on each."""
    xp = array_module(ordered)
    n_rows = ordered.shape[1]
    counts = xp.zeros(limits.shape, dtype="int64")
    for bit in reversed(range(n_rows.bit_length())):
        further = xp.minimum(counts + (1 << bit), n_rows)
        counts = xp.where(xp.take_along_axis(ordered, further - 1, axis=1) < limits, further, counts)
    return counts


def mid_ranks(values: Array, weights: Array | None = None) -> Array:
    """The weight of the rows below each value, plus half that of the rows equal to it."""
    xp = array_module(values)
    ordered, order = sort_rows(values)
    below, up_to = count_below(ordered, ordered), count_below(ordered, xp.nextafter(ordered, xp.inf))
    up_to = xp.where(ordered == xp.inf, values.shape[1], up_to)
    if weights is not None:
        running = xp.pad(xp.cumsum(weights[order], axis=1), ((0, 0), (1, 0)))
        below, up_to = (xp.take_along_axis(running, counts, axis=1) for counts in (below, up_to))
    ranks = xp.empty(values.shape)
    ranks[xp.arange(len(values))[:, None], order] = (below + up_to) / 2
    return ranks


def spearman(values: Array, target: Target, weights: Array | None) -> Array:
    columns, y = shift(mid_ranks(values, weights), weights), mid_ranks(target.numbers[None], weights)[0]
    return beyond_rounding(abs(correlate(columns, y, weights)))


def kolmogorov_smirnov(values: Array, target: ClassTarget, weights: Array | None) -> Array:
    """The mean over classes of the largest gap between the distributions of the class and of the rest."""
    xp = array_module(values)
    ordered, order = sort_rows(values)
    classes, is_step = target.values[order[:, :-1]], ordered[:, 1:] != ordered[:, :-1]
    steps = None if weights is None else weights[order[:, :-1]]
    so_far = xp.arange(1, values.shape[1]) if steps is None else xp.cumsum(steps, axis=1)
    sizes = xp.bincount(target.values, weights).tolist()
    total, gaps = sum(sizes), []
    for label, size in enumerate(sizes):
        if 0 < size < total:
            excess = xp.cumsum(weighted(classes == label, steps), axis=1) * total - so_far * size
            gaps.append((abs(excess) * is_step).max(axis=1) / (size * (total - size)))
    return beyond_rounding(sum(gaps) / len(gaps))
