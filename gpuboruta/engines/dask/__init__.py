"""Tables on a Dask cluster. Dask itself is imported only by the modules inside."""

from typing import Any

import numpy as np

from gpuboruta.table.arrays import library_of


def is_partitioned(data: object) -> bool:
    return library_of(data) in ("dask", "dask_cudf")


def header_of(X: Any) -> Any:
    """No rows, in the container of X's partitions."""
    if X.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but it has {X.ndim} dimension(s).")
    return X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]), X.dtype)
