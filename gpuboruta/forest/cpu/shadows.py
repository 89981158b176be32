"""A round's table: columns copied, shadows permuted. Twin of shadows.cu."""

import numpy as np
from numba import int64, uint64

from gpuboruta.dataset.dependence import GROUPED, IN_TIME, TIME_BLOCKS
from gpuboruta.forest.cpu.compiling import entry
from gpuboruta.forest.cpu.extensions import LANES, bytes_at, pointer
from gpuboruta.forest.cpu.keyed import SHADOWS, below, mix, permutation

_TILE = 64


@entry
def fill_positions(
    source: np.ndarray,
    out: np.ndarray,
    sources: np.ndarray,
    positions: np.ndarray,
    key: int,
    kind: int,
    units: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
) -> None:
    """Fills out[at] with the column or the shadow at positions[at]."""
    n = source.shape[1]
    order = np.empty(n + 2 * LANES, np.uint32)
    for at in range(len(positions)):
        position = positions[at]
        column, filled = pointer(source[sources[position] >> 1]), out[at]
        shadow_key = mix(mix(int64(key), SHADOWS), int64(position))
        if not sources[position] & 1:
            for row in range(n):
                filled[uint64(row)] = column[row]
        elif kind == IN_TIME:  # a shift along the column and back again keeps its drift, with no jump
            gap = n // TIME_BLOCKS
            shift = gap + below(shadow_key, 2 * (n - gap) + 1)
            for row in range(n):
                along = (row + shift) % (2 * n)
                filled[uint64(row)] = column[min(along, 2 * n - 1 - along)]
        elif kind == GROUPED:  # each group takes another's rows, stretched to its own size
            permutation(shadow_key, len(starts) - 1, int64(0), len(starts) - 1, pointer(order))
            for row in range(n):
                own, other = int64(units[row]), int64(order[units[row]])
                size, other_size = (
                    int64(starts[own + 1] - starts[own]),
                    int64(starts[other + 1] - starts[other]),
                )
                filled[uint64(row)] = column[members[starts[other] + places[row] * other_size // size]]
        else:
            permutation(shadow_key, n, int64(0), n, pointer(order))
            for row in range(n):
                filled[uint64(row)] = column[order[uint64(row)]]


@entry
def transpose_rows(columns: np.ndarray, by_row: np.ndarray, first: int, last: int) -> None:
    """`columns` holds each position's address."""
    width, out = len(columns), pointer(by_row)
    for start in range(first, last, _TILE):
        for position in range(width):
            column = bytes_at(columns[position])
            for row in range(start, min(start + _TILE, last)):
                out[row * width + position] = column[row]
