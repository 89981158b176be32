"""Which columns a node tries. Twin of columns.cuh."""

from typing import NamedTuple

from numba import int64

from gpuboruta.forest.base import FLAG_BITS, Growth
from gpuboruta.forest.cpu.compiling import inlined
from gpuboruta.forest.cpu.extensions import LANES, Pointer, bytes_at
from gpuboruta.forest.cpu.keyed import COLUMNS, TURN, below, mix
from gpuboruta.forest.cpu.records import Cells, Workspace


class Order(NamedTuple):
    """A band, and within it an affine map modulo a prime.

    Any two columns meet equally often, for one addition a draw.
    """

    slope: int
    offset: int
    turn: int
    first: int  # the band's first position
    size: int  # its columns


@inlined
def column_order(key: int, growth: Growth) -> Order:
    bits, turn, band, size = mix(key, COLUMNS), below(mix(key, TURN), growth.n_columns), 0, growth.n_columns
    if growth.n_bands > 1:  # spares small tables the divisions
        turn, band = divmod(turn, growth.n_bands)
        size = (growth.n_columns - 1 - band) // growth.n_bands + 1
    slope, offset = 1 + below(bits, growth.prime - 1), below(bits >> 32, growth.prime)
    return Order(slope, offset, turn, band * growth.band_width, size)


@inlined
def _position(order: Order, mapped: int, draw: int, sources: Pointer, growth: Growth) -> int:
    if growth.prime == 0:
        return int64(sources[draw]) >> FLAG_BITS
    while mapped >= order.size:
        mapped = (order.slope * mapped + order.offset) % growth.prime
    return order.first + mapped + order.turn - order.size * (mapped + order.turn >= order.size)


@inlined
def position_of(order: Order, draw: int, sources: Pointer, growth: Growth) -> int:
    return _position(order, (order.slope * draw + order.offset) % max(1, growth.prime), draw, sources, growth)


@inlined
def list_candidates(
    order: Order,
    draw: int,
    mapped: int,
    count: int,
    sources: Pointer,
    cells: Cells,
    growth: Growth,
    space: Workspace,
) -> int:
    """Fills space.candidates from that draw on, and returns the map's next value.

    Spare lanes repeat the first column. They can only tie with it, and so never win.
    """
    listed, first = space.candidates, cells.columns[_position(order, mapped, draw, sources, growth)]
    for lane in range(LANES):
        listed[lane] = first
    for lane in range(count):
        position = _position(order, mapped, draw + lane, sources, growth)
        listed[lane], listed[LANES + lane] = cells.columns[position], cells.tops[position]
        mapped += order.slope - growth.prime * (mapped + order.slope >= growth.prime)
    return mapped


@inlined
def candidate(lane: int, space: Workspace) -> Pointer:
    return bytes_at(space.candidates[lane])


@inlined
def top_of(lane: int, space: Workspace) -> int:
    return space.candidates[LANES + lane]


@inlined
def bin_vectors(count: int, space: Workspace) -> int:
    """How many vectors the candidates' bins fill, counting one more for each start."""
    vectors = 0
    for lane in range(count):
        vectors += (top_of(lane, space) >> 3) + 2
    return vectors
