"""Turns an unordered column into numbers, without showing any row its own target."""

from functools import cached_property

from gpuboruta.core.seeds import fixed_stream
from gpuboruta.filters.moments import ratio
from gpuboruta.filters.sample import Sample
from gpuboruta.table import Array, ClassTarget, array_module, count_codes

FOLDS = 5  # 10 does as well (benchmark: picks)
# Rows of no effect added to every level, so that a level seen once or twice says little. 1 and 25 do as
# well (benchmark: picks).
PRIOR_ROWS = 5


class LevelEncoder:
    """Gives a row the effect that its level has on the target in the other folds.

    Fold means are taken out first. Left in, a fold's high mean would lower its own codes, which is how
    leave-one-out encoding leaks. An identifier has no level in another fold, and so becomes a constant.
    So does the name of a group, whose rows share a fold.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._xp = array_module(sample.target.values)

    @cached_property
    def _folds(self) -> Array:
        groups = self._sample.groups
        n_units = len(self._sample.target.values) if groups is None else groups.n_classes
        folds = self._xp.asarray(fixed_stream("folds").permutation(n_units) % FOLDS)
        return folds if groups is None else folds[groups.values]

    def encode(self, codes: Array) -> Array:
        """Takes and returns float64 [rows], with NaN for missing values."""
        xp = self._xp
        rows = xp.flatnonzero(~xp.isnan(codes))
        if len(xp.unique(codes[rows])) <= 2:  # any two numbers stand for two levels exactly
            return codes
        levels, sample, folds = codes[rows].astype("int64"), self._sample.take(rows), self._folds[rows]
        target, weights = sample.target, xp.ones(len(rows)) if sample.weights is None else sample.weights
        cells = levels * FOLDS + folds
        n_cells = (int(levels.max()) + 1) * FOLDS

        def in_other_folds(terms: Array) -> Array:
            sums = xp.bincount(cells, weights=terms, minlength=n_cells).reshape(-1, FOLDS)
            return (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]

        numbers = target.numbers
        if isinstance(target, ClassTarget) and target.n_classes > 2:
            numbers = (target.values == _best_foretold_class(levels, target)).astype("float64")
        means = ratio(xp.bincount(folds, weights * numbers), xp.bincount(folds, weights))
        residuals = weights * (numbers - means[folds])
        effects = in_other_folds(residuals) / (in_other_folds(weights) + PRIOR_ROWS)
        encoded = codes.copy()
        # Effects that point the wrong way out of fold are noise.
        encoded[rows] = effects * ((effects * residuals).sum() > 0)
        return encoded


def _best_foretold_class(levels: Array, target: ClassTarget) -> Array:
    """One number cannot stand for many classes: take the one on which pairs of rows of a level most agree."""
    xp = array_module(levels)
    cell_levels, classes, counts = target.count_cells(levels)
    sizes, shares = count_codes(levels), target.class_sizes / len(levels)
    weights = 1 / (sizes + PRIOR_ROWS)
    # The sum over pairs of distinct rows of (in the class - share) x (in the class - share), multiplied out.
    by_cell = counts * (counts - 1 - 2 * shares[classes] * (sizes[cell_levels] - 1)) * weights[cell_levels]
    agreement = xp.bincount(classes, weights=by_cell, minlength=target.n_classes)
    return (agreement + shares**2 * (sizes * (sizes - 1) * weights).sum()).argmax()
