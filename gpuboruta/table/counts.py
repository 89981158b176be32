"""Whether a few whole numbers are counts, or codes for classes.

Read as classes, counts lose their order, and the rarest count weighs as much as the commonest.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from gpuboruta.table.arrays import Array, array_module, move, to_host
from gpuboruta.table.partitioned import Outline
from gpuboruta.table.placeholders import find_placeholders
from gpuboruta.table.tables import Table

# Counts have a value that is this many times rarer than their commonest (benchmark: safeguards).
THIN_TAIL = 5
# The chance that some column seems to deny the order of true counts, at most (benchmark: safeguards).
DISORDER_LEVEL = 1e-3
_FEWEST_VALUES = 4
_SAMPLE_ROWS, _BLOCK_CELLS = 5_000, 2**20


def are_counts(numbers: Array, table: Table) -> bool:
    """Whether they have the shape of counts or ratings, and no column speaks against their order."""
    xp = array_module(numbers)
    found = find_placeholders(numbers)
    rows = xp.arange(len(numbers)) if found is None else xp.flatnonzero(~found.rows)
    values, codes, sizes = xp.unique(numbers[rows], return_inverse=True, return_counts=True)
    if len(values) < _FEWEST_VALUES or np.median(np.diff(to_host(values))) > 1:
        return False
    if not _has_one_peak_and_a_tail(to_host(sizes)):
        return False
    return isinstance(table, Outline) or not _denies_order(table, rows, codes)


def _has_one_peak_and_a_tail(sizes: np.ndarray) -> bool:
    """The ends are not judged: extra zeros, and a top value that means "or more", are common."""
    roots = np.sqrt(sizes[1:-1])  # whose standard error is a half
    valleys = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1]) - roots
    return bool(valleys.max() < 2 + 0.1 * roots.max() and sizes.max() >= THIN_TAIL * sizes.min())


def _denies_order(table: Table, rows: Array, codes: Array) -> bool:
    """Whether some column's mean plainly rises and falls from one value of the target to the next."""
    xp = table.xp
    sample = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)
    rows, codes = move(rows, xp)[xp.asarray(sample)], move(codes, xp)[xp.asarray(sample)]
    members = (codes[:, None] == xp.unique(codes)).astype(np.float64)
    sizes = to_host(members.sum(axis=0))
    for block in table.blocks(_BLOCK_CELLS):
        keys = table.sort_keys(block)[:, rows]
        ordered = xp.sort(keys, axis=1)
        # Eighths, which no outlier sways, and whose sums are exact on any device.
        eighths = xp.zeros(keys.shape)
        for step in range(1, 8):
            eighths += keys > ordered[:, step * len(rows) // 8, None]
        sums, squares = to_host(eighths @ members), to_host((eighths**2).sum(axis=1))
        variances = squares / len(rows) - (sums.sum(axis=1) / len(rows)) ** 2
        for means, variance in zip(sums[variances > 0] / sizes, variances[variances > 0], strict=True):
            fits = (isotonic_regression(means, weights=sizes, increasing=way).x for way in (True, False))
            misfit = min(sizes @ (means - fit) ** 2 for fit in fits) / variance
            if chdtrc(len(sizes) - 2, misfit) < DISORDER_LEVEL / table.n_columns:
                return True
    return False
