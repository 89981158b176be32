"""The list of filter scores, and how each is run over a table."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.core.parameters import check_parameters, one_of
from gpuboruta.filters import moments, ranks
from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.distance import distance_correlation
from gpuboruta.filters.guarding import guarded_blocks
from gpuboruta.filters.information import mutual_information
from gpuboruta.filters.linear import Fits
from gpuboruta.filters.sample import read_sample
from gpuboruta.table import Array, ClassTarget, Table, Target, as_table, read_target, to_host

# Of complete [columns][rows], a target of the kind that it suits, and weights.
Score = Callable[[Array, Any, Array | None], Array]


class Method(NamedTuple):
    task: str | None = None  # the only one that it suits
    of_fits: Callable[[Fits], np.ndarray] | None = None  # for those that follow from explained variance
    of_values: Score | None = None
    power: float = 0.5  # empty rows would shrink the score by this power of the filled share


METHODS = {
    "f": Method(of_fits=Fits.f_statistic),
    "fisher": Method("classification", Fits.odds),
    "pearson": Method("regression", Fits.correlation),
    "spearman": Method("regression", of_values=ranks.spearman),
    "distance_correlation": Method(of_values=distance_correlation),
    "chi2": Method("classification"),
    "mutual_info": Method(of_values=mutual_information, power=1),
    "ks": Method("classification", of_values=ranks.kolmogorov_smirnov),
}


def filter_scores(
    X: Any, y: Any, method: str = "f", *, task: str = "auto", engine: str = "auto", n_jobs: int | None = -1
) -> pd.Series:
    """Score how strongly each column, taken alone, goes with the target.

    Higher is stronger, and 0 is the least. A column is scored on the rows where it has a value, and is
    marked down if those are fewer than half. Outliers in the target and
    oversampled rows are handled as in `Boruta`, with a warning.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Any container that `Boruta` takes.
    y : vector of shape (n_rows,)
        The target.
    method : str, default="f"
        One of "f", "fisher", "pearson", "spearman", "distance_correlation", "chi2", "mutual_info" and
        "ks". The two correlations come without their sign.
    task : {"auto", "classification", "regression"}, default="auto"
        How to read y.
    engine : {"auto", "cuda", "cpu"}, default="auto"
        Where to work. "auto" takes a GPU if one works.
    n_jobs : int or None, default=-1
        Threads on the CPU; -1 is all cores.

    Returns
    -------
    pandas.Series of shape (n_columns,)
        Indexed by column name, so `SelectKBest(filter_scores)` works as it is.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from gpuboruta import filter_scores
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> filter_scores(X, y, "spearman").nlargest(2).index.tolist()
    ['s5', 'bmi']
    """
    check_parameters(locals(), method=one_of(*METHODS))
    table = as_table(X)
    target, xp, threads = (
        read_target_for(method, y, table, task),
        choose_device(engine).xp,
        thread_count(n_jobs),
    )
    if method == "chi2":
        blocks = Blocks(table, read_sample(table, target), xp, threads, encode_levels=False)
    else:
        blocks = guarded_blocks(table, target, xp, threads)
    for note in blocks.sample.notes:
        warnings.warn(f"In these scores, {note}.", stacklevel=2)
    return pd.Series(score_columns(blocks, method), index=name_index(table.names), name=method)


def name_index(names: list[Any]) -> pd.Index:
    return pd.Index(names, tupleize_cols=False, name="column")


def read_target_for(method: str, y: Any, table: Table, task: str) -> Target:
    """The target, checked to suit the method. A correlation reads any numbers as a quantity."""
    needed = METHODS[method].task
    if needed == "regression" and task == "auto":
        try:
            return read_target(y, table, needed)
        except ValueError:
            pass  # labels, or a fault that the next reading names
    target = read_target(y, table, task)
    if needed == "classification" and not isinstance(target, ClassTarget):
        raise ValueError(
            f"{method!r} needs classes, but y was read as a quantity ({target.reason}). "
            "Pass task='classification', or use 'f'."
        )
    if needed == "regression" and isinstance(target, ClassTarget) and target.n_classes > 2:
        raise ValueError(f"{method!r} needs numbers or two classes, but y has {target.n_classes}. Use 'f'.")
    return target


def score_columns(blocks: Blocks, method: str, mark_down: bool = True) -> np.ndarray:
    """With `mark_down`, a column that rests on few independent rows cannot score high by luck."""
    _, of_fits, of_values, power = METHODS[method]
    if of_fits:
        return of_fits(blocks.fits.padded(blocks.sample) if mark_down else blocks.fits)
    if of_values is None:
        return _chi_squared(blocks, cast(ClassTarget, blocks.target))

    def score_block(columns: np.ndarray) -> Array:
        values = blocks.xp.ascontiguousarray(blocks.read_scaled(columns))
        scores = _on_complete_rows(of_values, values, blocks)
        rows = blocks.sample.effective_rows(moments.shift(values, blocks.weights))
        return scores * blocks.sample.fullness(rows) ** power if mark_down else scores

    return blocks.map_blocks(score_block, np.arange(blocks.table.n_columns))


def _on_complete_rows(score: Score, values: Array, blocks: Blocks) -> Array:
    """Score together the columns that miss the same rows."""
    xp = blocks.xp
    missing = xp.isnan(values)
    if not missing.any():
        return score(values, blocks.target, blocks.weights)
    by_pattern: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(to_host(missing), axis=1)):
        by_pattern.setdefault(pattern.tobytes(), []).append(column)
    scores = xp.zeros(len(values))
    for members in by_pattern.values():
        columns, rows = xp.asarray(members), xp.flatnonzero(~missing[members[0]])
        sample = blocks.sample.take(rows)
        if len(rows) and (sample.target.values != sample.target.values[0]).any():
            scores[columns] = score(values[columns].take(rows, axis=1), sample.target, sample.weights)
    return scores


def _chi_squared(blocks: Blocks, target: ClassTarget) -> np.ndarray:
    xp = blocks.xp

    def score_block(columns: np.ndarray) -> Array:
        values = blocks.read(columns)
        if len(faulty := columns[to_host(((values < 0) | xp.isinf(values)).any(axis=1))]):
            name = blocks.table.names[faulty[0]]
            raise ValueError(f"Column {name!r} has negative or infinite values, but 'chi2' needs counts.")
        return moments.chi_squared(values, target)

    scores = blocks.map_blocks(score_block, np.arange(blocks.table.n_columns))
    for column in blocks.table.unordered:
        codes = blocks.read(np.array([column]))[0]
        if len(rows := xp.flatnonzero(~xp.isnan(codes))):
            levels = codes[rows].astype(np.int64)
            scores[column] = float(moments.contingency_chi_squared(levels, target.take(rows)))
    return scores
