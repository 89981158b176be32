"""Any container behind one interface. Columns are encoded when asked for, so no large table is copied."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse

from gpuboruta.table import columns as encode
from gpuboruta.table.arrays import (
    Array,
    array_module,
    is_proxy,
    library_of,
    move,
    on_host,
    to_host,
    unwrap_proxy,
)
from gpuboruta.table.columns import EXACT_INTEGERS, Kind

Columns: TypeAlias = slice | Sequence[int] | np.ndarray

_SMALL_FRAME_CELLS = 2**22


class Table(ABC):
    """A read-only view of the caller's data. What it returns may share their memory: do not write to it."""

    is_sparse = False

    def __init__(self, data: Any, labels: list[Hashable] | None = None, index: Any = None) -> None:
        self.data = data
        self.labels = labels  # None where the container has no column names
        self.index = index  # None where it has no row labels
        self.n_rows, self.n_columns = data.shape
        self.xp: ModuleType = array_module(data)

    @cached_property
    def names(self) -> list[Hashable]:
        return [f"x{column}" for column in range(self.n_columns)] if self.labels is None else self.labels

    @cached_property
    def kinds(self) -> list[Kind]:
        return [encode.kind_of_dtype(self.data.dtype)] * self.n_columns

    @abstractmethod
    def sort_keys(self, columns: Columns = slice(None)) -> Array:
        """[columns][rows] of any numeric type, ordered and tied exactly as the values; NaN is missing."""

    def numbers(self, columns: Columns = slice(None)) -> Array:
        """[columns][rows] of floats, with NaN for missing, codes for categories and seconds for dates."""
        keys = self.sort_keys(columns)
        return keys if keys.dtype in (np.float32, np.float64) else keys.astype(np.float64)

    def factorize(self, column: int) -> tuple[Array, list[Any]]:
        """Each row's place among the column's levels, or -1 where it is missing; and those levels."""
        return encode.factorize_numbers(self.sort_keys([column])[0])

    def levels(self, column: int) -> list[Any]:
        """What a category's codes 0, 1, ... stand for; for another kind, its sorted distinct values."""
        return self.factorize(column)[1]

    @property
    def array(self) -> Array | None:
        """[rows][columns], where the container already holds its cells as one array of numbers."""
        return None

    @property
    def unordered(self) -> list[int]:
        """The columns of unordered categories, or of text other than dates: their codes have no order."""
        return []

    def is_missing(self, columns: Columns = slice(None)) -> Array:
        """[columns][rows]."""
        return self.xp.isnan(self.numbers(columns))

    def take(self, rows: Array) -> "Table":
        return type(self)(take_rows(self.data, to_host(rows)), self.labels)

    def to_pandas(self) -> pd.DataFrame:
        """A frame on the host, whose columns may be replaced."""
        return pd.DataFrame(to_host(self.numbers()).T, columns=pd.Index(self.names))

    def blocks(self, cells: int) -> Iterator[slice]:
        """Runs of columns that hold about this many cells each."""
        step = max(1, cells // max(1, self.n_rows))
        for start in range(0, self.n_columns, step):
            yield slice(start, min(start + step, self.n_columns))


class ArrayTable(Table):
    def sort_keys(self, columns: Columns = slice(None)) -> Array:
        return self.data[:, columns].T

    @property
    def array(self) -> Array:
        return self.data


class SparseTable(Table):
    is_sparse = True

    @cached_property
    def _by_column(self) -> Any:
        return self.data.tocsc()

    def sort_keys(self, columns: Columns = slice(None)) -> Array:
        return self._by_column[:, columns].toarray().T


class FrameTable(Table):
    """A pandas or cuDF frame."""

    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.data.dtypes)

    @cached_property
    def kinds(self) -> list[Kind]:
        kinds = []
        for column, dtype in enumerate(self._dtypes):
            try:
                is_object = isinstance(dtype, np.dtype) and dtype.kind == "O"
                kinds.append(
                    encode.kind_of(self.series(column)) if is_object else encode.kind_of_dtype(dtype)
                )
            except ValueError as error:
                raise ValueError(f"Column {self.names[column]!r}: {error}") from None
        return kinds

    def series(self, column: int) -> Any:
        return self.data.iloc[:, int(column)]

    def numbers(self, columns: Columns = slice(None)) -> Array:
        return self._encoded(columns, exact=False)

    def sort_keys(self, columns: Columns = slice(None)) -> Array:
        return self._encoded(columns, exact=True)

    def factorize(self, column: int) -> tuple[Array, list[Any]]:
        if self._dtypes[column].kind == "f":  # cuDF, and Arrow inside pandas, would keep NaN as a level
            return super().factorize(column)
        codes, levels = encode.factorize(self.series(column), self.kinds[column])
        return unwrap_proxy(codes), on_host(levels).tolist()

    @property
    def array(self) -> Array | None:
        is_one_array = self.xp is np and len(set(self._dtypes)) == 1 and self._is_plain[0]
        return self.data.to_numpy() if is_one_array else None

    @cached_property
    def unordered(self) -> list[int]:
        categories = (column for column, kind in enumerate(self.kinds) if kind == "category")
        free = (column for column in categories if not getattr(self._dtypes[column], "ordered", False))
        return [column for column in free if not encode.holds_dates_as_text(self.series(column))]

    def is_missing(self, columns: Columns = slice(None)) -> Array:
        return self.data.iloc[:, columns].isna().values.T

    def to_pandas(self) -> pd.DataFrame:
        return on_host(self.data).set_axis(pd.Index(self.names), axis=1)

    @cached_property
    def _is_plain(self) -> np.ndarray:
        return np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in self._dtypes])

    def _encoded(self, columns: Columns, exact: bool) -> Array:
        positions = np.arange(self.n_columns)[columns]
        plain = self._is_plain[positions]  # converted in one call, since a wide frame has thousands
        if plain.all():
            out = self._plain_numbers(columns if isinstance(columns, slice) else positions)
        else:
            out = self.xp.empty((len(positions), self.n_rows))
            if plain.any():
                out[plain] = self._plain_numbers(positions[plain])
        alone = ~plain
        integers = np.flatnonzero([self.kinds[column] == "integer" for column in positions] & plain)
        if exact and len(integers):
            alone[integers] = to_host((abs(out[integers]) >= EXACT_INTEGERS).any(axis=1))
        if plain.all() and alone.any():
            out = out.copy()
        encoder = encode.sort_keys_of if exact else encode.numbers_of
        for at in np.flatnonzero(alone):
            out[at] = encoder(self.series(positions[at]), self.kinds[positions[at]])
        return out

    @cached_property
    def _small_and_plain(self) -> np.ndarray | None:
        """All at once: pandas converts a frame several times faster than it takes columns out of it."""
        if self.xp is np and self.n_rows * self.n_columns <= _SMALL_FRAME_CELLS and self._is_plain.all():
            return to_host(self.data.to_numpy(dtype=np.float64)).T
        return None

    def _plain_numbers(self, columns: Columns) -> Array:
        if self._small_and_plain is not None:
            return self._small_and_plain[columns]
        part = self.data.iloc[:, columns]
        if self.xp is np:
            return to_host(part.to_numpy(dtype=np.float64)).T
        # Cast first: cuDF 26.02's to_cupy(dtype=...) reinterprets the bytes of a frame of one type.
        return part.astype("float64").to_cupy().T


