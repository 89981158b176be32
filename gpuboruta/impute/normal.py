"""A multivariate normal fitted to incomplete rows by EM, and draws from it, over NumPy or CuPy.

Columns are standardised and the last is all ones, so one matrix of second moments holds the mean and the
covariance. With Q its inverse, the missing cells M of a row x have covariance inv(Q[M, M]) and mean
x[M] - inv(Q[M, M]) (Q x)[M], whatever x[M] held before. So a pattern costs a matrix only as large as its
gaps, and everything else is one product over all rows. EM takes a row that is mostly gaps the other way
round, from the moments S and its observed cells O: the mean is S[:, O] inv(S[O, O]) x[O].
"""

from dataclasses import dataclass

import numpy as np

from gpuboruta.impute.inverses import inverse_roots_of, inverses_of
from gpuboruta.impute.patterns import Gaps, group_rows
from gpuboruta.impute.reading import transposed
from gpuboruta.table import Array, array_module, move, to_host

# Keeps the moments invertible when columns are exactly collinear, at a noise of 0.0003 standard deviations.
_SMALLEST_RIDGE_PER_ROW = 1e-7
# Conditional covariances are summed as integers, so that the order of a GPU's atomic adds cannot matter.
_FIXED_POINT = 2.0**32


@dataclass(frozen=True)
class Fit:
    precision: np.ndarray  # the inverse of the second moments
    n_iter: int
    converged: bool


class IncompleteRows:
    """A design matrix, split into its complete rows and its other rows in pattern order."""

    def __init__(self, design: Array):
        """`design` is [columns][rows] with NaN in the gaps, and is overwritten."""
        self.xp = xp = array_module(design)
        missing = xp.isnan(design)
        xp.copyto(design, 0.0, where=missing)
        self.width, self.n_rows = design.shape
        self.fewest_observed = self.n_rows - int(missing.sum(axis=1).max())
        self.complete_rows, self.incomplete_rows, self.gaps = group_rows(missing)
        by_row = transposed(design)
        self.complete = by_row.take(self.complete_rows, axis=0)
        self.incomplete = by_row.take(self.incomplete_rows, axis=0)


def automatic_ridge(data: IncompleteRows) -> float:
    """The weight, in rows, of a prior of unrelated columns. It fades as observed rows outnumber columns."""
    n_columns = data.width - 1
    scarcity = min(1.0, 2 * n_columns / data.fewest_observed) ** 2
    products = (data.complete.T @ data.complete + data.incomplete.T @ data.incomplete)[:-1, :-1]
    trace, squares = float(products.trace()), float((products**2).sum())
    # Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero, 2010) moves the share noise / spread of
    # the way to the identity: far where correlations look like chance, hardly at all where they are strong.
    noise = squares + trace**2
    spread = (data.n_rows + 1) * (squares - trace**2 / max(n_columns, 1))
    suggested = data.n_rows * noise / (spread - noise) if spread > noise else np.inf
    return scarcity * min(suggested, n_columns)


class _Momentum:
    """Nesterov's acceleration of the expected values in the gaps, restarted when it overshoots.

    Plain EM crawls where rows are scarce, since each expected value then props up the fit that predicts it.
    Pushing these values, and not the moments, keeps the moments positive definite.
    """

    _PLAIN_STEPS = 4  # an easy table is nearly done by then

    def __init__(self) -> None:
        self._streak = -self._PLAIN_STEPS
        self._lead: Array = 0.0  # how far the values are ahead of the last plain EM update

    def push(self, step: Array) -> Array:
        velocity = self._lead + step
        self._streak = 0 if float(velocity @ step) < 0 else self._streak + 1
        self._lead = velocity * max(self._streak, 0) / (abs(self._streak) + 3)
        return step + self._lead


class _Blocks:
    """The same cells of some weighted rows, solved against one matrix after another."""

    def __init__(self, cells: Gaps, weights: Array) -> None:
        self.gaps, xp = cells, array_module(weights)
        self._weights = [
            xp.bincount(one.pattern_of_row, weights[one.rows])[:, None, None] for one in cells.batches
        ]

    def solve(self, matrix: Array, values: Array, fixed_point: float) -> Array:
        """Multiplies `values` by the inverse of each row's block. Returns the inverses' weighted sum."""
        xp = array_module(matrix)
        total = xp.zeros(matrix.size, dtype=xp.uint64)  # CuPy adds atomically only to unsigned ones
        for batch, weight in zip(self.gaps.batches, self._weights, strict=True):
            positions = batch.block_positions(len(matrix))
            inverses = inverses_of(matrix.take(positions))
            values[batch.cells] = batch.multiply(inverses, values[batch.cells])
            inverses *= weight * fixed_point
            xp.add.at(total, positions.ravel(), inverses.astype(xp.int64).view(xp.uint64).ravel())
        return total.view(xp.int64).reshape(matrix.shape) / fixed_point


