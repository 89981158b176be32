"""A thin stand-in for cuDF: pandas behind other classes, with the stand-in CuPy's arrays.

It shows whether our code sends each container down the right path. It does not show what cuDF computes.
"""

import cupy
import numpy as np
import pandas as pd
import pyarrow as pa

__version__ = "stand-in"

_HOST_ONLY = {"array", "isetitem", "tolist", "to_list", "infer_objects"}


def _inside(value):
    if type(value) in (tuple, list):
        return type(value)(map(_inside, value))
    if isinstance(value, _Part):
        return value._twin
    return value.get() if isinstance(value, cupy.ndarray) else value


def _outside(value):
    if type(value) is tuple:
        return tuple(map(_outside, value))
    if isinstance(value, np.ndarray):
        return cupy.asarray(value)
    for kind in (DataFrame, Series, RangeIndex, Index):
        if isinstance(value, kind._twin_type):
            return kind._around(value)
    is_accessor = type(value).__name__.endswith(("Indexer", "Accessor", "Properties"))
    return _Part._around(value) if is_accessor else value


def _forwarded(name):
    def method(self, *arguments, **options):
        options = {key: _inside(value) for key, value in options.items()}
        return _outside(getattr(self._twin, name)(*_inside(arguments), **options))

    return method


class _Part:
    """Anything of pandas that leads to more data, such as `iloc`."""

    __getitem__, __setitem__ = _forwarded("__getitem__"), _forwarded("__setitem__")

    @classmethod
    def _around(cls, twin):
        part = object.__new__(cls)
        part._twin = twin
        return part

    def __getattr__(self, name):
        if name in _HOST_ONLY or name.startswith("_"):
            raise AttributeError(f"cuDF has no {name}")
        found = getattr(self._twin, name)
        return _forwarded(name).__get__(self) if type(found).__name__ == "method" else _outside(found)


class _Container(_Part):
    __hash__ = None

    def __init__(self, *arguments, **options):
        self._twin = self._twin_type(
            *_inside(arguments), **{key: _inside(value) for key, value in options.items()}
        )
        _refuse_mixed_objects(self._twin)

    def __setattr__(self, name, value):
        if name == "index":
            self._twin.index = _inside(value)
        else:
            object.__setattr__(self, name, value)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a host NumPy array via __array__ is not allowed.")

    def __iter__(self):
        raise TypeError("cuDF objects are not iterable.")

    @property
    def values(self):
        return self.to_cupy()

    def to_cupy(self, na_value=None):
        return cupy.asarray(self._twin.to_numpy())

    def to_numpy(self):
        return self._twin.to_numpy()

    def to_arrow(self):
        raise NotImplementedError

    def to_pandas(self):
        return self._twin.copy()


for _name in ("len", "eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "rmul", "invert"):
    setattr(_Container, f"__{_name}__", _forwarded(f"__{_name}__"))


class DataFrame(_Container):
    _twin_type = pd.DataFrame
    columns = property(lambda self: self._twin.columns)  # on the host, as in cuDF
    dtypes = property(lambda self: self._twin.dtypes)


class Series(_Container):
    _twin_type = pd.Series

    def factorize(self, sort=False):
        """Up to 26.06, NaN is a value like any other."""
        return _outside(self._twin.factorize(sort=sort, use_na_sentinel=self.dtype.kind != "f"))


class Index(_Container):
    _twin_type = pd.Index


class RangeIndex(Index):
    _twin_type = pd.RangeIndex


def _refuse_mixed_objects(twin):
    columns = [column for _, column in twin.items()] if twin.ndim == 2 else [twin]
    if any(pd.api.types.infer_dtype(column).startswith("mixed") for column in columns):
        raise TypeError("cuDF does not support columns of mixed types.")


def from_pandas(twin):
    _refuse_mixed_objects(twin)
    twin = twin.copy()
    for name, column in twin.items() if twin.ndim == 2 else ():
        if pd.api.types.infer_dtype(column) == "decimal":  # a type of its own, in cuDF
            twin[name] = pd.arrays.ArrowExtensionArray(pa.array(column))
    return _outside(twin)
