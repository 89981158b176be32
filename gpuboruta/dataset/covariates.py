"""Takes the part of covariates, such as batch or age, out of the target and out of the columns.

Either half stops a column that only tracks a covariate from looking relevant alone. Both are needed to
stop it from helping the forest to correct another column.
"""

import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

from gpuboruta.core.device import require_memory
from gpuboruta.table import (
    Array,
    ClassTarget,
    ResidualTarget,
    SurvivalTarget,
    Table,
    Target,
    array_module,
    move,
    to_host,
)
from gpuboruta.table.changing import with_numbers
from gpuboruta.table.extremes import tamed

# A covariate of numbers is a spline with the cube root of the row count as its knots, within these bounds.
# With no more different values than the upper one it is a category (benchmark: quality).
FEWEST_KNOTS, MOST_KNOTS = 3, 12
ROWS_PER_TERM = 10  # pairs of covariates interact while each term keeps this many rows (benchmark: quality)
_FEWEST_FREE_ROWS = 5
_MOST_PAIRED_TERMS = 300
_BLOCK_CELLS = 2**22
_NOTHING_LEFT = "adjust_for alone decides the target, so nothing is left for the columns to explain."


class Adjustment:
    def __init__(self, covariates: Table, weights: Array | None) -> None:
        self._weights = np.ones(covariates.n_rows) if weights is None else to_host(weights / weights.max())
        terms = _terms(covariates)
        # Orthonormal under the weights, and without the terms that repeat others.
        variances, directions = np.linalg.eigh(terms.T @ (terms * self._weights[:, None]))
        kept = variances > 1e-10 * variances.max()
        self._basis = terms @ (directions[:, kept] / np.sqrt(variances[kept]))
        if np.count_nonzero(self._weights) - kept.sum() < _FEWEST_FREE_ROWS:
            raise ValueError(
                f"adjust_for takes {kept.sum():,} terms, too many for {covariates.n_rows:,} rows. "
                "Leave out a covariate of many levels, such as an ID."
            )

    def target(self, target: Target) -> tuple[Target, Array | None, list[str]]:
        """With the weights to use, and notes."""
        target, notes = tamed(target.to(np))
        if isinstance(target, ClassTarget):
            return target, self._balancing_weights(target.values), notes
        residuals = self._residuals(target.values[None] / abs(target.values).max())[0]
        if not residuals.any():
            raise ValueError(_NOTHING_LEFT)
        values = residuals.astype(np.float64)
        if isinstance(target, SurvivalTarget):
            return replace(target, values=values, is_adjusted=True), self._weights, notes
        return ResidualTarget(values, reason=target.reason), self._weights, notes

    def _balancing_weights(self, classes: np.ndarray) -> np.ndarray:
        """Overlap weights (Li and Li, 2019), under which the covariates say nothing about the class."""
        used = self._weights > 0
        terms, own = (
            self._basis[used] * np.sqrt(self._weights.sum()),
            np.unique(classes[used], return_inverse=True)[1],
        )
        with warnings.catch_warnings(action="ignore"):  # classes that the covariates separate never converge
            model = LogisticRegression(C=1e3, tol=1e-7, max_iter=500).fit(terms, own, self._weights[used])
        rarity = 1 / np.maximum(model.predict_proba(terms), 1e-30)
        overlap = rarity[np.arange(len(own)), own] / rarity.sum(axis=1)
        if overlap.sum() < 1:
            raise ValueError(_NOTHING_LEFT)
        weights = self._weights.copy()
        weights[used] *= overlap
        return weights

    def columns(self, table: Table) -> Table:
        """Columns of many values become their residuals. A flag's residuals would reveal the covariates."""
        require_memory(
            4 * table.n_rows * table.n_columns, table.xp, "Adjusting the columns", "Use fewer rows."
        )
        xp, positions, parts = table.xp, [], []
        is_number = np.isin(table.kinds, ("number", "integer", "date"))
        for block in table.blocks(_BLOCK_CELLS):
            values = table.numbers(block).astype(np.float64)
            ordered = xp.sort(values, axis=1)
            chosen = np.flatnonzero(
                to_host((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) >= MOST_KNOTS) & is_number[block]
            )
            positions += (block.start + chosen).tolist()
            parts.append(self._residuals(values[xp.asarray(chosen)]))
        return with_numbers(table, positions, xp.concatenate(parts))

    def _residuals(self, values: Array) -> Array:
        """[columns][rows] float32, in each column's own scale. Gaps and infinities stay."""
        xp = array_module(values)
        basis, weights, known = move(self._basis, xp), move(self._weights, xp), xp.isfinite(values)
        centred = xp.where(known, values, 0)
        centred = (centred - (centred.sum(axis=1) / known.sum(axis=1))[:, None]) * known
        coefficients = (centred * weights) @ basis
        for column in np.flatnonzero(~to_host(known.all(axis=1))):
            products = basis.T @ (basis * (weights * known[column])[:, None])
            coefficients[column] = xp.linalg.solve(
                products + 1e-9 * xp.eye(len(products)), coefficients[column]
            )
        residuals = (centred - coefficients @ basis.T) * known
        is_left = (residuals**2 @ weights > 1e-12 * (centred**2 @ weights))[:, None]  # and not only rounding
        return xp.where(known, residuals * is_left, values).astype(np.float32)


def _terms(covariates: Table) -> np.ndarray:
    """[rows][terms] on the host: levels, curves and gaps, and coarse interactions where the rows allow."""
    n_rows = covariates.n_rows
    terms, coarse = [np.ones((n_rows, 1))], []
    for column in range(covariates.n_columns):
        codes, levels = covariates.factorize(column)
        codes = to_host(codes) + 1  # 0 is a gap
        if column in covariates.unordered or len(levels) <= MOST_KNOTS:
            terms.append(_indicators(codes))
            coarse.append(codes)
            continue
        counts = np.bincount(codes)[1:]
        ranks = np.r_[0, (counts.cumsum() - counts / 2) / counts.sum()][codes]
        numbers = np.nan_to_num(to_host(covariates.numbers([column])[0]), nan=0, posinf=0, neginf=0)
        knots = int(np.clip(n_rows ** (1 / 3), FEWEST_KNOTS, MOST_KNOTS))
        curve = SplineTransformer(knots).fit_transform(ranks[:, None]) * (codes > 0)[:, None]
        line = np.where(codes > 0, numbers - np.median(numbers[codes > 0]), 0)
        terms += [curve, (line / (abs(line).max() or 1))[:, None]]
        coarse.append(np.ceil(3 * ranks).astype(np.int64))
    for one, other in combinations(coarse, 2):
        pairs, width = one * (other.max() + 1) + other, sum(part.shape[1] for part in terms)
        if width + len(np.unique(pairs)) <= min(n_rows // ROWS_PER_TERM, _MOST_PAIRED_TERMS):
            terms.append(_indicators(pairs))
    return np.hstack(terms)


def _indicators(codes: np.ndarray) -> np.ndarray:
    levels = np.unique(codes)
    advice = "Leave out a covariate of many levels, or pass it as groups."
    require_memory(
        32 * len(levels) * (len(codes) + len(levels)), np, f"Adjusting for {len(levels):,} levels", advice
    )
    return codes[:, None] == levels
