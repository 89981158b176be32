"""The twin's entry points: every thread calls one, and takes trees from a shared counter."""

import numpy as np
from numba import float64, int64

from gpuboruta.forest.base import LIMB_BITS, SHARE_BITS, TEST, TRAIN, Growth
from gpuboruta.forest.cpu.compiling import entry, inlined
from gpuboruta.forest.cpu.extensions import Pointer, add_atomically, pointer, shifted
from gpuboruta.forest.cpu.grow import grow_tree
from gpuboruta.forest.cpu.keyed import BAG, DONORS, ROOT, mix
from gpuboruta.forest.cpu.records import LEAF, LOW, Cells, Workspace, split_position
from gpuboruta.forest.cpu.score import add_loss_rises, held_out_loss
from gpuboruta.forest.data import MAX_DRAWS


@inlined
def _pointers(arrays: Workspace) -> Workspace:
    return Workspace(
        pointer(arrays.y),
        pointer(arrays.weights),
        pointer(arrays.score_weights),
        pointer(arrays.rows),
        pointer(arrays.nodes),
        pointer(arrays.splits),
        pointer(arrays.out_of_bag),
        pointer(arrays.offsets),
        pointer(arrays.amounts),
        pointer(arrays.band_cells),
        pointer(arrays.band_columns),
        pointer(arrays.histogram),
        pointer(arrays.words),
        pointer(arrays.squares),
        pointer(arrays.sorting),
        pointer(arrays.candidates),
        pointer(arrays.stack),
        pointer(arrays.sums),
        pointer(arrays.moments),
        pointer(arrays.class_ends),
        pointer(arrays.class_totals),
        pointer(arrays.class_lefts),
        pointer(arrays.shares),
        pointer(arrays.seen),
        pointer(arrays.walks),
        pointer(arrays.stop),
    )


@inlined
def _add_share(position: int, total: int, space: Workspace) -> None:
    if space.sums[position]:
        share = int64(float64(space.sums[position]) / float64(total) * 2.0**SHARE_BITS)
        high, low = abs(share) >> LIMB_BITS, abs(share) & (2**LIMB_BITS - 1)
        space.sums[position], own = 0, shifted(space.moments, 4 * position)
        own[0] += share
        own[1] += high * high
        own[2] += high * low
        own[3] += low * low


@inlined
def _add_shares(n_nodes: int, total: int, growth: Growth, space: Workspace) -> None:
    """From a tree's sums to the thread's moments, by way of its splits if it is small."""
    for at in range(min(growth.width, n_nodes)):
        if growth.width <= n_nodes:
            _add_share(at, total, space)
        elif not space.nodes[at] & LEAF:
            _add_share(split_position(space.nodes[at]), total, space)


@inlined
def _hand_in(moments: Pointer, width: int, space: Workspace) -> None:
    """From the thread's moments to the round's, which all threads share."""
    for position in range(width):
        own = shifted(space.moments, 4 * position)
        if own[1] | own[3]:
            for moment in range(4):
                add_atomically(shifted(moments, moment * width + position), own[moment])
                own[moment] = 0


@inlined
def _list_row(
    row: int, draws: int, is_held: int, counts: tuple[int, int, int], space: Workspace
) -> tuple[int, int, int]:
    """Without a branch: the row is written to both lists, and counted in the one that wants it."""
    n_drawn, n_held, held_weight = counts
    space.rows[n_drawn], space.out_of_bag[n_held] = int64(space.y[row]) << 32 | row << 3 | draws, row
    return n_drawn + (draws > 0), n_held + is_held, held_weight + is_held * int64(space.score_weights[row])


