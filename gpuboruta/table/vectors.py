"""The vectors that come with a table. They stay on the side they came from."""

from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.table.arrays import Array, library_of, on_host, unwrap_proxy
from gpuboruta.table.tables import Table, as_table

_WIDEST_WEIGHT = 1e30  # past this, or its inverse, sums of weights leave the range of a float32


def read_vector(vector: Any, name: str, table: Table) -> Table:
    """The vector as a table of one column, checked to line up with the table's rows."""
    column = read_beside(vector, name, table)
    if column.n_columns != 1:
        hint = " For events and times, pass task='survival'." if (name, column.n_columns) == ("y", 2) else ""
        raise ValueError(f"{name} must be one column, but it has {column.n_columns}.{hint}")
    return column


def read_beside(vector: Any, name: str, table: Table) -> Table:
    """One column or more, checked to line up with the table's rows."""
    if isinstance(vector, str):
        raise ValueError(
            f"{name} must hold a value for each row, not the name {vector!r}. "
            f"If that is a column of X, pass {name}=X[{vector!r}], and leave the column out of X."
        )
    vector = unwrap_proxy(vector)
    if hasattr(vector, "nlevels") and not hasattr(vector, "index"):  # an Index, of pandas or of cuDF
        return _lined_up(as_table(vector.to_frame(index=False)), name, table, check_index=False)
    if (
        name == "y"
        and isinstance(vector, np.ndarray | pd.Series)
        and isinstance(next(iter(vector), 0), tuple)
    ):
        vector = list(vector)  # pairs are two columns, and no classes
    if isinstance(vector, dict) or (isinstance(vector, np.ndarray) and vector.dtype.names):
        return _lined_up(as_table(vector), name, table, check_index=False)
    if hasattr(vector, "to_frame"):
        vector = vector.to_frame("value")
    elif library_of(vector) == "pyarrow" and not hasattr(vector, "schema"):
        import pyarrow as pa

        vector = pa.table({"value": vector})
    elif isinstance(vector, list | tuple | range | pd.api.extensions.ExtensionArray):
        frame = pd.DataFrame(vector if len(vector) else {0: []})
        return _lined_up(as_table(frame), name, table, check_index=False)
    elif not hasattr(vector, "columns"):
        vector = vector if hasattr(vector, "reshape") else np.asarray(vector)
        vector = vector.reshape(-1, 1) if vector.ndim < 2 else vector
    return _lined_up(as_table(vector), name, table, check_index=True)


def _lined_up(vector: Table, name: str, table: Table, check_index: bool) -> Table:
    if vector.n_rows != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows but {name} has {vector.n_rows}: the lengths must match.")
    if check_index and vector.index is not None and table.index is not None:
        own, other = vector.index, table.index
        if vector.xp is not table.xp:
            own, other = on_host(own), on_host(other)
        if not own.equals(other):
            raise ValueError(
                f"X and {name} have different indexes, so their rows may not match. "
                f"Align them, or pass {name}.values to pair rows by position."
            )
    return vector


def read_weights(sample_weight: Any, table: Table) -> Array | None:
    if sample_weight is None:
        return None
    column = read_vector(sample_weight, "sample_weight", table)
    if column.kinds[0] in ("category", "date"):
        raise ValueError("sample_weight must hold numbers.")
    weights = column.numbers()[0].astype(np.float64)
    if not column.xp.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative, with no missing value.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row: at least one weight must be non-zero.")
    largest = float(weights.max())
    return weights if 1 / _WIDEST_WEIGHT < largest < _WIDEST_WEIGHT else weights / largest


def read_groups(groups: Any, table: Table) -> Array | None:
    if groups is None:
        return None
    labels = read_vector(groups, "groups", table).sort_keys()[0]
    if (labels != labels).any():
        raise ValueError("groups has missing values. Give every row a group.")
    return labels
