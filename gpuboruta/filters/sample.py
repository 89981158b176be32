"""The rows that count, and how many independent rows they are worth to a column."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from gpuboruta.dataset.dataset import MIN_ROWS
from gpuboruta.filters.moments import Shifted, ratio, shift, weighted
from gpuboruta.table import (
    Array,
    ClassTarget,
    Table,
    Target,
    array_module,
    count_codes,
    move,
    read_groups,
    read_weights,
)
from gpuboruta.table.extremes import tamed

# A column that rests on a smaller share of the rows is marked down (benchmark: picks).
FULL_ENOUGH = 0.5
_LEVELS_LOOKED_AT = 8  # bounds the work: the commonest levels stand for the rest


@dataclass(frozen=True)
class Sample:
    """Every array is on one side, and holds only the rows in `rows`."""

    target: Target
    weights: Array | None = None  # positive, with a mean near 1; None where all are equal
    groups: ClassTarget | None = None
    rows: Array | None = None  # of the caller's table, ascending; None for all
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, target: Target, weights: Array | None, labels: Array | None, rows: Array | None) -> "Sample":
        """`weights` and the group `labels` are on the target's side, and of its rows."""
        groups = None
        if labels is not None:
            distinct, codes = array_module(labels).unique(labels, return_inverse=True)
            groups = ClassTarget(codes.astype(np.int32), len(distinct))
        if weights is not None:
            weights = weights / weights.max()  # first, since their sum may overflow
            weights = None if (weights == 1).all() else weights / weights.mean()
        return cls(target if isinstance(target, ClassTarget) else _near_one(target), weights, groups, rows)

    def to(self, xp: ModuleType) -> "Sample":
        weights, rows = (None if part is None else move(part, xp) for part in (self.weights, self.rows))
        return Sample(self.target.to(xp), weights, self.groups and self.groups.to(xp), rows, self.notes)

    def take(self, rows: Array) -> "Sample":
        return Sample(
            self.target.take(rows),
            None if self.weights is None else self.weights[rows],
            self.groups and self.groups.take(rows),
            rows if self.rows is None else self.rows[rows],
            self.notes,
        )

    @cached_property
    def size(self) -> float:
        """How many rows of equal weight these are worth (Kish's effective sample size)."""
        weights = self.weights
        return len(self.target.values) if weights is None else float(weights.sum() ** 2 / (weights @ weights))

    def effective_rows(self, columns: Shifted) -> Array:
        """How many independent rows of equal weight would tell as well if each column goes with the target.

        Rows of a group repeat one another as far as both the column and the target are alike within groups.
        This is Moulton's factor, so a column that is constant in groups is worth about one row a group.
        """
        if self.weights is None and self.groups is None:
            return columns.counts
        weights, squares = self._weights_and_squares(columns)
        variance = squares.sum(axis=1)
        if self.groups is not None:
            pairs = (self.groups.class_sums(weights) ** 2).sum(axis=1) - variance
            variance = variance + pairs * self._target_likeness * self._likeness(columns)
        return ratio(columns.counts**2, variance)

    def fullness(self, effective_rows: Array) -> Array:
        """The share of its score that a column keeps."""
        return (effective_rows / (FULL_ENOUGH * self.size)).clip(0, 1)

    def effective_rows_of_levels(self, codes: Array) -> float:
        return float(self.effective_rows(shift(_indicators(codes), self.weights)).min())

    def _weights_and_squares(self, columns: Shifted) -> tuple[Array, Array]:
        present = columns.present
        if present is None:
            present = array_module(columns.values).ones((1, columns.values.shape[1]))
        weights = weighted(present, self.weights)
        return weights, weighted(weights, self.weights)

    def _likeness(self, columns: Shifted) -> Array:
        """The correlation between two rows of one group, from 0 to 1."""
        assert self.groups is not None
        sizes, squares = map(self.groups.class_sums, self._weights_and_squares(columns))
        sums = self.groups.class_sums(weighted(columns.values, self.weights))
        excess = sums - sizes * ratio(columns.sums, columns.counts)[:, None]
        between = ratio(ratio(excess * excess, sizes).sum(axis=1), columns.spreads)
        for_the_mean = ratio(squares.sum(axis=1), columns.counts)
        by_chance = ratio(ratio(squares, sizes).sum(axis=1) - for_the_mean, columns.counts - for_the_mean)
        return ratio(between - by_chance, 1 - by_chance).clip(0, 1)

    @cached_property
    def _target_likeness(self) -> float:
        target = self.target
        values = _indicators(target.values) if isinstance(target, ClassTarget) else target.numbers[None]
        return float(self._likeness(shift(values, self.weights)).max())


def read_sample(table: Table, target: Target, sample_weight: Any = None, groups: Any = None) -> Sample:
    xp, rows = array_module(target.values), None
    given = read_weights(sample_weight, table), read_groups(groups, table)
    weights, labels = (None if part is None else move(part, xp) for part in given)
    if weights is not None and not weights.all():
        rows = xp.flatnonzero(weights)
        target, weights, labels = target.take(rows), weights[rows], None if labels is None else labels[rows]
        if (target.values == target.values[0]).all():
            raise ValueError("The target y is constant (one class) among the rows with a positive weight.")
    # Among a handful of rows, one always holds most of the variance.
    target, notes = tamed(target) if len(target.values) >= MIN_ROWS else (target, [])
    return replace(Sample.of(target, weights, labels, rows), notes=notes)


def _near_one(target: Target) -> Target:
    """Scaled by a power of two, which is exact."""
    exponent = int(np.frexp(float(abs(target.values).max()))[1])
    return replace(target, values=array_module(target.values).ldexp(target.values, -exponent))


def _indicators(codes: Array) -> Array:
    commonest = array_module(codes).argsort(-count_codes(codes), kind="stable")[:_LEVELS_LOOKED_AT]
    return (codes == commonest[:, None]).astype(np.float64)
