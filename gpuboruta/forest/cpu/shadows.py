"""A round's table: columns copied, shadows permuted. Twin of shadows.cu."""

import numpy as np
from numba import int64, uint64

from gpuboruta.dataset.dependence import IN_TIME, INDEPENDENT, PANEL, TIME_BLOCKS
from gpuboruta.forest.cpu.compiling import entry, inlined
from gpuboruta.forest.cpu.extensions import LANES, Pointer, bytes_at, pointer, shifted
from gpuboruta.forest.cpu.keyed import SHADOWS, below, mix, permutation

_TILE = 64


@inlined
def _there_and_back(steps: int, n: int) -> int:
    """A walk along n places that turns at each end. Shifted so, a series keeps its drift and has no jump."""
    along = steps % (2 * n)
    return min(along, 2 * n - 1 - along)


@inlined
def _swap_groups(
    column: Pointer,
    filled: np.ndarray,
    key: int,
    in_time: bool,
    members: np.ndarray,
    starts: np.ndarray,
    others: Pointer,
) -> None:
    """Each group takes another's rows: shifted in time, or else shuffled and spread evenly over its own.

    Either way a row's place says nothing of its donor's, or a sorted design would be its own shadow.
    """
    n_groups = len(starts) - 1
    shuffled = shifted(others, n_groups)
    permutation(key, n_groups, int64(0), n_groups, others)
    for own in range(n_groups):
        first, other_first = int64(starts[own]), int64(starts[others[own]])
        size, other_size = starts[own + 1] - first, starts[others[own] + 1] - other_first
        group_key = mix(key, own)
        shift = below(group_key >> 32, 2 * other_size)
        if not in_time:
            permutation(group_key, size, int64(0), size, shuffled)
        for place in range(size):
            if in_time:
                taken = _there_and_back(place + shift, other_size)
            else:
                taken = (shuffled[place] * other_size + shift // 2) // size
            filled[members[first + place]] = column[members[other_first + taken]]


@entry
def fill_positions(
    source: np.ndarray,
    out: np.ndarray,
    sources: np.ndarray,
    positions: np.ndarray,
    key: int,
    kind: int,
    members: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fills out[at] with the column or the shadow at positions[at]."""
    n = source.shape[1]
    order = np.empty(n + len(starts) + 2 * LANES, np.uint32)
    for at in range(len(positions)):
        position = positions[at]
        column, filled = pointer(source[sources[position] >> 1]), out[at]
        shadow_key = mix(mix(int64(key), SHADOWS), int64(position))
        if not sources[position] & 1:
            for row in range(n):
                filled[uint64(row)] = column[row]
        elif kind == IN_TIME:
            gap = n // TIME_BLOCKS
            shift = gap + below(shadow_key, 2 * (n - gap) + 1)
            for row in range(n):
                filled[uint64(row)] = column[_there_and_back(row + shift, n)]
        elif kind != INDEPENDENT:
            _swap_groups(column, filled, shadow_key, kind == PANEL, members, starts, pointer(order))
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
