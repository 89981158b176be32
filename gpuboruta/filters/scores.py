"""The list of filter scores, and how each is run over a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.filters import moments, ranks
from gpuboruta.filters.distance import distance_correlation
from gpuboruta.filters.information import mutual_information
from gpuboruta.filters.outcome import Outcome
from gpuboruta.filters.source import Source, unordered_columns
from gpuboruta.table import Array, Table, Target, as_table, read_target, to_host

Score = Callable[[Array, Outcome], Array]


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
    """How strongly each column, taken alone, goes with the target. Higher is stronger, and 0 is the least.

    Parameters
    ----------
    X, y : a table of any supported kind, and its target. A column is scored on the rows where it has a value.
    method : "f", "fisher", "pearson", "spearman", "distance_correlation", "chi2", "mutual_info" or "ks".
        The two correlations come without their sign.
    task : "auto", "classification" or "regression".
    engine : "auto", "cuda" or "cpu".
    n_jobs : threads on the CPU.

    Returns
    -------
    A pandas Series indexed by column name, so `SelectKBest(filter_scores)` works as it is.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
    table = as_table(X)
    target = read_target_for(method, y, table, task)
    source = Source(table, target, choose_device(engine).xp, thread_count(n_jobs), method != "chi2")
    return pd.Series(score_columns(source, method), index=name_index(table.names), name=method)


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
    if needed == "classification" and not target.n_classes:
        raise ValueError(
            f"{method!r} needs classes, but y was read as a quantity ({target.reason}). "
            "Pass task='classification', or use 'f'."
        )
    if needed == "regression" and target.n_classes > 2:
        raise ValueError(f"{method!r} needs numbers or two classes, but y has {target.n_classes}. Use 'f'.")
    return target


def score_columns(source: Source, method: str) -> np.ndarray:
    if method == "chi2":
        return _chi_squared(source)
    score, skips_missing, _ = METHODS[method]

    def score_block(columns: np.ndarray) -> Array:
        values = source.read_scaled(columns)
        return score(values, source.outcome) if skips_missing else _on_complete_rows(score, values, source)

    scores = np.full(source.table.n_columns, np.nan)
    if method == "f":
        scores = _f_of_plain_columns(source)
    if len(left := np.flatnonzero(np.isnan(scores))):
        scores[left] = source.map_blocks(score_block, left)
    return scores


def _f_of_plain_columns(source: Source) -> np.ndarray:
    """NaN for the others."""
    totals = source.totals
    scores, outcome, is_plain = np.full(source.table.n_columns, np.nan), source.outcome, totals.lengths > 0
    if totals.with_target is None:
        return scores
    sums, spreads = totals.with_target[is_plain], totals.lengths[is_plain] ** 2
    if outcome.n_classes:
        share, n_parameters = moments.share_of_excess(sums, to_host(outcome.class_sizes)[None], spreads)
    else:
        share, n_parameters = sums[:, 0] ** 2 / spreads, 2
    scores[is_plain] = moments.f_of_share(share, source.table.n_rows, n_parameters)
    return scores


def _on_complete_rows(score: Score, values: Array, source: Source) -> Array:
    """Score together the columns that miss the same rows."""
    xp = source.xp
    values = xp.ascontiguousarray(values)
    missing = xp.isnan(values)
    if not missing.any():
        return score(values, source.outcome)
    by_pattern: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(to_host(missing), axis=1)):
        by_pattern.setdefault(pattern.tobytes(), []).append(column)
    scores = xp.zeros(len(values))
    for members in by_pattern.values():
        columns, rows = xp.asarray(members), xp.flatnonzero(~missing[members[0]])
        outcome = source.outcome.on_rows(rows)
        if len(rows) and (outcome.values != outcome.values[0]).any():
            scores[columns] = score(values[columns].take(rows, axis=1), outcome)
    return scores


def _chi_squared(source: Source) -> np.ndarray:
    xp = source.xp

    def score_block(columns: np.ndarray) -> Array:
        values = source.read(columns)
        is_faulty = to_host(((values < 0) | xp.isinf(values)).any(axis=1))
        source.refuse(columns, is_faulty, "has negative or infinite values, but 'chi2' needs counts")
        return moments.chi_squared(values, source.outcome)

    scores = source.map_blocks(score_block, np.arange(source.table.n_columns))
    for column in unordered_columns(source.table):
        codes = source.read(np.array([column]))[0]
        if len(rows := xp.flatnonzero(~xp.isnan(codes))):
            outcome = source.outcome.on_rows(rows)
            scores[column] = float(moments.contingency_chi_squared(codes[rows].astype(np.int64), outcome))
    return scores
