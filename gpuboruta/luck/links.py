"""Tests of each column alone: for a trend, and for any difference among its steps or levels.

Rows are added up where the data is, as whole numbers, so every device gives the same sums. The
arithmetic on those sums is done on the host.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from gpuboruta.core.device import free_memory
from gpuboruta.dataset.binning import MISSING
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import IN_TIME, INDEPENDENT
from gpuboruta.forest.shadows import shadow_rows
from gpuboruta.luck.sums import Tally
from gpuboruta.table import Array, ResidualTarget, SurvivalTarget, array_module, count_codes, to_host
from gpuboruta.table.survival import martingale_residuals

FINE_STEPS, STEPS = 24, 6  # for the trend, and for the one-way test (benchmark: quality)
N_SHADOWS = 48  # of each column, where rows are dependent (benchmark: calibration)
CENSORING_LEVEL = 0.001  # a p-value under which a column drives the censoring (benchmark: studies)
_BLOCK_CELLS = 2**18
_DEVICE_BLOCK_CELLS = 2**24


class Links(NamedTuple):
    trend: np.ndarray  # a p-value per column
    steps: np.ndarray
    kinds: np.ndarray  # equal for columns whose shadows are about equally lucky in a forest
    fools_forests: np.ndarray  # true where a column's importance is no evidence


def measure_links(dataset: Dataset) -> Links:
    tally, n_columns = Tally(dataset.target, dataset.weights), len(dataset.bins)
    p_values, traits = np.ones((2, n_columns)), np.zeros((3, n_columns))
    shuffle: Callable[[int], Array] = partial(shadow_rows, dataset.dependence)
    if dataset.dependence.kind != INDEPENDENT and 16 * N_SHADOWS * dataset.n_rows < free_memory(dataset.xp):
        shuffle = cache(shuffle)  # in at most a quarter of that memory
    for nominal in (False, True):
        columns = np.flatnonzero(dataset.varying & (dataset.nominal == nominal))
        cells = max(dataset.n_rows, (MISSING if nominal else FINE_STEPS) * tally.width, MISSING)
        size = max(1, (_BLOCK_CELLS if dataset.xp is np else _DEVICE_BLOCK_CELLS) // cells)
        for block in (columns[start : start + size] for start in range(0, len(columns), size)):
            steps, traits[:2, block] = _steps_and_richness(dataset.bins[dataset.xp.asarray(block)], nominal)
            chi_squared, freedom = _statistics(tally, steps, nominal)
            if dataset.dependence.kind == INDEPENDENT:
                p_values[:, block] = chdtrc(freedom, chi_squared)
                continue
            null = _of_shadows(shuffle, tally, steps, nominal, max(1, size // len(block)))
            p_values[:, block] = _against_own_shadows(chi_squared, freedom, null, dataset.dependence.kind)
            traits[2, block] = np.log2(np.maximum(1, null[:, 0].mean(axis=0) / freedom[0])) / 2
    for column, p_value in dataset.recoded.items():  # whose bins have seen the target
        p_values[:, column] = p_value
    kinds = np.unique(np.rint(traits), axis=1, return_inverse=True)[1].ravel()
    return Links(p_values[0], p_values[1], kinds, _drives_censoring(dataset))


def _drives_censoring(dataset: Dataset) -> np.ndarray:
    """A real effect is larger in rows followed for longer, and a forest credits what decides that."""
    target = dataset.target
    if isinstance(target, SurvivalTarget):
        leaving = martingale_residuals(to_host(target.times), ~to_host(target.events))
        if leaving.any():
            links = measure_links(
                replace(dataset, target=ResidualTarget(leaving).to(dataset.xp), recodings={})
            )
            return np.minimum(links.trend, links.steps) < CENSORING_LEVEL
    return np.zeros(len(dataset.bins), bool)


def join_links(shares: Sequence[Links]) -> Links:
    """Of separate sets of rows, by Fisher's method."""
    if len(shares) == 1:
        return shares[0]
    logs = np.log(np.maximum([share[:2] for share in shares], np.finfo(float).tiny))
    trend, steps = chdtrc(2 * len(shares), -2 * logs.sum(axis=0))
    return Links(trend, steps, shares[0].kinds, np.any([share.fools_forests for share in shares], axis=0))


def _steps_and_richness(bins: Array, nominal: bool) -> tuple[Array, np.ndarray]:
    """Each cell's level, or its step by rank with gaps in a last step; and how varied each column is."""
    xp, (n_columns, n_rows) = array_module(bins), bins.shape
    cells = bins + (MISSING + 1) * xp.arange(n_columns)[:, None]
    counts = count_codes(cells.ravel(), n_columns * (MISSING + 1)).reshape(n_columns, -1)
    n_values, n_pairs = to_host((counts > 0).sum(axis=1)), to_host((counts * counts).sum(axis=1))
    richness = np.array([1.5 * np.log2(n_values), np.log2(np.log2(n_rows**2 / n_pairs))])
    if nominal:
        return bins, richness
    twice_rank = 2 * counts.cumsum(axis=1) - counts
    step_of_bin = twice_rank * FINE_STEPS // (2 * (n_rows - counts[:, MISSING:]) + 1)
    step_of_bin[:, MISSING] = FINE_STEPS
    return step_of_bin.astype(np.uint8).ravel()[cells], richness


def _statistics(tally: Tally, steps: Array, nominal: bool) -> np.ndarray:
    """[chi-squared, degrees of freedom][trend, steps][columns]."""
    if nominal:  # whose order means nothing, so both witnesses are the one-way test
        return np.repeat(tally.by_step(steps, MISSING + 1).one_way()[:, None], 2, axis=1)
    sums = tally.by_step(steps, FINE_STEPS + 1)
    return np.stack([sums.trend(FINE_STEPS), sums.merged(FINE_STEPS // STEPS).one_way()], axis=1)


def _of_shadows(
    shuffle: Callable[[int], Array], tally: Tally, steps: Array, nominal: bool, at_once: int
) -> np.ndarray:
    """[shadows][trend, steps][columns]. The columns' n-th shadows share one shuffle, whatever the block."""
    null = []
    for first in range(0, N_SHADOWS, at_once):
        keys = range(first, min(first + at_once, N_SHADOWS))
        orders = array_module(steps).stack(list(map(shuffle, keys)))
        shadows = steps.take(orders, axis=1).reshape(-1, steps.shape[1])
        null.append(_statistics(tally, shadows, nominal)[0].reshape(2, len(steps), -1).transpose(2, 0, 1))
    return np.ascontiguousarray(np.concatenate(null))


def _against_own_shadows(
    chi_squared: np.ndarray, freedom: np.ndarray, null: np.ndarray, kind: int
) -> np.ndarray:
    """Dependent rows widen the null. A scaled chi-squared with the shadows' mean and variance follows it."""
    mean = np.maximum(null.mean(axis=0), 1e-9)
    shape = np.minimum(freedom, 2 * mean**2 / np.maximum(null.var(axis=0, ddof=1), 1e-18))
    if kind == IN_TIME:  # a smooth series resembles another twice as much as its shifts do
        mean = mean * np.clip(mean / freedom, 1, 2)
    counted = (null >= chi_squared).sum(axis=0) / N_SHADOWS
    return np.maximum(fdtrc(shape, N_SHADOWS * shape, chi_squared / mean), counted)
