"""A tree's loss on the rows it has not seen, and its rise when a column is scrambled. Twin of score.cu.

Many walks advance a step at a time, side by side, so none waits for its own loads or ends on a
mispredicted branch.
"""

from numba import int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu import gini, variance
from gpuboruta.forest.cpu.job import LEAF, LOW, Cells, Space, goes_right, split_position
from gpuboruta.forest.cpu.keyed import permutation
from gpuboruta.forest.cpu.lanes import Pointer, inlined, jit, shifted, where

BATCH = 64  # rows at a time: one bit each in space.seen


@inlined
def _loss(leaf: int, row: int, many: bool | None, growth: Growth, space: Space) -> float:
    if many is None:
        return variance.leaf_loss(leaf, int64(space.y[row]), growth)
    return gini.leaf_loss(leaf, int64(space.y[row]), growth, space)


@jit
def held_out_loss(cells: Cells, n_held: int, many: bool | None, growth: Growth, space: Space) -> int:
    total = 0
    for k in range(n_held):
        row, node = int64(space.out_of_bag[k]), space.nodes[0]
        while not node & LEAF:
            value = cells.first[row * cells.row_stride + split_position(node) * cells.column_stride]
            node = space.nodes[(node >> 32) + goes_right(node, value)]
        total += int64(_loss(node, row, many, growth, space) * space.score_weights[row])
    return total


@inlined
def _walk_rows(cells: Cells, count: int, own: Pointer, donors: Pointer, leaves: Pointer, space: Space) -> int:
    """Walk each row to its leaf, and list a detour wherever a column's donor value first parts from it.

    A detour is two words: node << 32 | its own index, and position << 16 | donor value << 8 | batch row.
    """
    live, n_detours = shifted(leaves, BATCH), 0
    for k in range(count):
        live[k] = k
    while count:
        kept = 0
        for at in range(count):
            k, node = live[at] & LOW, space.nodes[live[at] >> 32]
            goes_on = int64(node & LEAF == 0)
            position = split_position(node) * goes_on
            column = shifted(cells.first, position * cells.column_stride)
            side, donor = goes_right(node, column[own[k]]), int64(column[donors[k]])
            parts = (side ^ goes_right(node, donor)) & goes_on & ~(space.seen[position] >> k)
            space.seen[position] |= parts << k
            space.walks[2 * n_detours] = ((node >> 32) + 1 - side) << 32 | n_detours
            space.walks[2 * n_detours + 1] = position << 16 | donor << 8 | k
            leaves[k], live[kept] = node, ((node >> 32) + side) << 32 | k
            n_detours, kept = n_detours + parts, kept + goes_on
        count = kept
    return n_detours


@inlined
def _walk_detours(cells: Cells, n_detours: int, own: Pointer, ends: Pointer, space: Space) -> None:
    walks, count = space.walks, n_detours
    while count:
        kept = 0
        for at in range(count):
            index, node = walks[2 * at] & LOW, space.nodes[walks[2 * at] >> 32]
            detour, goes_on = walks[2 * index + 1], int64(node & LEAF == 0)
            position = split_position(node) * goes_on
            value = int64(cells.first[position * cells.column_stride + own[detour & 255]])
            side = goes_right(node, where(position == detour >> 16, detour >> 8, value))
            ends[index], walks[2 * kept] = node, ((node >> 32) + side) << 32 | index
            kept += goes_on
        count = kept


@jit
def add_loss_rises(
    cells: Cells, n_held: int, key: int, many: bool | None, growth: Growth, space: Space
) -> None:
    """Adds to space.sums. Donors are one permutation of the out-of-bag rows, which serves every column."""
    own, donors, leaves = space.stack, shifted(space.stack, BATCH), shifted(space.stack, 2 * BATCH)
    places = shifted(space.out_of_bag, n_held)
    for first in range(0, n_held, BATCH):
        if space.stop[0]:
            return
        count, rows = min(BATCH, n_held - first), shifted(space.out_of_bag, first)
        permutation(key, n_held, first, count, places)
        for k in range(count):
            own[k], donors[k] = rows[k] * cells.row_stride, space.out_of_bag[places[k]] * cells.row_stride
        n_detours = _walk_rows(cells, count, own, donors, leaves, space)
        ends = shifted(space.walks, 2 * n_detours + 2)
        _walk_detours(cells, n_detours, own, ends, space)
        for index in range(n_detours):
            detour = space.walks[2 * index + 1]
            row, plain = int64(rows[detour & 255]), leaves[detour & 255]
            rise = _loss(ends[index], row, many, growth, space) - _loss(plain, row, many, growth, space)
            space.sums[detour >> 16] += int64(rise * space.score_weights[row])
            space.seen[detour >> 16] = 0