class _Expectation:
    """EM's E step, over weighted rows that are sorted by their number of gaps."""

    def __init__(self, sample: Array, gaps: Gaps, weights: Array) -> None:
        self._sample, self._xp = sample, array_module(sample)
        self._n_fuller, few_gaps, many_gaps, observed = gaps.split_at_half()
        self._by_gaps = _Blocks(few_gaps, weights[: self._n_fuller])
        self._by_observed, self._many_gaps = _Blocks(observed, weights[self._n_fuller :]), many_gaps
        self._emptier_weight = float(weights[self._n_fuller :].sum())

    def __call__(self, moments: Array) -> tuple[Array, Array]:
        """How far each gap lies above its conditional mean, and the sum of the conditional covariances."""
        xp, precision = self._xp, _precision_of(moments)
        fuller, emptier = self._sample[: self._n_fuller], self._sample[self._n_fuller :]
        excess = self._by_gaps.gaps.product_at_gaps(fuller, precision)
        uncertainty = self._by_gaps.solve(precision, excess, _FIXED_POINT)
        if not len(emptier):
            return excess, uncertainty
        observed, solved = self._by_observed.gaps.cells, xp.zeros_like(emptier)
        values = emptier.take(observed)
        # No entry of a block's inverse passes the largest of the whole inverse.
        fixed_point = 2.0**61 / (self._emptier_weight * float(precision.max()))
        inverses = self._by_observed.solve(moments, values, fixed_point)
        solved.ravel()[observed] = values
        more = emptier.take(self._many_gaps.cells) - self._many_gaps.product_at_gaps(solved, moments)
        uncertainty += self._emptier_weight * moments - moments @ inverses @ moments
        return xp.concatenate([excess, more]), uncertainty


def fit_normal(data: IncompleteRows, weights: np.ndarray, ridge: float, max_iter: int, tol: float) -> Fit:
    """EM on the rows, each counted `weights` times, until no moment moves by more than `tol`."""
    xp = data.xp
    total = float(weights.sum())
    ridge = max(ridge, _SMALLEST_RIDGE_PER_ROW * total)
    row_weights = move(weights.astype(np.float64), xp)
    identity = xp.eye(data.width)

    _, complete, _ = _weighted(data.complete, row_weights[data.complete_rows])
    complete_products = complete.T @ complete
    del complete
    kept, sample, kept_weights = _weighted(data.incomplete, row_weights[data.incomplete_rows])
    gaps = data.gaps.subset(kept)
    expect = _Expectation(sample, gaps, kept_weights)

    def moments_with(uncertainty: Array) -> Array:
        products = sample.T @ sample + complete_products + ridge * identity + uncertainty
        return (products + products.T) / (2 * (total + ridge))

    # Start from the complete rows, pulled towards all rows in case they are few. Their gaps hold the mean.
    moments = complete_products + (ridge + data.width) * moments_with(identity * gaps.by_column(kept_weights))
    moments = moments / moments[-1, -1]
    n_iter, converged, momentum = 0, False, _Momentum()
    while n_iter < max_iter and not converged:
        excess, uncertainty = expect(moments)
        sample.ravel()[gaps.cells] += momentum.push(-excess)
        updated = moments_with(uncertainty)
        converged = not len(sample) or float(xp.abs(updated - moments).max()) <= tol
        moments, n_iter = updated, n_iter + 1
    return Fit(to_host(_precision_of(moments)), n_iter, converged)


def _precision_of(moments: Array) -> Array:
    """Exactly symmetric, since a Cholesky factor reads one triangle."""
    precision = array_module(moments).linalg.inv(moments)
    return (precision + precision.T) / 2


def draw_missing(rows: Array, gaps: Gaps, precision: Array, random: np.random.Generator) -> Array:
    """A copy of `rows` whose gaps are drawn from their normal distribution given the rest of the row."""
    xp = array_module(rows)
    steps = gaps.product_at_gaps(rows, precision)
    # Random numbers come from the host, so a seed means the same on either device.
    noise = move(random.standard_normal(len(steps)), xp)
    for batch in gaps.batches:
        # With W'W = inv(Q[M, M]), the vector W'z has the conditional covariance.
        roots = inverse_roots_of(batch.blocks_of(precision))
        disturbed = batch.multiply(roots, steps[batch.cells]) + noise[batch.cells]
        steps[batch.cells] = batch.multiply(roots.transpose(0, 2, 1), disturbed)
    completed = rows.copy()
    completed.ravel()[gaps.cells] -= steps
    return completed


def expected_given_the_rest(rows: Array, columns: slice, precision: Array) -> Array:
    """The mean of `columns` in each row, given all its other cells."""
    xp = array_module(rows)
    return rows[:, columns] - rows @ (precision[:, columns] @ xp.linalg.inv(precision[columns, columns]))


def _weighted(rows: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The positions of rows with a weight, those rows scaled so that products carry it, and the weights."""
    xp = array_module(rows)
    kept = xp.flatnonzero(weights)
    scaled = rows.take(kept, axis=0)
    scaled *= xp.sqrt(weights[kept])[:, None]
    return kept, scaled, weights[kept]
