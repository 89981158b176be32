"""The target, and which task it sets."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from gpuboruta.table.arrays import Array, array_module, move, to_host
from gpuboruta.table.columns import EXACT_INTEGERS
from gpuboruta.table.counts import are_counts
from gpuboruta.table.partitioned import Outline
from gpuboruta.table.survival import is_structured, martingale_residuals, read_times_and_events
from gpuboruta.table.tables import Table, as_table
from gpuboruta.table.vectors import read_vector

# More whole numbers than this are a quantity, with a warning where they could be codes. 10 misreads classes.
# 40 reads 30 classes better and no quantity worse; 20 is the documented rule (benchmark: safeguards).
MAX_WHOLE_NUMBER_CLASSES = 20
# A product with class indicators beats a weighted count, while they are few enough to hold.
_FEW_CLASSES, _MANY_CLASSES, _MAX_INDICATOR_CELLS = 4, 256, 2**22


@dataclass(frozen=True)
class Target:
    """What the columns should explain. Each task is a subclass."""

    task: ClassVar[str]
    values: Array
    reason: str = field(default="as asked", kw_only=True)  # why this task, in words

    def take(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows])

    def to(self, xp: ModuleType) -> Self:
        return replace(self, values=move(self.values, xp))

    @cached_property
    def numbers(self) -> Array:
        return self.values.astype(np.float64, copy=False)


class NumberTarget(Target):
    """Its values are float64."""

    task = "regression"


class ResidualTarget(NumberTarget):
    """Numbers of which only the mean is free of a nuisance, so they are never ranked or clipped."""


@dataclass(frozen=True)
class SurvivalTarget(ResidualTarget):
    """Its values are martingale residuals: a row's event, less the events expected in its time."""

    task = "survival"
    times: Array
    events: Array
    is_adjusted: bool = False  # for covariates, whose part the values then lack, and the times do not

    def take(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows], times=self.times[rows], events=self.events[rows])

    def to(self, xp: ModuleType) -> Self:
        return replace(
            self, values=move(self.values, xp), times=move(self.times, xp), events=move(self.events, xp)
        )


@dataclass(frozen=True)
class ClassTarget(Target):
    """Its values are int32 codes from 0."""

    task = "classification"
    n_classes: int
    labels: Callable[[], list[Any]] = field(default=list, compare=False, repr=False)  # of codes 0, 1, ...

    @cached_property
    def class_sizes(self) -> Array:
        return array_module(self.values).bincount(self.values, minlength=self.n_classes).astype(np.float64)

    @cached_property
    def _indicators(self) -> Array:
        return (self.values == array_module(self.values).arange(self.n_classes)[:, None]).astype(np.float64)

    def count_cells(self, levels: Array) -> tuple[Array, Array, Array]:
        """The occupied cells of the table of levels by classes: their level, class and count."""
        cells, counts = array_module(levels).unique(levels * self.n_classes + self.values, return_counts=True)
        return cells // self.n_classes, cells % self.n_classes, counts

    def class_sums(self, values: Array) -> Array:
        """Sum [columns][rows] within each class, giving [columns][classes]."""
        if self.n_classes <= max(_FEW_CLASSES, min(_MANY_CLASSES, _MAX_INDICATOR_CELLS // len(self.values))):
            return values @ self._indicators.T
        xp = array_module(values)
        cells = self.values + self.n_classes * xp.arange(len(values))[:, None]
        sums = xp.bincount(cells.ravel(), weights=values.ravel(), minlength=len(values) * self.n_classes)
        return sums.reshape(len(values), self.n_classes)


def read_target(
    y: Any, table: Table, task: str = "auto", remedy: str = "pass task={!r}", spot_counts: bool = True
) -> Target:
    """`remedy` says how the caller's user asks for a task, in the messages that advise another."""
    if y is None:
        raise ValueError("This selector requires y to be passed, but the target y is None.")
    if task == "survival" or is_structured(y):
        if task == "classification":
            raise ValueError("y holds events and times, which are no classes.")
        times, events = read_times_and_events(y, table)
        reason = "as asked" if task == "survival" else "y holds events and times"
        return SurvivalTarget(martingale_residuals(times, events), times, events, reason=reason)
    column = read_vector(y, "y", table)
    xp, kind, keys = column.xp, column.kinds[0], column.sort_keys()[0]
    if n_missing := int((keys != keys).sum()):
        raise ValueError(f"The target y is missing (NaN) in {n_missing} row(s). Drop those rows first.")
    numbers = column.numbers()[0].astype(np.float64)
    if not xp.isfinite(numbers).all():
        raise ValueError("The target y holds infinity. Drop or replace those rows first.")
    distinct, codes = xp.unique(keys, return_inverse=True)
    if len(distinct) < 2:
        raise ValueError("The target y is constant (one class or value), so no column can explain it.")

    reason = "as asked"
    if task == "auto":
        task, reason = _infer_task(kind, numbers, len(distinct), table if spot_counts else None, remedy)
    if task == "regression":
        if kind == "category":
            numbers = _level_values(column)[numbers.astype(np.int64)]
        elif kind == "integer" and numbers.max() - numbers.min() < EXACT_INTEGERS <= abs(numbers).max():
            numbers = as_table(column.data - column.data.min()).numbers()[0]  # floats would merge neighbours
        return NumberTarget(numbers, reason=reason)
    if len(distinct) == table.n_rows:
        raise ValueError(
            "Every row of the target y is a class of its own, so nothing can be learned. "
            f"If y is a quantity, {remedy.format('regression')}."
        )
    labels = partial(_class_labels, column, distinct)
    return ClassTarget(codes.astype(np.int32), len(distinct), labels, reason=reason)


def _class_labels(column: Table, distinct: Array) -> list[Any]:
    levels = column.levels(0)
    return [levels[int(code)] for code in to_host(distinct)] if column.kinds[0] == "category" else levels


def _infer_task(
    kind: str, numbers: Array, n_distinct: int, table: Table | None, remedy: str
) -> tuple[str, str]:
    if kind in ("category", "boolean"):
        return "classification", "y holds labels"
    if kind == "date" or bool((numbers != array_module(numbers).rint(numbers)).any()):
        return "regression", "y holds dates" if kind == "date" else "y holds fractions"
    lowest, highest = float(numbers.min()), float(numbers.max())
    gapless = highest - lowest + 1 == n_distinct
    reason = f"y holds {n_distinct} different whole numbers"
    if n_distinct > MAX_WHOLE_NUMBER_CLASSES or n_distinct == len(numbers):
        if gapless and lowest in (0, 1):
            _warn_of_guess(reason, "a quantity", remedy.format("classification"))
        return "regression", reason
    if table is not None and are_counts(numbers, table):
        if isinstance(table, Outline):  # whose columns had no say
            _warn_of_guess(reason, "counts", remedy.format("classification"))
        return "regression", f"{reason}, which behave as counts"
    if n_distinct > 2 and (not gapless or 2 * n_distinct > len(numbers)):
        _warn_of_guess(reason, "classes", remedy.format("regression"))
    return "classification", reason


def _warn_of_guess(reason: str, reading: str, remedy: str) -> None:
    warnings.warn(f"{reason}, which were read as {reading}. If that is wrong, {remedy}.", stacklevel=5)


def _level_values(column: Table) -> Array:
    try:
        return column.xp.asarray(np.array(column.levels(0), dtype=np.float64))
    except (TypeError, ValueError):
        raise ValueError("task='regression' needs a target of numbers, but y holds text.") from None
