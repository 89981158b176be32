"""Distance correlation (Székely, Rizzo and Bakirov, 2007) by sorting, with no rows-by-rows table."""

from gpuboruta.filters.moments import beyond_rounding, ratio, shift
from gpuboruta.filters.ranks import sort_rows
from gpuboruta.table import Array, ClassTarget, Target, array_module


def distance_correlation(values: Array, target: Target, weights: Array | None) -> Array:
    """Takes [columns][rows] with nothing missing. Two classes are at distance 1, a class from itself at 0."""
    xp = array_module(values)
    weights = xp.ones(values.shape[1]) if weights is None else weights
    columns, total = shift(values, weights), float(weights.sum())
    x = columns.values
    x_totals = _distance_totals(x, weights)
    if isinstance(target, ClassTarget):
        y_totals = (total - xp.bincount(target.values, weights)[target.values])[None]
        y_squares = y_totals @ weights
        members = [target.values == label for label in xp.unique(target.values).tolist()]
        within = sum(_distance_totals(x[:, rows], weights[rows]) @ weights[rows] for rows in members)
        products = x_totals @ weights - within
    else:
        y = shift(target.numbers[None], weights)
        y_totals, y_squares = _distance_totals(y.values, weights), 2 * total * y.spreads
        by_target = xp.argsort(y.values[0])
        products = _sum_of_distance_products(x[:, by_target], y.values[0, by_target], weights[by_target])

    def centred(products: Array, left_totals: Array, right_totals: Array) -> Array:
        """The sum of products of two distance tables once both are centred by row and by column."""
        by_row = (left_totals * right_totals) @ weights / total
        overall = (left_totals @ weights) * (right_totals @ weights) / total**2
        return xp.maximum(products - 2 * by_row + overall, 0)

    x_variance = centred(2 * total * columns.spreads, x_totals, x_totals)
    y_variance = centred(y_squares, y_totals, y_totals)
    squared = ratio(centred(products, x_totals, y_totals), xp.sqrt(x_variance) * xp.sqrt(y_variance))
    return xp.sqrt(xp.minimum(beyond_rounding(squared), 1))


def _distances_to(members: Array, ordered: Array) -> Array:
    """Each ordered value's summed distance to the members, each with a weight, along the last axis."""
    xp = array_module(ordered)
    counts, sums = xp.cumsum(members, axis=-1), xp.cumsum(members * ordered, axis=-1)
    return ordered * (2 * counts - counts[..., -1:]) - (2 * sums - sums[..., -1:])


def _distance_totals(values: Array, weights: Array) -> Array:
    xp = array_module(values)
    ordered, order = sort_rows(values)
    totals = xp.empty(values.shape)
    totals[xp.arange(len(values))[:, None], order] = _distances_to(weights[order], ordered)
    return totals


def _sum_of_distance_products(x: Array, y: Array, weights: Array) -> Array:
    """The sum over ordered pairs of |x_i - x_j| |y_i - y_j|, for y in rising order.

    A merge sort of x meets each pair once, when its rows lie in the two halves of one run. There the
    right half has the larger y, so |y_i - y_j| splits into a term for each row.
    """
    xp = array_module(x)
    n_columns, n_rows = x.shape
    padding = (1 << (n_rows - 1).bit_length()) - n_rows
    x, y, weights = xp.pad(x, ((0, 0), (0, padding))), xp.pad(y, (0, padding)), xp.pad(weights, (0, padding))
    rows = xp.tile(xp.arange(len(y)), (n_columns, 1))
    total = xp.zeros(n_columns)
    half = 1
    while half < n_rows:
        x, order = sort_rows(x.reshape(-1, 2 * half))
        rows = xp.take_along_axis(rows.reshape(-1, 2 * half), order, axis=1)
        left = (masses := weights[rows]) * (order < half)
        right = masses - left
        signed = right * _distances_to(left, x) - left * _distances_to(right, x)
        total += (y[rows] * signed).reshape(n_columns, -1).sum(axis=1)
        half *= 2
    return 2 * total
