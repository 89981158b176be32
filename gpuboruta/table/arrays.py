"""Code written once over NumPy and CuPy takes the module as `xp`."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array


def library_of(data: object) -> str:
    """The top-level package that defines the object's type, found without importing anything.

    A `cudf.pandas` proxy belongs to the library that it imitates.
    """
    return type(data).__module__.removeprefix("cudf.pandas._wrappers.").partition(".")[0]


def array_module(data: object) -> ModuleType:
    """CuPy for arrays and frames that live on the device, otherwise NumPy."""
    if type(data) is np.ndarray:  # the commonest call, made thousands of times in a small fit
        return np
    return import_module("cupy") if library_of(data) in ("cupy", "cupyx", "cudf") else np


def on_host(data: Any) -> Any:
    """The pandas, NumPy or SciPy twin of a device container; anything else as it is."""
    if array_module(data) is np:
        return data
    return as_proxy(data.to_pandas()) if library_of(data) == "cudf" else data.get()


def for_scikit_learn(data: Any) -> Any:
    """The same data in a container that scikit-learn 1.6 can take rows of and score."""
    return as_proxy(data.to_pandas()) if library_of(data) == "pyarrow" else on_host(data)


def to_host(array: Array) -> np.ndarray:
    return np.asarray(on_host(array))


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


def is_proxy(data: object) -> bool:
    accelerator = sys.modules.get("cudf.pandas")
    return accelerator is not None and accelerator.is_proxy_object(data)


def unwrap_proxy(data: Any) -> Any:
    """What is behind a `cudf.pandas` proxy: a frame's cuDF object, or the host copy that every array has."""
    if not is_proxy(data):
        return data
    if library_of(data) == "numpy":
        return data.as_cpu_object()
    try:
        return data.as_gpu_object()
    except Exception:  # cuDF refuses data in many ways, and the accelerator falls back on any of them
        return data


def as_proxy(data: Any) -> Any:
    """While `cudf.pandas` is on, only its proxies count as pandas objects."""
    accelerator = sys.modules.get("cudf.pandas")
    return data if accelerator is None else accelerator.as_proxy_object(data)
