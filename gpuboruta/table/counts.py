"""Whether a few whole numbers are counts or ratings, or else codes for classes.

Read as classes, counts lose their order, and the rarest count weighs as much as the commonest.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from gpuboruta.table.arrays import Array, array_module, move, to_host
from gpuboruta.table.partitioned import Outline
from gpuboruta.table.placeholders import find_placeholders
from gpuboruta.table.tables import Table

# Counts have a value that is this many times rarer than their commonest (benchmark: safeguards).
THIN_TAIL = 5
# The most chance that noise has of speaking for an order, or against it. A lower level takes more faint
# classes for counts, and a higher one is about as good (benchmark: safeguards).
ORDER_LEVEL = 0.05
# Classes seldom line up by chance along a column once they are this many (benchmark: safeguards).
MANY_STEPS = 6
_FEWEST_VALUES = 4  # with fewer, a histogram has no shape
_SAMPLE_ROWS, _BLOCK_CELLS = 5_000, 2**20


def are_counts(numbers: Array, table: Table) -> bool:
    """Whether their histogram or some column speaks for their order, and no column speaks against it."""
    xp = array_module(numbers)
    found = find_placeholders(numbers)
    rows = xp.arange(len(numbers)) if found is None else xp.flatnonzero(~found.rows)
    values, codes, counts = xp.unique(numbers[rows], return_inverse=True, return_counts=True)
    if len(values) < _FEWEST_VALUES or np.median(np.diff(to_host(values))) > 1:
        return False
    is_ordered = _has_one_peak_and_a_tail(to_host(counts))
    if isinstance(table, Outline) or not (is_ordered or len(values) >= MANY_STEPS):
        return is_ordered
    level = ORDER_LEVEL / table.n_columns
    for means, sizes in _profiles(table, rows, codes):
        spread, steps = sizes @ means**2, np.arange(len(sizes)) - sizes @ np.arange(len(sizes)) / sizes.sum()
        trend = (sizes @ (means * steps)) ** 2 / (sizes @ steps**2)
        is_ordered |= bool(chdtrc(1, trend) < level and trend > spread / 2)
        if chdtrc(len(sizes) - 2, spread - trend) < level:  # no straight line, but perhaps a steady rise
            fits = (isotonic_regression(means, weights=sizes, increasing=way).x for way in (True, False))
            if chdtrc(len(sizes) - 2, min(sizes @ (means - fit) ** 2 for fit in fits)) < level:
                return False
    return is_ordered


def _has_one_peak_and_a_tail(sizes: np.ndarray) -> bool:
    """The ends are not judged: extra zeros, and a top value that means "or more", are common."""
    roots = np.sqrt(sizes[1:-1])  # whose standard error is a half
    valleys = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1]) - roots
    return bool(valleys.max() < 2 + 0.1 * roots.max() and sizes.max() >= THIN_TAIL * sizes.min())


def _profiles(table: Table, rows: Array, codes: Array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each ordered column, its standardised mean at each value of the target, and the rows there."""
    xp = table.xp
    sample = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)
    rows, codes = move(rows, xp)[xp.asarray(sample)], move(codes, xp)[xp.asarray(sample)]
    members = (codes[:, None] == xp.unique(codes)).astype(np.float64)
    sizes = to_host(members.sum(axis=0))
    for block in table.blocks(_BLOCK_CELLS) if len(sizes) > 2 else ():
        keys = table.sort_keys(block)[:, rows]
        ordered = xp.sort(keys, axis=1)
        # Eighths, which no outlier sways, and whose sums are exact on any device.
        eighths = xp.zeros(keys.shape)
        for step in range(1, 8):
            eighths += keys > ordered[:, step * len(rows) // 8, None]
        sums, squares = to_host(eighths @ members), to_host((eighths**2).sum(axis=1))
        overall = sums.sum(axis=1) / len(rows)
        variances = squares / len(rows) - overall**2
        for at in np.flatnonzero(variances > 0):
            if block.start + at not in table.unordered:  # whose order rests on the names of its levels
                yield (sums[at] / sizes - overall[at]) / np.sqrt(variances[at]), sizes
