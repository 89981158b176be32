"""A model that was written for the whole table, made to fit some of its columns."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor

from gpuboruta.engines.models import steps, unfitted_copy
from gpuboruta.search.space import Subset


def narrowed(model: Any, names: list[Hashable], subset: Subset) -> Any:
    """An unfitted copy whose column transformers name only the subset's columns."""
    model = unfitted_copy(model)
    for place, step in enumerate(steps(model)):
        if not isinstance(step, ColumnTransformer):
            continue
        absent = {name for name in names if isinstance(name, str)} - {names[column] for column in subset}
        step.transformers = [
            (name, transformer, _narrow(columns, absent, subset if place == 0 else None, len(names)))
            for name, transformer, columns in step.transformers
        ]
        if step.remainder == "drop" and all(
            transformer == "drop" or (isinstance(columns, list) and not columns)
            for _, transformer, columns in step.transformers
        ):
            return DummyClassifier() if is_classifier(model) else DummyRegressor()  # it would see no column
    return model


def _narrow(columns: Any, absent: set[str], subset: Subset | None, n_columns: int) -> Any:
    """Positions are those of the table only in a first step, which is given the `subset`."""
    if callable(columns) or isinstance(columns, slice):
        return columns
    if np.ndim(columns) == 0:  # one column as a vector, which text vectorizers need
        kept = _narrow([columns], absent, subset, n_columns)
        return kept[0] if kept else []
    if subset is None or not all(isinstance(column, Integral | np.bool_) for column in columns):
        return [column for column in columns if column not in absent]
    positions = np.arange(n_columns)[list(columns)].tolist()
    return [subset.index(position) for position in positions if position in subset]