@inlined
def _draw_rows(
    key: int,
    n_rows: int,
    thresholds: Pointer,
    units: Pointer,
    order: Pointer,
    gini_classes: int | None,
    space: Workspace,
) -> tuple[int, int, int]:
    counts = (int64(0), int64(0), int64(0))
    for at in range(n_rows):
        row = at if gini_classes is None else int64(order[at])
        luck, draws = mix(key, int64(units[row])) & LOW, 0
        for count in range(MAX_DRAWS):
            draws += luck >= thresholds[count]
        counts = _list_row(row, draws, int64(draws == 0), counts, space)
    return counts


@entry
def add_moments(
    by_column: np.ndarray,
    by_row: np.ndarray,
    row_stride: int,
    tops: np.ndarray,
    sources: np.ndarray,
    keys: np.ndarray,
    next_trees: np.ndarray,
    last_tree: int,
    thresholds: np.ndarray,
    units: np.ndarray,
    order: np.ndarray,
    gini_classes: int | None,
    growth: Growth,
    moments: np.ndarray,
    arrays: Workspace,
) -> None:
    """Takes each round's next tree until none is left. The arrays up to `next_trees` have a row per round.

    `by_column` and `by_row` hold each position's address in the round's two layouts.
    """
    space, n_rows, weighted = _pointers(arrays), len(units), len(arrays.weights) > 0
    for at in range(len(keys)):
        first, counter, grown = at * growth.width, shifted(pointer(next_trees), at), False
        own_tops, own_sources = shifted(pointer(tops), first), shifted(pointer(sources), first)
        columns = Cells(shifted(pointer(by_column), first), int64(1), own_tops)
        rows = Cells(shifted(pointer(by_row), first), row_stride, own_tops)
        while True:
            tree = add_atomically(counter, 1)
            if tree >= last_tree:
                break
            key, grown = mix(pointer(keys)[at], tree), True
            n_drawn, n_held, total = _draw_rows(
                mix(key, BAG),
                n_rows,
                pointer(thresholds),
                pointer(units),
                pointer(order),
                gini_classes,
                space,
            )
            if n_drawn == 0:
                continue
            n_nodes, impurity = grow_tree(
                columns,
                rows,
                n_rows,
                n_drawn,
                mix(key, ROOT),
                own_sources,
                weighted,
                gini_classes,
                growth,
                space,
            )
            if space.stop[0]:
                return
            if growth.by_impurity:
                total = impurity
            elif n_nodes > 1:
                add_loss_rises(rows, n_nodes, n_held, mix(key, DONORS), gini_classes, growth, space)
            _add_shares(n_nodes, total, growth, space)
        if grown:
            _hand_in(shifted(pointer(moments), 4 * first), growth.width, space)


@entry
def score_subsets(
    columns: np.ndarray,
    tops: np.ndarray,
    subsets: np.ndarray,
    roles: np.ndarray,
    next_tree: np.ndarray,
    order: np.ndarray,
    gini_classes: int | None,
    growth: Growth,
    losses: np.ndarray,
    weights: np.ndarray,
    arrays: Workspace,
) -> None:
    space, weighted = _pointers(arrays), len(arrays.weights) > 0
    cells = Cells(pointer(columns), int64(1), pointer(tops))
    n_folds, n_rows = roles.shape
    while True:
        tree = add_atomically(pointer(next_tree), 1)
        if tree >= len(losses):
            return
        subset, fold, counts = tree // n_folds, tree % n_folds, (int64(0), int64(0), int64(0))
        for at in range(n_rows):
            row = at if gini_classes is None else int64(order[at])
            counts = _list_row(
                row, int64(roles[fold, row] == TRAIN), int64(roles[fold, row] == TEST), counts, space
            )
        n_drawn, n_held, weights[tree] = counts
        if n_drawn == 0:
            continue
        key = mix(mix(int64(0), fold), ROOT)
        grow_tree(
            cells,
            cells,
            n_rows,
            n_drawn,
            key,
            pointer(subsets[subset]),
            weighted,
            gini_classes,
            growth,
            space,
        )
        if space.stop[0]:
            return
        losses[tree] = held_out_loss(cells, n_held, gini_classes, growth, space)
