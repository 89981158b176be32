"""Turns an unordered column into numbers, without showing any row its own target."""

from functools import cached_property

import numpy as np

from gpuboruta.filters.moments import correlate, ratio, shift
from gpuboruta.filters.outcome import Outcome
from gpuboruta.table import Array, array_module

FOLDS = 5
# Rows of no effect added to every level, so that a level seen once or twice says little.
PRIOR_ROWS = 5


class LevelEncoder:
    """Gives a row the effect that its level has on the target in the other folds.

    Fold means are taken out first. Left in, a fold's high mean would lower its own codes, which is how
    leave-one-out encoding leaks. An identifier has no level in another fold, and so becomes a constant.
    """

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._xp = array_module(outcome.values)

    @cached_property
    def _folds(self) -> Array:
        return self._xp.asarray(np.random.default_rng(0).permutation(len(self._outcome.values)) % FOLDS)

    def encode(self, codes: Array) -> Array:
        """Takes and returns float64 [rows], with NaN for missing values."""
        xp = self._xp
        rows = xp.flatnonzero(~xp.isnan(codes))
        if len(xp.unique(codes[rows])) <= 2:  # any two numbers stand for two levels exactly
            return codes
        levels, outcome, folds = codes[rows].astype("int64"), self._outcome.on_rows(rows), self._folds[rows]
        cells = levels * FOLDS + folds
        n_cells = (int(levels.max()) + 1) * FOLDS

        def in_other_folds(weights: Array) -> Array:
            sums = xp.bincount(cells, weights=weights, minlength=n_cells).reshape(-1, FOLDS)
            return (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]

        support = in_other_folds(xp.ones(len(rows))) + PRIOR_ROWS
        best_fit, best_effects = 0.0, xp.zeros(len(rows))
        # One number cannot stand for many classes, so the class that the column foretells best gives it.
        for label in range(outcome.n_classes if outcome.n_classes > 2 else 1):
            target = (outcome.values == label).astype("float64") if outcome.n_classes else outcome.numbers
            residuals = target - ratio(xp.bincount(folds, weights=target), xp.bincount(folds))[folds]
            effects = in_other_folds(residuals) / support
            fit = float(correlate(shift(effects[None]), shift(residuals[None]))[0][0, 0])
            # Effects that point the wrong way out of fold are noise, and stay at 0.
            if fit > best_fit:
                best_fit, best_effects = fit, effects
        encoded = codes.copy()
        encoded[rows] = best_effects
        return encoded
