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
def _unpack_splits(cells: Cells, n_nodes: int, space: Space) -> None:
    """Four words a split, ready for walking: its two children, its column's offset, and itself.

    A child is the index of its own four words, or for a leaf the complement of its node number.
    """
    waiting, n_listed = space.rows, 1  # the tree is grown, so its rows are no longer needed
    waiting[0] = space.nodes[0]
    for at in range(n_nodes // 2):
        node, words = waiting[at], shifted(space.splits, 4 * at)
        for side in range(2):
            child = waiting[n_listed] = space.nodes[(node >> 32) + side]
            words[side] = where(child & LEAF == 0, 4 * n_listed, ~((node >> 32) + side))
            n_listed += child & LEAF == 0
        words[2], words[3] = split_position(node) * cells.column_stride, node & LOW


@inlined
def _walk_rows(cells: Cells, count: int, own: Pointer, donors: Pointer, leaves: Pointer, space: Space) -> int:
    """Walk each row to its leaf, and list a detour wherever a column's donor value first parts from it.

    A detour is listed as its split << 32 | its row in the batch.
    """
    live, n_detours = shifted(leaves, BATCH), 0
    for k in range(count):
        live[k] = k
    while count:
        kept = 0
        for at in range(count):
            k, words = live[at] & LOW, shifted(space.splits, live[at] >> 32)
            column, split = shifted(cells.first, words[2]), words[3]
            side, seen = goes_right(split, column[own[k]]), space.seen[split >> 9]
            parts = (side ^ goes_right(split, column[donors[k]])) & ~(seen >> k)
            space.seen[split >> 9], space.walks[n_detours], child = seen | parts << k, live[at], words[side]
            leaves[k], live[kept] = child, child << 32 | k
            n_detours, kept = n_detours + parts, kept + (child >= 0)
        count = kept
    return n_detours


@inlined
def _walk_detours(cells: Cells, n_detours: int, own: Pointer, donors: Pointer, space: Space) -> Pointer:
    """Returns four words a detour: where it ends, its row's offset, its column's, and the donor's value."""
    live, detours, count = shifted(space.walks, n_detours), shifted(space.walks, 2 * n_detours), 0
    for index in range(n_detours):
        k, words = space.walks[index] & LOW, shifted(space.splits, space.walks[index] >> 32)
        detour, donor = shifted(detours, 4 * index), int64(cells.first[words[2] + donors[k]])
        child = words[goes_right(words[3], donor)]
        detour[0], detour[1], detour[2], detour[3] = child, own[k], words[2], donor
        live[count] = child << 32 | 4 * index
        count += child >= 0
    while count:
        kept = 0
        for at in range(count):
            index, words = live[at] & LOW, shifted(space.splits, live[at] >> 32)
            detour = shifted(detours, index)
            value = where(words[2] == detour[2], detour[3], int64(cells.first[words[2] + detour[1]]))
            child = words[goes_right(words[3], value)]
            detour[0], live[kept] = child, child << 32 | index
            kept += child >= 0
        count = kept
    return detours


@jit
def add_loss_rises(
    cells: Cells, n_nodes: int, n_held: int, key: int, many: bool | None, growth: Growth, space: Space
) -> None:
    """Adds to space.sums. Donors are one permutation of the out-of-bag rows, which serves every column."""
    own, donors, leaves = space.stack, shifted(space.stack, BATCH), shifted(space.stack, 2 * BATCH)
    places = shifted(space.out_of_bag, n_held)
    _unpack_splits(cells, n_nodes, space)
    for first in range(0, n_held, BATCH):
        if space.stop[0]:
            return
        count, rows = min(BATCH, n_held - first), shifted(space.out_of_bag, first)
        permutation(key, n_held, first, count, places)
        for k in range(count):
            own[k], donors[k] = rows[k] * cells.row_stride, space.out_of_bag[places[k]] * cells.row_stride
        n_detours = _walk_rows(cells, count, own, donors, leaves, space)
        detours = _walk_detours(cells, n_detours, own, donors, space)
        for index in range(n_detours):
            k, position = space.walks[index] & LOW, space.splits[(space.walks[index] >> 32) + 3] >> 9
            row, plain, scrambled = int64(rows[k]), space.nodes[~leaves[k]], space.nodes[~detours[4 * index]]
            rise = _loss(scrambled, row, many, growth, space) - _loss(plain, row, many, growth, space)
            space.sums[position] += int64(rise * space.score_weights[row])
            space.seen[position] = 0