def as_table(X: Any) -> Table:
    """Wrap a NumPy, pandas, Polars, PyArrow, CuPy, cuDF or SciPy sparse table, or a list of rows."""
    table = X if isinstance(X, Table) else _wrap(unwrap_proxy(X))
    if table.n_columns == 0:
        raise ValueError(f"X has 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is required.")
    if table.labels is not None and len(set(table.labels)) < table.n_columns:
        repeated = [name for name, count in Counter(table.labels).items() if count > 1]
        raise ValueError(f"X has duplicate column names: {repeated[:5]}. Give each column its own name.")
    return table


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or (library_of(X) == "cudf" and X.ndim == 2)


def _is_sparse(X: Any) -> bool:
    return scipy.sparse.issparse(X) or library_of(X) == "cupyx"


def _wrap(X: Any) -> Table:
    if is_frame(X):
        return FrameTable(X, X.columns.tolist(), X.index)
    if _is_sparse(X):
        return SparseTable(_two_dimensional(X))
    if library_of(X) in ("dask", "dask_cudf"):
        raise TypeError("X is a Dask collection, which only Boruta reads in place: call X.compute() first.")
    if library_of(X) == "polars" and hasattr(X, "collect"):
        raise TypeError("X is a lazy frame: call X.collect() first.")
    if library_of(X) in ("polars", "pyarrow") and len(X.shape) == 2:
        return _from_arrow(X)
    if isinstance(X, dict) or getattr(getattr(X, "dtype", None), "names", None):
        frame = pd.DataFrame(X)
        return FrameTable(frame, list(frame.columns))
    array = _two_dimensional(_as_array(X))
    if array.dtype.kind in "fiub":
        return ArrayTable(array)
    return FrameTable(pd.DataFrame(array))


