"""The vectors that come with a table: target, weights and groups. They stay on the side they came from."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from gpuboruta.table.arrays import Array, array_module, library_of, on_host, to_host, unwrap_proxy
from gpuboruta.table.columns import EXACT_INTEGERS
from gpuboruta.table.tables import Table, as_table

Task: TypeAlias = Literal["classification", "regression"]

MAX_WHOLE_NUMBER_CLASSES = 20


@dataclass(frozen=True)
class Target:
    task: Task
    values: Array  # class codes from 0 as int32, or float64
    n_classes: int  # 0 for regression
    reason: str  # why this task, in words
    labels: Callable[[], list[Any]] = field(default=list, compare=False, repr=False)  # of codes 0, 1, ...

    def take(self, rows: Array) -> "Target":
        return replace(self, values=self.values[rows])


def read_vector(vector: Any, name: str, table: Table) -> Table:
    """The vector as a table of one column, checked to line up with the table's rows."""
    vector = unwrap_proxy(vector)
    if hasattr(vector, "nlevels") and not hasattr(vector, "index"):  # an Index, of pandas or of cuDF
        return _lined_up(as_table(vector.to_frame(index=False)), name, table, check_index=False)
    if hasattr(vector, "to_frame"):
        vector = vector.to_frame("value")
    elif library_of(vector) == "pyarrow" and not hasattr(vector, "schema"):
        import pyarrow as pa

        vector = pa.table({"value": vector})
    elif isinstance(vector, list | tuple | range | pd.api.extensions.ExtensionArray):
        frame = pd.DataFrame(vector if len(vector) else {0: []})
        return _lined_up(as_table(frame), name, table, check_index=False)
    elif not hasattr(vector, "columns"):
        vector = vector if hasattr(vector, "reshape") else np.asarray(vector)
        vector = vector.reshape(-1, 1) if vector.ndim < 2 else vector
    return _lined_up(as_table(vector), name, table, check_index=True)


def _lined_up(vector: Table, name: str, table: Table, check_index: bool) -> Table:
    if vector.n_columns != 1:
        raise ValueError(f"{name} must be one column, but it has {vector.n_columns}.")
    if vector.n_rows != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows but {name} has {vector.n_rows}: the lengths must match.")
    if check_index and vector.index is not None and table.index is not None:
        own, other = vector.index, table.index
        if vector.xp is not table.xp:
            own, other = on_host(own), on_host(other)
        if not own.equals(other):
            raise ValueError(
                f"X and {name} have different indexes, so their rows may not match. "
                f"Align them, or pass {name}.values to pair rows by position."
            )
    return vector


def read_target(y: Any, table: Table, task: str = "auto") -> Target:
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}.")
    if y is None:
        raise ValueError("This selector requires y to be passed, but the target y is None.")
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
        task, reason = _infer_task(kind, numbers, len(distinct))
    if task == "regression":
        if kind == "category":
            numbers = _level_values(column)[numbers.astype(np.int64)]
        elif kind == "integer" and numbers.max() - numbers.min() < EXACT_INTEGERS <= abs(numbers).max():
            numbers = as_table(column.data - column.data.min()).numbers()[0]  # floats would merge neighbours
        return Target("regression", numbers, 0, reason)
    if len(distinct) == table.n_rows:
        raise ValueError(
            "Every row of the target y is a class of its own, so nothing can be learned. "
            "If y is a quantity, pass task='regression'."
        )
    return Target(
        "classification",
        codes.astype(np.int32),
        len(distinct),
        reason,
        partial(_class_labels, column, distinct),
    )


def _class_labels(column: Table, distinct: Array) -> list[Any]:
    levels = column.levels(0)
    return [levels[int(code)] for code in to_host(distinct)] if column.kinds[0] == "category" else levels


def _infer_task(kind: str, numbers: Array, n_distinct: int) -> tuple[Task, str]:
    if kind in ("category", "boolean"):
        return "classification", "y holds labels"
    if kind == "date" or bool((numbers != array_module(numbers).rint(numbers)).any()):
        return "regression", "y holds dates" if kind == "date" else "y holds fractions"
    lowest, highest = float(numbers.min()), float(numbers.max())
    gapless = highest - lowest + 1 == n_distinct
    reason = f"y holds {n_distinct} different whole numbers"
    if n_distinct > MAX_WHOLE_NUMBER_CLASSES or n_distinct == len(numbers):
        if gapless and lowest in (0, 1):
            _warn_of_guess(reason, "a quantity", "classification")
        return "regression", reason
    if n_distinct > 2 and (not gapless or 2 * n_distinct > len(numbers)):
        _warn_of_guess(reason, "classes", "regression")
    return "classification", reason


def _warn_of_guess(reason: str, reading: str, other_task: str) -> None:
    warnings.warn(
        f"{reason}, which were read as {reading}. If that is wrong, pass task={other_task!r}.", stacklevel=5
    )


def _level_values(column: Table) -> Array:
    try:
        return column.xp.asarray(np.array(column.levels(0), dtype=np.float64))
    except (TypeError, ValueError):
        raise ValueError("task='regression' needs a target of numbers, but y holds text.") from None


def read_weights(sample_weight: Any, table: Table) -> Array | None:
    if sample_weight is None:
        return None
    column = read_vector(sample_weight, "sample_weight", table)
    if column.kinds[0] in ("category", "date"):
        raise ValueError("sample_weight must hold numbers.")
    weights = column.numbers()[0].astype(np.float64)
    if not column.xp.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative, with no missing value.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row: at least one weight must be non-zero.")
    return weights
