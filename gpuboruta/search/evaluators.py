"""The caller's own ways to score a subset: an estimator, or a function of names."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from gpuboruta.engines.models import runs_on_device, steps
from gpuboruta.search.folds import Folds
from gpuboruta.search.space import Evaluator, Subset
from gpuboruta.table import Table, take_columns, to_host
from gpuboruta.table.arrays import for_scikit_learn


def by_function(function: Any, table: Table) -> Evaluator:
    def evaluate(subsets: Sequence[Subset]) -> list[float]:
        named = ([table.names[column] for column in subset] for subset in subsets)
        return [_checked(function(list(names)), names) for names in named]

    return evaluate


def by_estimator(
    estimator: Any, scoring: Any, X: Any, y: Any, table: Table, folds: Folds, n_jobs: int | None
) -> Evaluator:
    """A pipeline gets the columns as they are; a bare model gets codes for text, and seconds for dates.

    All get them on the host, since scikit-learn's scorers take no device arrays.
    """
    X, y = for_scikit_learn(X), for_scikit_learn(y)
    if not isinstance(estimator, Pipeline) and {"category", "date"} & set(table.kinds):
        X = pd.DataFrame(to_host(table.numbers()).T, columns=table.labels)
    if any(map(runs_on_device, steps(estimator))):
        n_jobs = None  # each process would take its own share of the card

    def evaluate(subsets: Sequence[Subset]) -> list[float]:
        scores = Parallel(n_jobs)(
            delayed(_cross_validate)(estimator, scoring, X, y, subset, folds) for subset in subsets
        )
        named = ([table.names[column] for column in subset] for subset in subsets)
        return [_checked(score, names) for score, names in zip(scores, named, strict=True)]

    return evaluate


def _cross_validate(estimator: Any, scoring: Any, X: Any, y: Any, subset: Subset, folds: Folds) -> float:
    columns = take_columns(X, np.array(subset))
    return cross_val_score(estimator, columns, y, scoring=scoring, cv=folds, error_score="raise").mean()


def _checked(score: Any, names: list[Hashable]) -> float:
    try:
        number = float(score)
    except (TypeError, ValueError):
        number = np.nan
    if np.isnan(number):
        raise ValueError(f"The score of the columns {names} is {score!r}, but a search needs a number.")
    return number