def _from_arrow(X: Any) -> Table:
    import pyarrow as pa

    if library_of(X) == "polars" and len(dtypes := set(X.dtypes)) == 1 and dtypes.pop().is_float():
        return ArrayTable(X.to_numpy(), X.columns)  # a wide frame is far quicker this way
    arrow = X.to_arrow() if library_of(X) == "polars" else pa.table(X)
    for at, field in enumerate(arrow.schema):  # PyArrow 17 gives pandas no unsigned codes, as Polars has
        if pa.types.is_dictionary(field.type):
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            arrow = arrow.set_column(at, field.name, arrow.column(at).cast(signed))
    # Arrow-backed columns keep large integers, decimals and old dates exact.
    frame = arrow.to_pandas(
        ignore_metadata=True,
        split_blocks=True,
        types_mapper=lambda of: (
            None if pa.types.is_dictionary(of) or pa.types.is_floating(of) else pd.ArrowDtype(of)
        ),
    )
    return FrameTable(frame, list(arrow.column_names))


def _as_array(X: Any) -> Array:
    if library_of(X) == "cudf" or (not is_proxy(X) and hasattr(X, "__cuda_array_interface__")):
        return import_module("cupy").asarray(X)
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.array(np.nan, X.dtype if X.dtype.kind == "f" else object), X.data)
    array = np.asarray(X)
    # NumPy would turn a list's numbers into text, or round its large integers, to find one type.
    rounded = array.dtype.kind == "f" and isinstance(X, list | tuple) and (abs(array) >= EXACT_INTEGERS).any()
    if rounded or (array.dtype.kind in "US" and isinstance(X, list | tuple)):
        return np.array(X, dtype=object)
    return array


def _two_dimensional(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but it has {X.ndim} dimension(s). "
            "Reshape your data: X.reshape(-1, 1) makes one column."
        )
    return X


def take_columns(X: Any, positions: np.ndarray) -> Any:
    """Those columns of X, in X's own kind of container and on its own device."""
    if library_of(X) in ("dask", "dask_cudf"):
        return getattr(X, "iloc", X)[:, positions.tolist()]
    if is_frame(X):
        return X.iloc[:, positions]
    if _is_sparse(X):
        return X.tocsc()[:, positions].asformat(X.format)
    if library_of(X) == "pyarrow":
        return X.select(positions.tolist())
    if library_of(X) == "polars":  # by position: as a name, "*" would match every column
        return type(X)([X.to_series(at) for at in positions.tolist()])
    if isinstance(X, np.ndarray) and X.dtype.names is None:
        return X[:, positions]
    table = as_table(X)
    return table.data.iloc[:, positions] if table.labels is not None else _as_array(X)[:, positions]


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """Those rows of a table or a vector, in the container they came in, which a user's model may rely on."""
    if isinstance(data, Table):
        return data.take(rows)
    if hasattr(data, "iloc") or isinstance(data, dict):
        return (pd.DataFrame(data) if isinstance(data, dict) else data).iloc[rows]
    if isinstance(data, list | tuple | range):
        return [data[row] for row in rows]
    if library_of(data) == "pyarrow":
        return data.take(rows)
    return (data.tocsr() if _is_sparse(data) else data)[move(rows, array_module(data))]
