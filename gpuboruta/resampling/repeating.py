"""A selection, repeated on subsamples."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_scalar
from sklearn.utils.validation import has_fit_parameter

from gpuboruta.boruta.estimator import Boruta, read_groups
from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.resampling.boruta_runs import BorutaRuns
from gpuboruta.resampling.result import Stability, tally
from gpuboruta.resampling.rows import take_rows
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import as_table, read_target, read_weights, to_host

MAX_REPEATS = 100_000
_FOR_A_REPEAT = {"verbose": False, "checkpoint": None, "warm_start": False}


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
    random_state: Any = None,
) -> Stability:
    """How often a selector picks each column when it is given another part of the rows.

    Parameters
    ----------
    selector : a `Boruta`, `MRMR`, `SubsetSearch` or `BorutaPy`. It is cloned, and need not be fitted.
    n_resamples : how many subsamples to select on.
    sample_fraction : the share of each class in a subsample. With `groups` it is a share of whole
        groups, and with a `time_ordered` selector one unbroken stretch of the rows.
    n_shuffles : for `Boruta`, how many times to run on all rows with the target shuffled.
    sample_weight, groups : as in the selector's `fit`.
    random_state : the seed. By default it is the selector's.

    Returns
    -------
    A pandas frame indexed by name, with a "frequency" column and a `plot` method. Its `attrs` hold
    the "stability_index" and Boruta's "chance_level".
    """
    check_scalar(n_resamples, "n_resamples", Integral, min_val=2, max_val=MAX_REPEATS)
    check_scalar(n_shuffles, "n_shuffles", Integral, min_val=0, max_val=MAX_REPEATS)
    if not (isinstance(sample_fraction, Real) and 0 < sample_fraction < 1):
        raise ValueError(f"sample_fraction must be above 0 and below 1, not {sample_fraction!r}.")
    selector = _with(selector, **_FOR_A_REPEAT)
    seed = draw_seed(getattr(selector, "random_state", None) if random_state is None else random_state)
    # A stream for each repeat, so that asking for more leaves the first ones as they were.
    for_subsamples, for_shuffles = np.random.default_rng(seed).spawn(2)
    subsamples, fraction = for_subsamples.spawn(n_resamples), float(sample_fraction)
    if isinstance(selector, Boruta):
        runs = BorutaRuns(selector, X, y, sample_weight, groups)
        names, supports = runs.dataset.table.names, runs.on_subsamples(fraction, subsamples)
        chance_counts = runs.on_shuffled_targets(for_shuffles.spawn(n_shuffles))
    else:
        names, chance_counts = as_table(X).names, []
        supports = _refit(selector, X, y, sample_weight, groups, fraction, subsamples)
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
) -> np.ndarray:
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
    return np.array(supports, bool)
