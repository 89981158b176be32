"""A tree's loss on the rows it has not seen, and its rise when a column is scrambled. Twin of score.cu.

A held-out row borrows the scrambled column's value from another, its donor. Rather than walk the tree
again for every column, the row walks once, and notes where each column's donor value first goes the
other way:

    split on the row's path   row   donor
    x0 <= 5                    3      4     both go left
    x1 <= 2                    1      8     they part: x1's detour starts at the right child
    x0 <= 3                    3      4     they part: x0's detour starts at the right child
    x1 <= 1                    1      8     x1 has left this path already

A detour goes on to a leaf with the donor's value of its column, and the row's own values of all others.
The column's rise is that leaf's loss less the loss at the row's own leaf. Any other column's is zero.

Many walks advance a step at a time, side by side, so none waits for its own loads or ends on a
mispredicted branch.
"""

from numba import int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu import gini, variance
from gpuboruta.forest.cpu.compiling import inlined, jit
from gpuboruta.forest.cpu.extensions import Pointer, bytes_at, lowest_bit, shifted, where
from gpuboruta.forest.cpu.keyed import permutation
from gpuboruta.forest.cpu.records import LEAF, LOW, Cells, Workspace, column_at, goes_right, split_position

N_WALKS = 64  # walks at a time, with one bit each in a word


@inlined
def _loss(leaf: int, row: int, gini_classes: int | None, growth: Growth, space: Workspace) -> float:
    if gini_classes is None:
        return variance.leaf_loss(leaf, int64(space.y[row]), growth)
    return gini.leaf_loss(leaf, int64(space.y[row]), growth, space)


@jit
def held_out_loss(
    cells: Cells, n_held: int, gini_classes: int | None, growth: Growth, space: Workspace
) -> int:
    total, reached = 0, space.stack
    for first in range(0, n_held, N_WALKS):
        rows, count, live = shifted(space.out_of_bag, first), min(N_WALKS, n_held - first), 0
        for k in range(count):
            reached[k], live = space.nodes[0], 2 * live + (space.nodes[0] & LEAF == 0)
        while live:
            waiting = live
            while waiting:
                k, waiting = lowest_bit(waiting), waiting & (waiting - 1)
                value = column_at(cells, split_position(reached[k]))[int64(rows[k]) * cells.row_stride]
                node = reached[k] = space.nodes[(reached[k] >> 32) + goes_right(reached[k], value)]
                live ^= (node & LEAF != 0) << k
        for k in range(count):
            row = int64(rows[k])
            total += int64(_loss(reached[k], row, gini_classes, growth, space) * space.score_weights[row])
    return total


@inlined
def _unpack_splits(cells: Cells, n_nodes: int, space: Workspace) -> None:
    """Four words a split, ready for walking: its two children, its column's address, and itself.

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
        words[2], words[3] = cells.columns[split_position(node)], node & LOW


@inlined
def _walk_rows(count: int, own: Pointer, donors: Pointer, leaves: Pointer, space: Workspace) -> int:
    """Walk each row to its leaf, and list a detour wherever a column's donor value first parts from it.

    `leaves` holds each row's place as it goes. A detour is listed as its split << 32 | its row in the batch.
    """
    last_splits, live, n_detours = shifted(leaves, N_WALKS), 0, 0
    for k in range(count):
        leaves[k], live = 0, 2 * live + 1
    while live:
        waiting, parting = live, 0
        while waiting:
            k, waiting = lowest_bit(waiting), waiting & (waiting - 1)
            at = leaves[k]
            column, split = bytes_at(space.splits[at + 2]), space.splits[at + 3]
            side = goes_right(split, column[own[k]])
            parting |= (side ^ goes_right(split, column[donors[k]])) << k
            child = space.splits[at + side]
            leaves[k], last_splits[k], live = child, at, live ^ (child < 0) << k
        while parting:
            k, parting = lowest_bit(parting), parting & (parting - 1)
            at = last_splits[k]
            position = space.splits[at + 3] >> 9
            seen = space.seen[position]
            space.seen[position], space.walks[n_detours] = seen | 1 << k, at << 32 | k
            n_detours += ~seen >> k & 1
    return n_detours


@inlined
def _walk_detours(
    listed: Pointer, count: int, own: Pointer, donors: Pointer, detours: Pointer, space: Workspace
) -> None:
    """Fills four words a detour: its end, its row's offset, its column's address, the donor's value."""
    live = 0
    for index in range(count):
        k, words = listed[index] & LOW, shifted(space.splits, listed[index] >> 32)
        detour, donor = shifted(detours, 4 * index), int64(bytes_at(words[2])[donors[k]])
        child = words[goes_right(words[3], donor)]
        detour[0], detour[1], detour[2], detour[3] = child, own[k], words[2], donor
        live |= (child >= 0) << index
    while live:
        waiting = live
        while waiting:
            index, waiting = lowest_bit(waiting), waiting & (waiting - 1)
            detour = shifted(detours, 4 * index)
            words = shifted(space.splits, detour[0])
            value = where(words[2] == detour[2], detour[3], int64(bytes_at(words[2])[detour[1]]))
            child = words[goes_right(words[3], value)]
            detour[0], live = child, live ^ (child < 0) << index


@jit
def add_loss_rises(
    cells: Cells,
    n_nodes: int,
    n_held: int,
    key: int,
    gini_classes: int | None,
    growth: Growth,
    space: Workspace,
) -> None:
    """Adds to space.sums. Donors are one permutation of the out-of-bag rows, which serves every column.

    With bands, the rows are paired at random and are each other's donors, which halves the rows to fetch.
    """
    own, donors, leaves = space.stack, shifted(space.stack, N_WALKS), shifted(space.stack, 2 * N_WALKS)
    detours, places = shifted(space.stack, 4 * N_WALKS), shifted(space.out_of_bag, n_held)
    rows = shifted(space.stack, 8 * N_WALKS)
    _unpack_splits(cells, n_nodes, space)
    for first in range(0, n_held, N_WALKS):
        if space.stop[0]:
            return
        count, paired = min(N_WALKS, n_held - first), growth.n_bands > 1
        permutation(key, n_held, first, count, places)
        for k in range(count):
            rows[k] = space.out_of_bag[int64(places[k]) if paired else first + k]
            donor = space.out_of_bag[places[min(k ^ paired, count - 1)]]
            own[k], donors[k] = rows[k] * cells.row_stride, donor * cells.row_stride
        n_detours = _walk_rows(count, own, donors, leaves, space)
        for start in range(0, n_detours, N_WALKS):
            listed, size = shifted(space.walks, start), min(N_WALKS, n_detours - start)
            _walk_detours(listed, size, own, donors, detours, space)
            for index in range(size):
                k, position = listed[index] & LOW, space.splits[(listed[index] >> 32) + 3] >> 9
                row, plain, scrambled = (
                    int64(rows[k]),
                    space.nodes[~leaves[k]],
                    space.nodes[~detours[4 * index]],
                )
                rise = _loss(scrambled, row, gini_classes, growth, space) - _loss(
                    plain, row, gini_classes, growth, space
                )
                space.sums[position] += int64(rise * space.score_weights[row])
                space.seen[position] = 0
