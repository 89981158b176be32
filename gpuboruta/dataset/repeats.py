"""Copies of a row. A copy of an in-bag row is not out of bag, so copies make noise look relevant."""

import numpy as np

from gpuboruta.core.progress import pulse
from gpuboruta.table import Array, array_module, count_codes

# A row is repeated by chance if independent columns would give this many more of it. In a coarse table,
# 0.005 misses copies, while 0.05 and 0.5 alike merge some chance repeats too (benchmark: safeguards).
_CHANCE = 0.05
# Of repeated rows, the share whose twins may have another target. 0.01 misses copies with a few wrong
# labels, and 0.25 merges chance repeats (benchmark: safeguards).
_MOST_CONFLICTS = 0.05
# A table of fewer patterns is a table of counts. 10 merges the rows of four flags, and 40 misses the copies
# of a 30-row table (benchmark: safeguards).
_FEWEST_DISTINCT = 20
_BLOCK_CELLS = 2**21


def find_copies(bins: Array, target: Array, only_beyond_chance: bool) -> Array | None:
    """For each row, the row it is merged into (itself if none); None where nothing is merged."""
    xp = array_module(bins)
    n_rows = bins.shape[1]
    patterns = _patterns(bins)
    if patterns is None:
        return None
    target_codes = xp.unique(target, return_inverse=True)[1]
    _, first, copy_of, copies = xp.unique(
        patterns * n_rows + target_codes, return_index=True, return_inverse=True, return_counts=True
    )
    merged = copies[copy_of] > 1
    if only_beyond_chance and merged.any():
        twins = count_codes(patterns)[patterns]
        unlikely = (twins > 1) & (_log_likelihood(bins) + np.log(n_rows) < np.log(_CHANCE))
        # Dependent columns repeat more often than independent ones, but then the target varies among twins.
        conflicts = int((unlikely & (copies[copy_of] < twins)).sum())
        if len(first) < _FEWEST_DISTINCT or conflicts > _MOST_CONFLICTS * int(unlikely.sum()):
            return None
        merged &= unlikely
    return xp.where(merged, first[copy_of], xp.arange(n_rows)) if merged.any() else None


def _patterns(bins: Array) -> Array | None:
    """A code per row, equal for rows whose bins are equal. None as soon as all rows are known to differ."""
    xp = array_module(bins)
    n_columns, n_rows = bins.shape
    factors = xp.asarray(np.random.default_rng(0).integers(2**63, size=n_columns, dtype=np.uint64))
    hashes = xp.zeros(n_rows, np.uint64)
    step = max(8, _BLOCK_CELLS // n_rows)
    for block, start in enumerate(range(0, n_columns, step)):
        hashes += (bins[start : start + step] * factors[start : start + step, None]).sum(axis=0)
        pulse()
        if block == 0 and xp.diff(xp.sort(hashes)).all():  # `unique` hashes them, which is far slower
            return None
    distinct, patterns = xp.unique(hashes, return_inverse=True)
    return patterns if len(distinct) < n_rows else None


def _log_likelihood(bins: Array) -> Array:
    """Of each row, were the columns independent. Summed as integers, so that every device agrees."""
    xp = array_module(bins)
    n_columns, n_rows = bins.shape
    total = xp.zeros(n_rows, np.int64)
    step = max(1, _BLOCK_CELLS // n_rows)
    for start in range(0, n_columns, step):
        block = bins[start : start + step]
        cells = block + 256 * xp.arange(len(block))[:, None]
        shares = xp.maximum(count_codes(cells.ravel()), 1) / n_rows
        total += xp.rint(xp.log(shares) * 1024).astype(np.int64)[cells].sum(axis=0)
    return total / 1024
