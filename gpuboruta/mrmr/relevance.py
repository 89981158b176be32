"""Each column's relevance, and whether luck could explain it."""

from collections.abc import Callable, Hashable
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.chance import Chance
from gpuboruta.filters.scores import METHODS, score_columns
from gpuboruta.table import Table, on_host

# The false discovery rate of the columns that are taken to be beyond doubt (benchmark: picks).
DOUBT = 0.005
# Columns are tested from the most relevant down, until this many in a row fail. 3 and 100 do as well
# (benchmark: picks).
PATIENCE = 20


def filter_relevance(blocks: Blocks, method: str, chance: Chance) -> tuple[np.ndarray, np.ndarray]:
    """The scores, and which of them are doubtful."""
    if of_fits := METHODS[method].of_fits:
        fits = blocks.fits.padded(blocks.sample)
        p_values = fits.p_values(DOUBT)
        # Benjamini and Hochberg's rule.
        ordered, levels = np.sort(p_values), np.linspace(0, DOUBT, len(p_values) + 1)[1:]
        return of_fits(fits), p_values > ordered[ordered <= levels].max(initial=-1)
    relevance = score_columns(blocks, method)
    return relevance, doubtful_columns(relevance, chance, sees_interactions=False)


def doubtful_columns(relevance: np.ndarray, chance: Chance, sees_interactions: bool) -> np.ndarray:
    """For a relevance whose spread under chance is unknown."""
    doubtful, passes, failures = np.ones(len(relevance), bool), 0, 0
    for column in np.argsort(-relevance, kind="stable")[: np.count_nonzero(relevance > 0)].tolist():
        doubtful[column] = chance.of([column]) > DOUBT * (passes + 1)
        passes += not doubtful[column]
        if (failures := failures + 1 if doubtful[column] else 0) == PATIENCE:
            break
    if sees_interactions and not doubtful.all():
        # No test of one column shows an interaction. Scoring as high as proven columns must do.
        doubtful &= relevance < np.median(relevance[~doubtful])
    return doubtful


def function_relevance(
    function: Callable[..., Any], X: Any, y: Any, table: Table, **vectors: Any
) -> np.ndarray:
    """A function that names `sample_weight` or `groups` gets them. Weights are never dropped."""
    given = {name: vector for name, vector in vectors.items() if vector is not None}
    taken = {name: vector for name, vector in given.items() if name in signature(function).parameters}
    if "sample_weight" in given.keys() - taken.keys():
        raise ValueError("The relevance function takes no sample_weight. Give it an argument of that name.")
    return read_relevance(function(X, y, **taken), table)


def forest_relevance(blocks: Blocks, seed: int) -> np.ndarray:
    """Out-of-bag permutation Z-scores, which give an identifier or a many-valued column no head start."""
    from gpuboruta.dataset.dataset import prepare
    from gpuboruta.engines.base import Round
    from gpuboruta.engines.native import NativeEngine
    from gpuboruta.forest.settings import ForestSettings

    dataset = prepare(
        blocks.table,
        blocks.target,
        blocks.xp,
        weights=blocks.weights,
        groups=blocks.sample.groups and blocks.sample.groups.values,
        merge_duplicates="auto",
        threads=blocks.threads,
    )
    relevance = np.zeros(blocks.table.n_columns)
    if len(columns := np.flatnonzero(dataset.varying)):
        engine = NativeEngine(dataset, ForestSettings(n_jobs=blocks.threads))
        relevance[columns] = engine.importances([Round(0, seed, columns, columns[:0])])[0]
    return relevance.clip(min=0)


def read_relevance(returned: Any, table: Table) -> np.ndarray:
    """What a relevance function gave: scores by position, a Series by name, or (scores, p-values)."""
    returned = on_host(returned[0] if isinstance(returned, tuple) else returned)
    if isinstance(returned, pd.Series) and table.labels is not None:
        if returned.index.isin(table.names).all():
            returned = returned.reindex(table.names)
        elif not isinstance(returned.index, pd.RangeIndex):
            raise ValueError("The relevance function returned a Series whose index is not X's column names.")
    relevance = np.array(returned, dtype=np.float64)
    if relevance.shape != (table.n_columns,):
        raise ValueError(
            f"The relevance function must return {table.n_columns} scores, one for each column, "
            f"but it returned shape {relevance.shape}."
        )
    return np.where(np.isnan(relevance), 0.0, relevance)


def why_no_more(left_out: list[Hashable], n_columns: int) -> str:
    if not left_out:
        return f"X has only {n_columns} column(s)"
    return (
        f"the other {len(left_out):,} column(s) have no relevance, being constant, empty or unrelated to y: "
        + ", ".join(map(repr, left_out[:5]))
        + (" and more" if len(left_out) > 5 else "")
    )
