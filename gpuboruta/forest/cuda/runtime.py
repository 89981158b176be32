"""Compiling and launching kernels. Tests swap in a runtime that runs the same source on the host."""

import re
from functools import cache
from importlib import import_module, resources
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from gpuboruta.core.device import free_memory
from gpuboruta.table import Array

Defines: TypeAlias = tuple[tuple[str, int | str], ...]

# Fused multiply-adds would round differently from the CPU twin.
COMPILER_OPTIONS = ("--std=c++17", "--fmad=false")


def source_of(files: str, defines: Defines) -> str:
    """The named files as one text, headers in place, since CuPy's cache would not notice a changed header."""
    seen: set[str] = set()

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = (
            resources.files(__package__)
            .joinpath(name)
            .read_text(encoding="utf-8")
            .replace("#pragma once", "")
        )
        return re.sub(r'^#include "(.+)"$', lambda match: expand(match[1]), text, flags=re.MULTILINE)

    return "".join(f"#define {name} {value}\n" for name, value in defines) + "".join(
        map(expand, files.split())
    )


class Runtime:
    def __init__(self) -> None:
        self.xp: ModuleType = import_module("cupy")
        device = self.xp.cuda.Device().id
        self.architecture, self.multiprocessors, self.threads_per_multiprocessor = _shape_of(device)

    def free_memory(self) -> int:
        return free_memory(self.xp)

    def address(self, array: Array) -> int:
        return array.data.ptr

    def to_host(self, array: Array) -> np.ndarray:
        return array.get()

    def upload(self, values: np.ndarray, array: Array) -> None:
        array.set(values)

    def launch(
        self,
        files: str,
        defines: Defines,
        kernel: str,
        grid: tuple[int, ...],
        threads: int,
        fields: np.ndarray,
        shared: int = 0,
    ) -> None:
        """Every kernel takes one struct, by value."""
        _kernel(files, defines, kernel, self.xp.cuda.Device().id)(
            grid, (threads,), (fields,), shared_mem=shared
        )

    def struct(self, **fields: Any) -> np.ndarray:
        """A C struct in this order: arrays become pointers (null if empty), int u32, and float double."""
        values = {name: self._scalar(value) for name, value in fields.items()}
        layout = np.dtype([(name, value.dtype) for name, value in values.items()], align=True)
        return np.array([tuple(values.values())], layout)

    def _scalar(self, value: Any) -> np.generic:
        if isinstance(value, np.generic):
            return value
        if isinstance(value, int | float):
            return np.uint32(value) if isinstance(value, int) else np.float64(value)
        if not isinstance(value, self.xp.ndarray) or not value.flags.c_contiguous:
            raise TypeError("A kernel's arrays must be contiguous and on its device.")
        return np.uint64(self.address(value) if value.size else 0)


@cache
def _shape_of(device: int) -> tuple[int, int, int]:
    card = import_module("cupy").cuda.Device(device)
    counts = card.attributes
    return int(card.compute_capability), counts["MultiProcessorCount"], counts["MaxThreadsPerMultiProcessor"]


@cache
def _module(files: str, defines: Defines) -> Any:
    return import_module("cupy").RawModule(code=source_of(files, defines), options=COMPILER_OPTIONS)


@cache
def _kernel(files: str, defines: Defines, name: str, device: int) -> Any:
    return _module(files, defines).get_function(name)
