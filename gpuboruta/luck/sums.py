"""A target added up within the steps of columns, and the chi-squared statistics of those sums."""

from typing import NamedTuple

import numpy as np

from gpuboruta.filters.moments import ratio
from gpuboruta.table import Array, ClassTarget, Target, array_module, count_codes, to_host
from gpuboruta.table.extremes import is_plain_numbers, ranked

_WEIGHT_BITS = 10


class StepSums(NamedTuple):
    """Each is [columns][steps][contrasts] on the host. A contrast is the centred target or class flag."""

    weights: np.ndarray  # the sum of w
    squared_weights: np.ndarray  # of w squared
    scores: np.ndarray  # of w times the contrast
    squared_scores: np.ndarray  # of the square of that
    freedom: np.ndarray  # [contrasts]: each one's part in the degrees of freedom

    def merged(self, together: int) -> "StepSums":
        starts = np.arange(0, self.weights.shape[1], together)
        weights, squares, scores, squared_scores = (
            np.add.reduceat(sums, starts, axis=1) for sums in self[:4]
        )
        return StepSums(weights, squares, scores, squared_scores, self.freedom)

    def trend(self, n_steps: int) -> np.ndarray:
        """Chi-squared and its degrees of freedom, over the first steps: the last holds the gaps."""
        weights, places = self.weights[:, :n_steps], np.arange(n_steps)[:, None]
        centred = places - ratio((places * weights).sum(axis=1), weights.sum(axis=1))[:, None]
        total = (centred * self.scores[:, :n_steps]).sum(axis=1)
        variances = ((centred**2 * terms[:, :n_steps]).sum(axis=1) for terms in self._variance_terms())
        chi_squared = (ratio(total**2, np.maximum(*variances)) * self.freedom).sum(axis=1)
        return np.array([chi_squared, np.full(len(total), self.freedom.sum())])

    def one_way(self) -> np.ndarray:
        """Chi-squared and its degrees of freedom, from each step against all the others."""
        share = self.weights / self.weights.sum(axis=1, keepdims=True)
        excess = self.scores - share * self.scores.sum(axis=1, keepdims=True)
        variances = (
            (1 - 2 * share) * terms + share**2 * terms.sum(axis=1, keepdims=True)
            for terms in self._variance_terms()
        )
        chi_squared = (ratio(excess**2, np.maximum(*variances)) * (1 - share) * self.freedom).sum(axis=(1, 2))
        return np.array([chi_squared, np.maximum(1, (share > 0).sum(axis=(1, 2)) - 1) * self.freedom.sum()])

    def _variance_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """As independence predicts them, and as they are seen. A test takes the larger variance.

        The first alone would let one row of a rare class in a rare level look like a discovery.
        """
        per_weight = self.squared_scores.sum(axis=1) / self.squared_weights.sum(axis=1)
        return self.squared_weights * per_weight[:, None], self.squared_scores


class Tally:
    """The target and the weights as whole numbers, small enough that float64 adds their squares exactly."""

    def __init__(self, target: Target, weights: Array | None) -> None:
        xp, n_rows = array_module(target.values), len(target.values)
        bits = (53 - n_rows.bit_length()) // 2
        if weights is not None:
            weight_bits = min(_WEIGHT_BITS, bits // 2)
            weights, bits = xp.ceil(weights / weights.max() * 2**weight_bits), bits - weight_bits
        self._weights, self._target = weights, target
        self.width = target.n_classes if isinstance(target, ClassTarget) and target.n_classes > 2 else 1
        if self.width == 1:
            values = (ranked(target) if is_plain_numbers(target) else target).numbers
            halves = values / 2 - values.min() / 2
            levels = xp.rint(halves / halves.max() * 2**bits)
            weights = xp.ones(n_rows) if weights is None else weights
            self._scores = weights * (levels - round(float((weights * levels).sum()) / float(weights.sum())))

    def by_step(self, steps: Array, n_steps: int) -> StepSums:
        """From [columns][rows] of steps."""
        xp, n_columns = array_module(steps), len(steps)
        cells = steps + n_steps * xp.arange(n_columns)[:, None]
        cells = (cells if self.width == 1 else cells * self.width + self._target.values).ravel()

        def add_up(terms: Array | None) -> np.ndarray:
            size = n_columns * n_steps * self.width
            sums = (
                count_codes(cells, size)
                if terms is None
                else xp.bincount(cells, xp.tile(terms, n_columns), size)
            )
            return to_host(sums).astype(np.float64).reshape(n_columns, n_steps, self.width)

        weights = add_up(self._weights)
        squares = weights if self._weights is None else add_up(self._weights**2)
        if self.width == 1:
            return StepSums(weights, squares, add_up(self._scores), add_up(self._scores**2), np.ones(1))
        shares = weights[0].sum(axis=0) / weights[0].sum()
        of_step, squares_of_step = weights.sum(axis=2, keepdims=True), squares.sum(axis=2, keepdims=True)
        squared_scores = (1 - 2 * shares) * squares + shares**2 * squares_of_step
        freedom = np.where(shares > 0, 1 - shares, 0)
        return StepSums(of_step, squares_of_step, weights - shares * of_step, squared_scores, freedom)
