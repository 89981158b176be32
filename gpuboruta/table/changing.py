"""A copy of the caller's table with some cells changed, in its own container and column types."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuboruta.table.arrays import Array, array_module, as_proxy, is_proxy, library_of, move, to_host
from gpuboruta.table.columns import kind_of_dtype
from gpuboruta.table.tables import ArrayTable, FrameTable, Table

# By column position: rows, and their new values (floats, objects on the host, or None to blank them).
Changes: TypeAlias = Mapping[int, tuple[Array, Array | None]]

_OBJECT_MAKERS: dict[str, Callable[[float], Any]] = {"integer": round, "decimal": lambda x: Decimal(str(x))}


def require_dense(table: Table) -> Table:
    if table.is_sparse:
        raise TypeError("X is sparse, so its empty cells are zeros and not gaps. Pass a dense table.")
    return table


def with_changes(X: Any, table: Table, changes: Changes) -> Any:
    """`table` is X as `as_table` gave it. Cells that are not named are copied, never converted."""
    changed = _with_changes(X, table, changes)
    return as_proxy(changed) if is_proxy(X) else changed


def _with_changes(X: Any, table: Table, changes: Changes) -> Any:
    if isinstance(table, ArrayTable) and table.labels is None:
        return _changed_array(table.data, changes)
    before = table.to_pandas() if isinstance(table, ArrayTable) else table.data
    change: Callable[..., Any] = _changed_series if table.xp is np else _changed_device_series
    columns = {at: change(before.iloc[:, at], *cells) for at, cells in changes.items()}
    if library_of(X) == "polars":
        import polars as pl

        return X.with_columns(_as_polars(pl, X.to_series(at), series) for at, series in columns.items())
    if library_of(X) == "pyarrow":
        return _with_arrow_columns(X, columns)
    frame = before.copy()
    for at, series in columns.items():
        if table.xp is np:
            frame.isetitem(at, series)
        else:
            frame[frame.columns[at]] = series
    if table.labels is not None:
        return frame
    if (isinstance(X, np.ndarray) and X.dtype.kind == "O") or "category" in table.kinds:
        return frame.to_numpy()
    return frame.infer_objects().to_numpy(na_value=np.nan)


def _changed_array(array: Array, changes: Changes) -> Array:
    xp = array_module(array)
    changed = array.astype(np.float64) if changes and array.dtype.kind != "f" else array.copy(order="K")
    for at, (rows, values) in changes.items():
        if values is not None and values.dtype == object:
            values = _as_numbers(values, f"x{at}")
        changed[:, at][move(rows, xp)] = np.nan if values is None else move(values, xp)
    return changed


def _as_numbers(levels: np.ndarray, name: str) -> np.ndarray:
    try:
        return levels.astype(np.float64)
    except ValueError:
        raise ValueError(f"Column {name!r} held text in fit, but holds numbers now.") from None


def _changed_series(series: pd.Series, rows: Array, values: Array | None) -> pd.Series:
    if values is None:
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
            series = series.convert_dtypes()  # NumPy's integers and booleans cannot hold a gap
    else:
        series, values = _made_compatible(series, to_host(values))
    cells = series.array.copy()
    cells[to_host(rows)] = values
    return pd.Series(cells, index=series.index, dtype=series.dtype, copy=False)


def _made_compatible(series: pd.Series, values: np.ndarray) -> tuple[pd.Series, Any]:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):  # new rows may know fewer levels than the fit did
        return series.cat.add_categories(
            [new for new in pd.unique(values) if new not in dtype.categories]
        ), values
    text_into_numbers = _holds_text(values) and dtype.kind in "fiub"
    numbers_into_other = values.dtype != object and kind_of_dtype(dtype) not in ("number", "integer")
    if (text_into_numbers or numbers_into_other or _is_untyped(dtype)) and series.isna().all():
        return series.astype(object), values  # a column of new rows that is all gaps has no meaningful type
    if text_into_numbers:
        raise ValueError(f"Column {series.name!r} held text in fit, but holds numbers now.")
    if dtype.kind in "fiu":
        return series, _in_range_of(np.dtype(getattr(dtype, "numpy_dtype", dtype)), values)
    if values.dtype != object and isinstance(dtype, pd.ArrowDtype):
        return series, pd.array(pa.array(values).cast(dtype.pyarrow_dtype), dtype=dtype)
    if values.dtype != object and dtype == np.dtype(object):
        convert = _OBJECT_MAKERS.get(pd.api.types.infer_dtype(series.dropna()), float)
        return series, np.array([convert(value) for value in values.tolist()], dtype=object)
    return series, values


def _holds_text(values: Array | None) -> bool:
    return values is not None and values.dtype == object and isinstance(values[0], str)


def _is_untyped(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_null(dtype.pyarrow_dtype)


def _in_range_of(dtype: np.dtype, values: Array) -> Array:
    if dtype.kind in "iu" and values.dtype != object:
        values = array_module(values).rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def _changed_device_series(series: Any, rows: Array, values: Array | None) -> Any:
    """cuDF: numbers stay on the device, and any other column takes pandas' path."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu" and not _holds_text(values):
        xp, changed = array_module(series), series.copy()
        changed.iloc[move(rows, xp)] = (
            None if values is None else move(_in_range_of(series.dtype, values), xp)
        )
        return changed
    on_host = _changed_series(series.reset_index(drop=True).to_pandas(), rows, values)
    changed = type(series)(on_host)
    changed.index = series.index
    return changed if series.dtype.name == "category" or series.count() == 0 else changed.astype(series.dtype)


def _as_polars(pl: Any, before: Any, series: pd.Series) -> Any:
    after = pl.Series(before.name, pa.array(series))
    return after if series.dtype == object else after.cast(before.dtype)


def _with_arrow_columns(X: Any, columns: dict[int, pd.Series]) -> Any:
    for at, series in columns.items():
        field, after = X.schema.field(at), pa.array(series)
        field = field.with_type(after.type) if series.dtype == object else field
        X = X.set_column(at, field, after.cast(field.type))
    return X


def with_numbers(table: Table, positions: list[int], numbers: Array) -> Table:
    """A table in which those columns hold these [columns][rows]."""
    if len(positions) == table.n_columns:
        return ArrayTable(numbers.T, table.labels)
    frame = table.to_pandas().set_axis(range(table.n_columns), axis=1)
    parts = [frame.drop(columns=positions), pd.DataFrame(to_host(numbers).T, frame.index, positions)]
    return FrameTable(
        pd.concat(parts, axis=1).sort_index(axis=1).set_axis(pd.Index(table.names), axis=1), table.labels
    )
