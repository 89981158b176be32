"""Gaps made on purpose, to try an imputation where the truth is known."""

from typing import Any

import numpy as np

from gpuboruta.core.parameters import check_parameters, number
from gpuboruta.core.seeds import draw_seed
from gpuboruta.table import as_table
from gpuboruta.table.changing import require_dense, with_changes


def blank_cells(X: Any, share: float, random_state: Any = None) -> Any:
    """Copy a table with a share of its cells, chosen uniformly at random, set to missing.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        Any dense container that `Boruta` takes.
    share : float
        From 0 to 1. A cell that is already missing can be chosen.
    random_state : int or generator, optional
        The seed.

    Returns
    -------
    table of shape (n_rows, n_columns)
        pandas' integer and boolean columns take their nullable types; an array of integers becomes floats.

    Examples
    --------
    >>> import numpy as np
    >>> from gpuboruta.impute import blank_cells
    >>> int(np.isnan(blank_cells(np.ones((10, 4)), 0.25, random_state=0)).sum())
    10
    """
    check_parameters(
        locals(), share=number(lambda value: 0 <= value <= 1, "from 0 to 1, such as 0.05 for 5%")
    )
    table = require_dense(as_table(X))
    random = np.random.default_rng(draw_seed(random_state))
    n_cells = table.n_rows * table.n_columns
    cells = np.sort(random.choice(n_cells, round(float(share) * n_cells), replace=False, shuffle=False))
    by_column = np.split(cells, np.searchsorted(cells, np.arange(1, table.n_columns) * table.n_rows))
    return with_changes(
        X, table, {at: (rows % table.n_rows, None) for at, rows in enumerate(by_column) if len(rows)}
    )
