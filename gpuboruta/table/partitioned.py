"""Tables on a Dask cluster, as far as they are known without reading them."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from gpuboruta.table.arrays import Array, library_of
from gpuboruta.table.columns import Kind
from gpuboruta.table.tables import Columns, Table


class Outline(Table):
    """The shape, names and kinds of a table whose values are elsewhere."""

    def __init__(
        self,
        n_rows: int,
        kinds: list[Kind],
        labels: list[Any] | None,
        index: Any = None,
        unordered: Sequence[int] = (),
    ) -> None:
        super().__init__(SimpleNamespace(shape=(n_rows, len(kinds))), labels, index)
        self.kinds, self._unordered = kinds, list(unordered)

    @property
    def unordered(self) -> list[int]:
        return self._unordered

    def sort_keys(self, columns: Columns = slice(None)) -> Array:
        raise TypeError("This table's values are on a Dask cluster.")


def is_partitioned(data: object) -> bool:
    return library_of(data) in ("dask", "dask_cudf")


def header_of(X: Any) -> Any:
    """No rows, in the container of X's partitions."""
    if X.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but it has {X.ndim} dimension(s).")
    return X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]), X.dtype)
