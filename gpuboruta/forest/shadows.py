"""A round's table for engines that fit other people's models. The native forests use the same code."""

import numpy as np

from gpuboruta.dataset.dependence import Dependence
from gpuboruta.forest.base import tag_sources
from gpuboruta.table import Array, array_module


def lay_out(
    source: Array, out: Array, columns: np.ndarray, is_shadow: np.ndarray, key: int, dependence: Dependence
) -> None:
    """Fill out[position] with source[columns[position]], permuted where it is a shadow.

    `source` is C-ordered [columns][rows], and `out` is [positions][rows] of its type, with any strides.
    A shadow depends on the key and its position alone, and is the same on the host and on the device.
    """
    if (
        source.dtype != out.dtype
        or out.shape != (len(columns), source.shape[1])
        or not source.flags.c_contiguous
    ):
        raise ValueError("out must be [positions][rows] of the source's type, and the source C-ordered.")
    sources, keys = tag_sources(columns, is_shadow), np.array([key], np.uint64)
    if array_module(source) is np:
        from gpuboruta.forest.cpu.shadows import fill_positions

        groups = (dependence.kind, dependence.members, dependence.starts)
        fill_positions(source, out, sources, np.arange(len(sources)), keys[0], *groups)
    else:
        from gpuboruta.forest.cuda.runtime import Runtime
        from gpuboruta.forest.cuda.shadows import fill_tables

        runtime = Runtime()
        fill_tables(
            runtime, source, out[None], runtime.xp.asarray(sources), runtime.xp.asarray(keys), dependence
        )


def shadow_rows(dependence: Dependence, key: int) -> Array:
    """The row that each row of one shadow takes its value from."""
    xp = array_module(dependence.units)
    rows = xp.arange(len(dependence.units), dtype=np.uint32)[None]
    order = xp.empty(rows.shape, np.uint32)
    lay_out(rows, order, np.array([0]), np.array([True]), key, dependence)
    return order[0]
