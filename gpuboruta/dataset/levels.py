"""Nominal columns with many levels. A tree cuts levels in an arbitrary order, which hides their effects.

Where the levels plainly matter, each row gets its level's effect in the other folds instead. Sums are of
whole numbers, so neither the device nor the names of the levels change the result.
"""

import math
from typing import NamedTuple

import numpy as np

from gpuboruta.dataset.binning import bin_columns
from gpuboruta.dataset.dependence import INDEPENDENT, Dependence
from gpuboruta.table import Array, ClassTarget, ResidualTarget, Target, array_module, count_codes, to_host
from gpuboruta.table.extremes import ranked

# Fewer levels are left alone. 32 loses columns; 8 finds more in a small table, but would also recode the
# months and the like, which a tree can keep apart exactly (benchmark: safeguards).
MANY_LEVELS = 16
# The most chance that a table has an idle column recoded. Its neighbours are as good (benchmark: safeguards).
RECODING_LEVEL = 0.01
# With dependent rows, the groups or stretches of time must agree by this t-value. Without it an idle cycle
# is sometimes recoded; 1.5 and 2.5 are as good (benchmark: safeguards).
AGREEMENT = 2.0
# A row's code comes from all folds but its own. 2 and 10 folds are as good (benchmark: safeguards).
FOLDS = 5
# Rows of no effect that are added to each level. The test tries each count, since none suits both small
# levels and large ones (benchmark: safeguards).
PRIOR_ROWS = (1, 5, 30, 300)
_MOST_CLASSES = 16  # the commonest are scored, which bounds the time
_ONE = 2**12  # in whole numbers


class Recoding(NamedTuple):
    p_value: float
    plain_bins: Array  # per row, as they were before


class LevelEffects:
    """Tests and recodes nominal columns against one target."""

    def __init__(self, target: Target, dependence: Dependence) -> None:
        self._xp = xp = array_module(target.values)
        self._is_dependent = dependence.kind != INDEPENDENT
        # Rows in a random order, unit by unit: the caller's order may follow the target.
        n_rows, random = len(target.values), np.random.default_rng(0)
        units = xp.asarray(random.permutation(int(dependence.units.max()) + 1))[dependence.units]
        shuffled = xp.asarray(random.permutation(n_rows))
        self._order = shuffled[xp.argsort(units[shuffled], kind="stable")]
        self._units = units[self._order]
        self._leads = _starts_of_runs(self._units)
        self._scores = _scores(target)[:, self._order]

    def p_value(self, codes: Array) -> float:
        """A one-way test that holds for rare classes and rare levels, where chi-square tails do not.

        Each row bets that it is like the earlier rows of its level. Without an effect the bets are fair,
        and the chance of winning e times the stake is at most 1 / e (Markov's inequality).
        """
        xp, codes = self._xp, codes[self._order]
        rows = xp.argsort(codes, kind="stable")
        rows = rows[_starts_of_runs(codes[rows]) | _starts_of_runs(self._units[rows])]  # one bet a unit
        first = xp.searchsorted(codes[rows], codes[rows])
        earlier = xp.arange(len(rows)) - first
        gains, lowest, offset = xp.zeros(len(rows)), xp.zeros(len(rows)), xp.zeros(len(rows))
        for score in self._scores:
            expected = self._expected(score)[rows]
            residuals = score[rows] - expected
            before = residuals.cumsum() - residuals
            bets = (before - before[first]) / max(1, int((residuals * residuals).sum()) / len(rows))
            gains += bets * residuals
            lowest, offset = xp.minimum(lowest, bets * _ONE), offset + bets * expected
        best, most_lost = 0.0, offset - lowest
        for prior in PRIOR_ROWS:
            returns = gains / xp.maximum(earlier + prior, most_lost / 0.9)  # no bet may lose the whole stake
            won = int(xp.rint(xp.log1p(returns) * _ONE).astype(np.int64).sum()) / _ONE
            if won > best and self._units_agree(returns, rows):
                best = won
        return min(1.0, len(PRIOR_ROWS) * math.exp(-best))

    def _expected(self, score: Array) -> Array:
        """One row of each unit shows how units differ, and the others how rows differ within it."""
        xp = self._xp
        within = xp.bincount(self._units, score.astype(np.float64)) / count_codes(self._units).clip(1, None)
        overall = int(score[self._leads].sum()) / int(self._leads.sum())
        return xp.rint(xp.where(self._leads, overall, within[self._units])).astype(np.int64)

    def _units_agree(self, returns: Array, rows: Array) -> bool:
        """The rows of a unit win and lose together, so a few lucky units could pass for many lucky rows."""
        if not self._is_dependent:
            return True
        by_unit = self._xp.bincount(self._units[rows], self._xp.rint(returns * _ONE))
        return float(by_unit.sum()) > AGREEMENT * math.sqrt(float((by_unit**2).sum()))

    def bins(self, codes: Array) -> Array:
        """Ordered by the level's effect; with several classes, by the class it favours and how strongly."""
        xp, levels, folds = self._xp, codes[self._order] + 1, self._units % FOLDS
        cells, n_cells = levels * FOLDS + folds, (int(levels.max()) + 1) * FOLDS

        def in_other_folds(weights: Array) -> Array:
            sums = xp.bincount(cells, weights, n_cells).reshape(-1, FOLDS)
            return (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]

        sizes = in_other_folds(xp.ones(len(cells))) + PRIOR_ROWS[1]
        strongest, keys = xp.full(len(cells), -np.inf), xp.zeros(len(cells))
        for number, score in enumerate(self._scores):
            # Left in, a fold's high mean would lower its own codes, and so give its target away.
            means = xp.bincount(folds, score.astype(np.float64)) / count_codes(folds).clip(1, None)
            effects = in_other_folds(score - xp.rint(means)[folds]) / sizes / _ONE
            keys = xp.where(effects > strongest, 2 * number + effects, keys)
            strongest = xp.maximum(strongest, effects)
        by_row = xp.empty(len(cells))
        by_row[self._order] = xp.where(levels == 0, np.nan, keys)
        return bin_columns(by_row[None])[0]


def _scores(target: Target) -> Array:
    """[scores][rows] of whole numbers, which sum to at most _ONE in a row: a rank, or class indicators."""
    xp = array_module(target.values)
    if isinstance(target, ResidualTarget):
        above_least = target.values - target.values.min()
        return xp.rint(above_least / above_least.max() * _ONE).astype(np.int16)[None]
    if not isinstance(target, ClassTarget):
        return xp.rint(ranked(target).values * (_ONE / len(target.values))).astype(np.int16)[None]
    commonest = np.argsort(-to_host(target.class_sizes), kind="stable")
    scored = commonest[1:] if target.n_classes == 2 else commonest[:_MOST_CLASSES]
    return (target.values == xp.asarray(scored)[:, None]).astype(np.int16) * np.int16(_ONE)


def _starts_of_runs(values: Array) -> Array:
    xp = array_module(values)
    return xp.concatenate([xp.ones(1, bool), values[1:] != values[:-1]])
