"""Scores made from each column's order. They take [columns][rows] with nothing missing."""

import numpy as np

from gpuboruta.filters.moments import pearson
from gpuboruta.table import Array, ClassTarget, NumberTarget, Target, array_module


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


def _ranks(values: Array) -> Array:
    """Twice the rank, less a constant; equal values share their mean rank."""
    xp = array_module(values)
    ordered, order = sort_rows(values)
    ranks = xp.empty(values.shape)
    up_to = count_below(ordered, xp.nextafter(ordered, xp.inf))
    ranks[xp.arange(len(values))[:, None], order] = count_below(ordered, ordered) + up_to
    return ranks


def spearman(values: Array, target: Target) -> Array:
    return pearson(_ranks(values), NumberTarget(_ranks(target.numbers[None])[0]))


def kolmogorov_smirnov(values: Array, target: ClassTarget) -> Array:
    """The mean over classes of the largest gap between the distributions of the class and of the rest."""
    xp = array_module(values)
    ordered, order = sort_rows(values)
    classes = target.values[order[:, :-1]]
    is_step = ordered[:, 1:] != ordered[:, :-1]
    n_rows = values.shape[1]
    rows_so_far = xp.arange(1, n_rows)
    gaps = []
    for label, size in enumerate(target.class_sizes.tolist()):
        if size:
            excess = xp.cumsum(classes == label, axis=1) * n_rows - rows_so_far * int(size)
            gaps.append((abs(excess) * is_step).max(axis=1) / (size * (n_rows - size)))
    return sum(gaps) / len(gaps)
