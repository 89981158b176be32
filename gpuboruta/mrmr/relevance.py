"""The relevances that are not filter scores: a forest's importances, and the caller's own function."""

from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.filters.blocks import Blocks
from gpuboruta.table import Table, on_host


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
        robust_target="auto",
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
