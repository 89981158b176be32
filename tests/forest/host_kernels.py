"""Launches a CUDA kernel's own source on the host, through the shim in shim/."""

import ctypes
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.forest.host_build import build, lines_at

_one_at_a_time = threading.Lock()  # a library has one set of fibres


class KernelFault(RuntimeError):
    """A launch that a GPU would refuse, or whose result there would be undefined."""


class Allocation(NamedTuple):
    array: np.ndarray  # with no gaps
    written: np.ndarray | None = None  # a flag per byte, which checked launches read and set; None is all set


class Counts(ctypes.Structure):
    """Sums over launches. docs/kernels.md defines each."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in (
            *("requested", "missed", "global_atomics", "shared_atomics"),
            *("instructions", "busy_lanes", "barriers"),
        )
    )


class _Launch(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint) for name in ("grid_x", "grid_y", "threads", "shared_bytes")),
        *((name, ctypes.c_size_t) for name in ("fields", "field_bytes", "arrays", "n_arrays")),
        ("counts", ctypes.POINTER(Counts)),
        ("cache_per_warp", ctypes.c_size_t),
    )


class _Fault(ctypes.Structure):
    _fields_ = (("what", ctypes.c_char_p), ("code", ctypes.c_size_t), ("earlier_code", ctypes.c_size_t))


def launch(
    source: str,
    kernel: str,
    grid: tuple[int, ...],
    threads: int,
    fields: np.ndarray,
    shared: int = 0,
    checked: bool = False,
    allocations: Iterable[Allocation] = (),
    counts: Counts | None = None,
    cache_per_warp: int = 0,
) -> None:
    """Runs the kernel on `fields`, its one struct, or raises KernelFault.

    A checked kernel may touch no global memory but `allocations`. Without any, bounds and global memory
    go unchecked. With `counts`, the kernel is not checked, and its accesses are added to them.
    """
    regions = np.array(
        [
            (array.ctypes.data, array.nbytes, 0 if written is None else written.ctypes.data)
            for array, written in allocations
        ],
        np.uintp,
    )
    grid_x, grid_y = (*grid, 1) if len(grid) == 1 else grid
    request = _Launch(
        grid_x, grid_y, threads, shared, fields.ctypes.data, fields.nbytes, regions.ctypes.data, len(regions)
    )
    mode = "checked" if checked else "plain"
    if counts is not None:
        mode, request.counts, request.cache_per_warp = "counted", ctypes.pointer(counts), cache_per_warp
    with _one_at_a_time:
        path, library = _load(source, mode)
        function = getattr(library, f"launch_{kernel}")
        function.restype = _Fault
        fault = function(ctypes.byref(request))
    if fault.what:
        places = {"at": fault.code, "after": fault.earlier_code}
        quoted = [
            f"\n  {word}: " + "\n    from: ".join(lines_at(path, code, source))
            for word, code in places.items()
            if code and checked
        ]
        raise KernelFault(f"{kernel}: {fault.what.decode()}{''.join(quoted)}")


@cache
def _load(source: str, mode: str) -> tuple[Path, ctypes.CDLL]:
    path = build(source, mode)
    return path, ctypes.CDLL(str(path))
