"""Code written once over NumPy and CuPy takes the module as `xp`."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array


def library_of(data: object) -> str:
    """The top-level package that defines the object's type, found without importing anything."""
    return type(data).__module__.partition(".")[0]


def array_module(data: object) -> ModuleType:
    """CuPy for arrays and frames that live on the device, otherwise NumPy."""
    return import_module("cupy") if library_of(data) in ("cupy", "cupyx", "cudf") else np


def to_host(array: Array) -> np.ndarray:
    return np.asarray(array) if array_module(array) is np else array.get()


def move(array: Array, xp: ModuleType) -> Array:
    """The array on xp's side, copied only if it is on the other."""
    if xp is np:
        return to_host(array)
    too_wide = isinstance(array, np.ndarray) and array.dtype == np.longdouble  # CuPy has no such type
    return xp.asarray(array, np.float64 if too_wide else None)


def count_codes(codes: Array, minlength: int = 0) -> Array:
    """`bincount`, for codes that may be as many as the rows."""
    xp = array_module(codes)
    if xp is np:
        return np.bincount(codes, minlength=minlength)
    # Without weights CuPy calls CUB, which keeps every count once per block: gigabytes for a million
    # codes, and writes out of bounds for several million (NVIDIA/cccl#9559).
    return xp.bincount(codes, xp.ones(len(codes)), minlength).astype(np.int64)


def unwrap_proxy(data: Any) -> Any:
    """The device object behind a `cudf.pandas` proxy; anything else as it is."""
    accelerator = sys.modules.get("cudf.pandas")
    if accelerator is not None and accelerator.is_proxy_object(data):
        return data.as_gpu_object()
    return data
