"""The list of filter scores, and how each is run over a table."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.core.parameters import check_parameters, one_of
from gpuboruta.filters import moments, ranks
from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.distance import distance_correlation
from gpuboruta.filters.information import mutual_information
from gpuboruta.table import Array, ClassTarget, Table, Target, as_table, read_target, to_host

Score = Callable[[Array, Any], Array]  # of [columns][rows], and a target of the kind that it suits


class Method(NamedTuple):
    score: Score
    skips_missing: bool  # by itself; the others are handed complete rows
    task: str | None = None  # the only one that it suits


METHODS = {
    "f": Method(moments.f_statistic, True),
    "fisher": Method(moments.fisher, True, "classification"),
    "pearson": Method(moments.pearson, True, "regression"),
    "spearman": Method(ranks.spearman, False, "regression"),
    "distance_correlation": Method(distance_correlation, False),
    "chi2": Method(moments.chi_squared, True, "classification"),
    "mutual_info": Method(mutual_information, False),
    "ks": Method(ranks.kolmogorov_smirnov, False, "classification"),
}


def filter_scores(
    X: Any, y: Any, method: str = "f", *, task: str = "auto", engine: str = "auto", n_jobs: int | None = -1
) -> pd.Series:
    """Score how strongly each column, taken alone, goes with the target.

    A column is scored on the rows where it has a value. Higher is stronger, and 0 is the least.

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
    target = read_target_for(method, y, table, task)
    blocks = Blocks(table, target, choose_device(engine).xp, thread_count(n_jobs), method != "chi2")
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


def score_columns(blocks: Blocks, method: str) -> np.ndarray:
    if method == "chi2":
        return _chi_squared(blocks, cast(ClassTarget, blocks.target))
    score, skips_missing, _ = METHODS[method]

    def score_block(columns: np.ndarray) -> Array:
        values = blocks.read_scaled(columns)
        return score(values, blocks.target) if skips_missing else _on_complete_rows(score, values, blocks)

    scores = np.full(blocks.table.n_columns, np.nan)
    if method == "f":
        scores = _f_of_plain_columns(blocks)
    if len(left := np.flatnonzero(np.isnan(scores))):
        scores[left] = blocks.map_blocks(score_block, left)
    return scores


def _f_of_plain_columns(blocks: Blocks) -> np.ndarray:
    """NaN for the others."""
    totals = blocks.totals
    scores, target, is_plain = np.full(blocks.table.n_columns, np.nan), blocks.target, totals.lengths > 0
    if totals.with_target is None:
        return scores
    sums, spreads = totals.with_target[is_plain], totals.lengths[is_plain] ** 2
    if isinstance(target, ClassTarget):
        share, n_parameters = moments.share_of_excess(sums, to_host(target.class_sizes)[None], spreads)
    else:
        share, n_parameters = sums[:, 0] ** 2 / spreads, 2
    scores[is_plain] = moments.f_of_share(share, blocks.table.n_rows, n_parameters)
    return scores


def _on_complete_rows(score: Score, values: Array, blocks: Blocks) -> Array:
    """Score together the columns that miss the same rows."""
    xp = blocks.xp
    values = xp.ascontiguousarray(values)
    missing = xp.isnan(values)
    if not missing.any():
        return score(values, blocks.target)
    by_pattern: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(to_host(missing), axis=1)):
        by_pattern.setdefault(pattern.tobytes(), []).append(column)
    scores = xp.zeros(len(values))
    for members in by_pattern.values():
        columns, rows = xp.asarray(members), xp.flatnonzero(~missing[members[0]])
        target = blocks.target.take(rows)
        if len(rows) and (target.values != target.values[0]).any():
            scores[columns] = score(values[columns].take(rows, axis=1), target)
    return scores


def _chi_squared(blocks: Blocks, target: ClassTarget) -> np.ndarray:
    xp = blocks.xp

    def score_block(columns: np.ndarray) -> Array:
        values = blocks.read(columns)
        is_faulty = to_host(((values < 0) | xp.isinf(values)).any(axis=1))
        blocks.refuse(columns, is_faulty, "has negative or infinite values, but 'chi2' needs counts")
        return moments.chi_squared(values, target)

    scores = blocks.map_blocks(score_block, np.arange(blocks.table.n_columns))
    for column in blocks.table.unordered:
        codes = blocks.read(np.array([column]))[0]
        if len(rows := xp.flatnonzero(~xp.isnan(codes))):
            levels = codes[rows].astype(np.int64)
            scores[column] = float(moments.contingency_chi_squared(levels, target.take(rows)))
    return scores
