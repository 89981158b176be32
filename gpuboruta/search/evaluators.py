"""The caller's own ways to score a subset: an estimator, or a function of names."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from gpuboruta.core.progress import map_tasks, pulse
from gpuboruta.engines.models import runs_on_device, steps, unfitted_copy
from gpuboruta.search.folds import Folds
from gpuboruta.search.narrowing import narrowed
from gpuboruta.search.routing import Routed
from gpuboruta.search.space import Evaluator, Subset
from gpuboruta.table import Table, take_columns, take_rows, to_host
from gpuboruta.table.arrays import for_scikit_learn


def by_function(function: Any, table: Table) -> Evaluator:
    def evaluate(subsets: Sequence[Subset]) -> list[float]:
        named = [[table.names[column] for column in subset] for subset in subsets]
        return map_tasks(lambda names: _checked(function(list(names)), names), named, threads=0)

    return evaluate


def by_estimator(
    estimator: Any,
    scoring: Any,
    X: Any,
    y: Any,
    table: Table,
    folds: Folds,
    routed: Routed,
    n_jobs: int | None,
) -> Evaluator:
    """A pipeline gets the columns as they are; a bare model gets codes for text, and seconds for dates.

    All get them on the host, since scikit-learn's scorers take no device arrays.
    """
    X, y, scorer = for_scikit_learn(X), for_scikit_learn(y), check_scoring(estimator, scoring)
    if not isinstance(estimator, Pipeline) and {"category", "date"} & set(table.kinds):
        X = pd.DataFrame(to_host(table.numbers()).T, columns=table.labels)
    if any(map(runs_on_device, steps(estimator))):
        n_jobs = None  # each process would take its own share of the card
    by_fold = [
        (_part(y, routed.fit, train, table.n_rows), _part(y, routed.score, test, table.n_rows))
        for train, test in folds
    ]

    def jobs(subsets: Sequence[Subset]) -> Iterator[Any]:
        for subset in subsets:
            model, columns = narrowed(estimator, table.names, subset), take_columns(X, np.array(subset))
            for train, test in by_fold:
                yield delayed(_fit_and_score)(model, scorer, columns, train, test)

    def evaluate(subsets: Sequence[Subset]) -> list[float]:
        scores: list[float] = []
        try:
            for score in Parallel(n_jobs, return_as="generator")(jobs(subsets)):
                scores.append(score)
                pulse()
        except KeyError as error:
            raise ValueError(
                f"The estimator asks for {error}, but a search gives it only some of the columns. "
                "List that column in keep, or name it in a ColumnTransformer."
            ) from error
        means = np.reshape(scores, (len(subsets), -1)).mean(axis=1).tolist()
        named = ([table.names[column] for column in subset] for subset in subsets)
        return [_checked(score, names) for score, names in zip(means, named, strict=True)]

    return evaluate


class _Part(NamedTuple):
    rows: np.ndarray
    y: Any
    arguments: dict[str, Any]


def _part(y: Any, arguments: dict[str, Any], rows: np.ndarray, n_rows: int) -> _Part:
    def cut(value: Any) -> Any:
        is_by_row = hasattr(value, "__len__") and not isinstance(value, str) and len(value) == n_rows
        return take_rows(for_scikit_learn(value), rows) if is_by_row else value

    return _Part(rows, take_rows(y, rows), {name: cut(value) for name, value in arguments.items()})


def _fit_and_score(model: Any, scorer: Any, X: Any, train: _Part, test: _Part) -> float:
    model, arguments = unfitted_copy(model), train.arguments
    if isinstance(model, DummyClassifier | DummyRegressor):  # it may stand in for a pipeline
        arguments = {"sample_weight": next((arguments[name] for name in arguments if "weight" in name), None)}
    model.fit(take_rows(X, train.rows), train.y, **arguments)
    return scorer(model, take_rows(X, test.rows), test.y, **test.arguments)


def _checked(score: Any, names: list[Hashable]) -> float:
    try:
        number = float(score)
    except (TypeError, ValueError):
        number = np.nan
    if np.isnan(number):
        raise ValueError(f"The score of the columns {names} is {score!r}, but a search needs a number.")
    return number
