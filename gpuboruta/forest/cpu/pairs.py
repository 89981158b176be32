"""Small nodes: a lane per candidate, and every row's value tried as the cut.

Each array holds a vector per row.
"""

from gpuboruta.dataset.binning import MISSING
from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.compiling import inlined, jit
from gpuboruta.forest.cpu.cuts import counts_rows
from gpuboruta.forest.cpu.extensions import (
    LANES,
    Lanes,
    Pointer,
    any_lane,
    gather,
    lane_numbers,
    load,
    shifted,
    splat,
    store,
    where,
)
from gpuboruta.forest.cpu.records import ADDED, LEFT_ROWS, VALUES, NodeRows, Workspace, strip

MOST_PAIRED_ROWS = 64  # with three spare vectors, they fit a strip


@inlined
def of_row(vectors: Pointer, k: int) -> Pointer:
    return shifted(vectors, k * LANES)


@inlined
def read_values(turn: int, node: NodeRows, growth: Growth, space: Workspace) -> bool:
    """Fills VALUES and LEFT_ROWS, for turn 0 and then for 1. False if that turn would change nothing."""
    values, highest = strip(space, VALUES), splat(0)
    if turn:
        for k in range(node.size):
            value = load(of_row(values, k))
            highest = where(highest < value, value, highest)
            store(of_row(values, k), value + splat(1) & splat(255))
        if not any_lane(highest == splat(MISSING)):
            return False
    else:
        for k in range(node.size):
            store(of_row(values, k), gather(space.candidates, space.offsets[k]))
    if counts_rows(node, growth):
        for k in range(node.size):
            store(of_row(strip(space, ADDED), k), splat(1))
        sum_up_to_each(values, strip(space, ADDED), strip(space, LEFT_ROWS), node.size)
    return True


@inlined
def code_of_row(k: int, turn: int, space: Workspace) -> Lanes:
    return lane_numbers() << splat(9) | splat(turn << 8) | load(of_row(strip(space, VALUES), k))


@jit
def sum_up_to_each(values: Pointer, added: Pointer, sums: Pointer, m: int) -> None:
    """For each row, what all rows add whose value is at most its own. Four at a time share their loads."""
    nothing = splat(0)
    for first in range(0, m, 4):
        cuts, out = of_row(values, first), of_row(sums, first)
        a, b, c, d = load(cuts), load(of_row(cuts, 1)), load(of_row(cuts, 2)), load(of_row(cuts, 3))
        a_sum, b_sum, c_sum, d_sum = nothing, nothing, nothing, nothing
        for k in range(m):
            value, amount = load(of_row(values, k)), load(of_row(added, k))
            a_sum, b_sum = (
                a_sum + where(a < value, nothing, amount),
                b_sum + where(b < value, nothing, amount),
            )
            c_sum, d_sum = (
                c_sum + where(c < value, nothing, amount),
                d_sum + where(d < value, nothing, amount),
            )
        store(out, a_sum)
        store(of_row(out, 1), b_sum)
        store(of_row(out, 2), c_sum)
        store(of_row(out, 3), d_sum)
