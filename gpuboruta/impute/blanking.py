"""Gaps made on purpose, to try an imputation where the truth is known."""

from numbers import Real
from typing import Any

import numpy as np

from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.impute.writing import require_dense, with_changes
from gpuboruta.table import as_table


def blank_cells(X: Any, share: float, random_state: Any = None) -> Any:
    """A copy of X with that share of its cells, chosen uniformly at random, set to missing.

    pandas' integer and boolean columns take their nullable types; an array of integers becomes floats.
    A cell that is already missing can be chosen.
    """
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise ValueError(f"share must be from 0 to 1, such as 0.05 for 5%, not {share!r}.")
    table = require_dense(as_table(X))
    random = np.random.default_rng(draw_seed(random_state))
    n_cells = table.n_rows * table.n_columns
    cells = np.sort(random.choice(n_cells, round(float(share) * n_cells), replace=False, shuffle=False))
    by_column = np.split(cells, np.searchsorted(cells, np.arange(1, table.n_columns) * table.n_rows))
    return with_changes(
        X, table, {at: (rows % table.n_rows, None) for at, rows in enumerate(by_column) if len(rows)}
    )
