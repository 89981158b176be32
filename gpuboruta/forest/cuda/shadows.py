"""Launcher of shadows.cu."""

import numpy as np

from gpuboruta.dataset.dependence import TIME_BLOCKS, Dependence
from gpuboruta.forest.cuda.runtime import Defines, Runtime
from gpuboruta.table import Array

_CELL_TYPES = {1: "unsigned char", 2: "unsigned short", 4: "unsigned int", 8: "unsigned long long"}
_THREADS = 256


def shadow_program(cell_bytes: int) -> tuple[str, Defines]:
    return "shadows.cu", (("CELL", _CELL_TYPES[cell_bytes]),)


def fill_tables(
    runtime: Runtime,
    source: Array,
    out: Array,
    sources: Array,
    keys: Array,
    dependence: Dependence,
    numbers: Array | None = None,
) -> None:
    """`out` is [rounds][positions][rows], with any strides. `numbers` places it in a wider table."""
    n_rounds, width, n_rows = out.shape
    round_stride, position_stride, row_stride = (np.uint64(stride // out.itemsize) for stride in out.strides)
    layout = runtime.struct(
        source=source,
        out=np.uint64(runtime.address(out)),
        sources=sources,
        numbers=np.uint64(0) if numbers is None else numbers,
        keys=keys,
        units=dependence.units,
        members=dependence.members,
        starts=dependence.starts,
        places=dependence.places,
        round_stride=round_stride,
        position_stride=position_stride,
        row_stride=row_stride,
        n_rows=n_rows,
        width=width,
        dependence=dependence.kind,
        n_groups=max(0, len(dependence.starts) - 1),
        gap=n_rows // TIME_BLOCKS,
    )
    blocks = min(-(-width * n_rows // _THREADS), 32 * runtime.multiprocessors)
    runtime.launch(*shadow_program(out.itemsize), "fill_tables", (blocks, n_rounds), _THREADS, layout)
