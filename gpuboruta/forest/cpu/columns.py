"""Which columns a node tries. Twin of columns.cuh."""

from numba import int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.job import Cells, Space
from gpuboruta.forest.cpu.keyed import COLUMNS, TURN, below, mix
from gpuboruta.forest.cpu.lanes import LANES, Pointer, inlined

Order = tuple[int, int, int]


@inlined
def column_order(key: int, growth: Growth) -> Order:
    """An affine map modulo a prime: any two columns meet equally often, for one addition a draw."""
    bits = mix(key, COLUMNS)
    return (
        1 + below(bits, growth.prime - 1),
        below(bits >> 32, growth.prime),
        below(mix(key, TURN), growth.width),
    )


@inlined
def _position(order: Order, mapped: int, draw: int, sources: Pointer, growth: Growth) -> int:
    if growth.prime == 0:
        return int64(sources[draw]) >> 1
    slope, offset, turn = order
    while mapped >= growth.width:
        mapped = (slope * mapped + offset) % growth.prime
    return mapped + turn - growth.width * (mapped + turn >= growth.width)


@inlined
def position_of(order: Order, draw: int, sources: Pointer, growth: Growth) -> int:
    return _position(order, (order[0] * draw + order[1]) % max(1, growth.prime), draw, sources, growth)


@inlined
def next_candidates(
    order: Order,
    draw: int,
    mapped: int,
    limit: int,
    sources: Pointer,
    cells: Cells,
    growth: Growth,
    space: Space,
) -> tuple[int, int, int]:
    """List up to LANES candidates: their codes, then their positions. Returns their count, and the new state.

    A column with missing values is two candidates, one for each side that those can take.
    """
    count, listed = 0, space.candidates
    while draw < limit and count + growth.any_missing < LANES:
        position = _position(order, mapped, draw, sources, growth)
        listed[count], listed[LANES + count] = draw << 9, position
        count += 1
        if growth.any_missing:
            listed[count], listed[LANES + count] = draw << 9 | 256, position
            count += cells.tops[position] == 255
        draw += 1
        mapped += order[0] - growth.prime * (mapped + order[0] >= growth.prime)
    return count, draw, mapped
