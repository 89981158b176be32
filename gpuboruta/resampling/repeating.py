"""A selection, repeated on subsamples."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gpuboruta.boruta.estimator import Boruta
from gpuboruta.core.parameters import check_parameters, number, whole
from gpuboruta.core.progress import Progress, Verbose, watching
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.preparation import Vectors
from gpuboruta.report.stability import Stability, tally
from gpuboruta.resampling.boruta_runs import BorutaRuns
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import as_table, read_groups, read_target, read_weights, take_rows, to_host
from gpuboruta.table.selector import TableSelector

MAX_REPEATS = 100_000


def stability(
    selector: Any,
    X: Any,
    y: Any,
    n_resamples: int = 50,
    *,
    sample_fraction: float = 0.5,
    n_shuffles: int = 10,
    sample_weight: Any = None,
    groups: Any = None,
    adjust_for: Any = None,
    verbose: Verbose = "auto",
    random_state: Any = None,
) -> Stability:
    """Count how often a selector picks each column when it is given another part of the rows.

    Parameters
    ----------
    selector : Boruta, BorutaPy, MRMR or SubsetSearch
        It is cloned, and need not be fitted.
    X : table of shape (n_rows, n_columns)
        Any container that `Boruta` takes.
    y : vector of shape (n_rows,)
        The target.
    n_resamples : int, default=50
        How many subsamples to select on.
    sample_fraction : float, default=0.5
        The share of each class in a subsample. With `groups` it is a share of whole groups, and with a
        `time_ordered` selector one unbroken stretch of the rows.
    n_shuffles : int, default=10
        For `Boruta`, how many times to run on all rows with the target shuffled.
    sample_weight, groups : vector of shape (n_rows,), optional
        As in the selector's `fit`.
    adjust_for : table of shape (n_rows, n_covariates), optional
        As in `Boruta.fit`.
    verbose : bool, "auto" or callable, default="auto"
        True shows a progress bar, and "auto" shows one on long interactive runs. A function is called
        as the work goes on, and cancels it by raising an exception.
    random_state : int or generator, optional
        The seed. By default it is the selector's.

    Returns
    -------
    pandas.DataFrame of shape (n_columns, 1)
        Indexed by name, with each column's "frequency". Its `plot()` draws them, and its `attrs` hold
        the "stability_index" and Boruta's "chance_level".

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from gpuboruta import MRMR, stability
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> result = stability(MRMR(k=3), X, y, n_resamples=10, random_state=0)
    >>> result.index[result["frequency"] >= 0.9].tolist()
    ['bmi', 'bp', 's5']
    """
    check_parameters(
        locals(),
        n_resamples=whole(2, MAX_REPEATS),
        n_shuffles=whole(0, MAX_REPEATS),
        sample_fraction=number(lambda share: 0 < share < 1, "above 0 and below 1"),
    )
    if adjust_for is not None and not isinstance(selector, Boruta):
        raise ValueError(f"{type(selector).__name__} takes no adjust_for.")
    selector = _with(selector, checkpoint=None, warm_start=False)
    seed = draw_seed(getattr(selector, "random_state", None) if random_state is None else random_state)
    # A stream for each repeat, so that asking for more leaves the first ones as they were.
    for_subsamples, for_shuffles = np.random.default_rng(seed).spawn(2)
    subsamples, fraction = for_subsamples.spawn(n_resamples), float(sample_fraction)
    shuffles = for_shuffles.spawn(n_shuffles if isinstance(selector, Boruta) else 0)
    vectors, total, finished = Vectors(y, sample_weight, groups, adjust_for), n_resamples + len(shuffles), []
    with watching(verbose, "Stability", "run", total) as show:

        def advance(runs: int) -> None:
            finished.extend([True] * runs)  # which, unlike a sum, threads can do together
            show(Progress(len(finished), f"{len(finished):,} of {total:,} repeats"))

        if isinstance(selector, Boruta):
            runs = BorutaRuns(selector, X, vectors, advance)
            names, supports = runs.dataset.table.names, runs.on_subsamples(fraction, subsamples)
            chance_counts = runs.on_shuffled_targets(shuffles)
        else:
            names, chance_counts = as_table(X).names, []
            supports = _refit(selector, X, y, sample_weight, groups, fraction, subsamples, advance)
    return tally(names, supports, chance_counts, sample_fraction=fraction, seed=seed)


def _with(selector: Any, **wanted: Any) -> Any:
    """A clone, with whichever of these parameters it has."""
    selector = clone(selector)
    own = selector.get_params(deep=False)
    return selector.set_params(**{name: value for name, value in wanted.items() if name in own})


def _refit(
    selector: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    fraction: float,
    streams: list[np.random.Generator],
    advance: Callable[[int], None],
) -> np.ndarray:
    is_ours = isinstance(selector, TableSelector)
    selector = _with(selector, verbose=(lambda state: advance(0)) if is_ours else False)
    if getattr(selector, "evaluator", None) is not None:
        raise ValueError("An evaluator function is given no rows, so subsamples cannot change what it picks.")
    folds = getattr(selector, "cv", None)
    if not (folds is None or isinstance(folds, Integral) or hasattr(folds, "split")):
        raise ValueError("cv lists rows of the whole table. For subsamples, give a count or a splitter.")
    table, vectors = as_table(X), {}
    if sample_weight is not None:
        if not has_fit_parameter(selector, "sample_weight"):
            raise ValueError(f"{type(selector).__name__} takes no sample_weight.")
        vectors["sample_weight"] = to_host(read_weights(sample_weight, table))
    labels = read_groups(groups, table)
    if labels is not None and has_fit_parameter(selector, "groups"):
        vectors["groups"] = to_host(labels)

    # All rows settle the task: a subsample's fewer values of y could pass for classes.
    task = getattr(_with(selector, random_state=0).fit(X, y, **vectors), "task_", None) or "auto"
    with warnings.catch_warnings(action="ignore"):  # a guess at the task has been reported by that fit
        target = read_target(y, table, task)
    subsampler, supports = Subsampler(target, fraction, labels), []
    for rng in streams:
        rows, repeat = subsampler.draw(rng), _with(selector, task=task, random_state=draw_seed(rng))
        repeat.fit(take_rows(X, rows), take_rows(y, rows), **{name: vectors[name][rows] for name in vectors})
        supports.append(to_host(repeat.get_support() if hasattr(repeat, "get_support") else repeat.support_))
        advance(1)
    return np.array(supports, bool)
