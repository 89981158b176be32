"""The twin's entry points: each call grows and scores a run of trees, without the GIL."""

import numpy as np
from numba import float64, int64

from gpuboruta.forest.base import LIMB_BITS, SHARE_BITS, TEST, TRAIN, Growth
from gpuboruta.forest.cpu.compiling import entry, inlined
from gpuboruta.forest.cpu.grow import grow_tree
from gpuboruta.forest.cpu.job import LEAF, LOW, Cells, Space, split_position
from gpuboruta.forest.cpu.keyed import BAG, DONORS, ROOT, mix
from gpuboruta.forest.cpu.lanes import pointer
from gpuboruta.forest.cpu.score import add_loss_rises, held_out_loss
from gpuboruta.forest.data import MAX_DRAWS


@inlined
def _pointers(arrays: Space) -> Space:
    return Space(
        pointer(arrays.y),
        pointer(arrays.weights),
        pointer(arrays.score_weights),
        pointer(arrays.rows),
        pointer(arrays.nodes),
        pointer(arrays.splits),
        pointer(arrays.out_of_bag),
        pointer(arrays.offsets),
        pointer(arrays.amounts),
        pointer(arrays.histogram),
        pointer(arrays.words),
        pointer(arrays.squares),
        pointer(arrays.sorting),
        pointer(arrays.candidates),
        pointer(arrays.stack),
        pointer(arrays.sums),
        pointer(arrays.class_ends),
        pointer(arrays.class_totals),
        pointer(arrays.class_lefts),
        pointer(arrays.shares),
        pointer(arrays.seen),
        pointer(arrays.walks),
        pointer(arrays.stop),
    )


@inlined
def _add_share(position: int, total: int, space: Space, moments: np.ndarray) -> None:
    if space.sums[position]:
        share = int64(float64(space.sums[position]) / float64(total) * 2.0**SHARE_BITS)
        high, low = abs(share) >> LIMB_BITS, abs(share) & (2**LIMB_BITS - 1)
        space.sums[position] = 0
        moments[0, position] += share
        moments[1, position] += high * high
        moments[2, position] += high * low
        moments[3, position] += low * low


@inlined
def _list_row(
    row: int, draws: int, is_held: int, counts: tuple[int, int, int], space: Space
) -> tuple[int, int, int]:
    """Without a branch: the row is written to both lists, and counted in the one that wants it."""
    n_drawn, n_held, held_weight = counts
    space.rows[n_drawn], space.out_of_bag[n_held] = int64(space.y[row]) << 32 | row << 3 | draws, row
    return n_drawn + (draws > 0), n_held + is_held, held_weight + is_held * int64(space.score_weights[row])


@entry
def add_moments(
    by_column: np.ndarray,
    by_row: np.ndarray,
    row_stride: int,
    tops: np.ndarray,
    sources: np.ndarray,
    round_key: int,
    first_tree: int,
    last_tree: int,
    thresholds: np.ndarray,
    units: np.ndarray,
    order: np.ndarray,
    many: bool | None,
    growth: Growth,
    arrays: Space,
    moments: np.ndarray,
) -> None:
    """`by_column` and `by_row` hold each position's address in the round's two layouts."""
    space, n_rows, weighted = _pointers(arrays), len(units), len(arrays.weights) > 0
    columns, rows = (
        Cells(pointer(by_column), int64(1), pointer(tops)),
        Cells(pointer(by_row), row_stride, pointer(tops)),
    )
    for tree in range(first_tree, last_tree):
        key = mix(round_key, tree)
        bag_key, counts = mix(key, BAG), (int64(0), int64(0), int64(0))
        for at in range(n_rows):
            row = at if many is None else int64(pointer(order)[at])
            luck, draws = mix(bag_key, int64(pointer(units)[row])) & LOW, 0
            for count in range(MAX_DRAWS):
                draws += luck >= pointer(thresholds)[count]
            counts = _list_row(row, draws, int64(draws == 0), counts, space)
        n_drawn, n_held, total = counts
        if n_drawn == 0:
            continue
        n_nodes, impurity = grow_tree(
            columns, rows, n_rows, n_drawn, mix(key, ROOT), pointer(sources), weighted, many, growth, space
        )
        if space.stop[0]:
            return
        if growth.by_impurity:
            total = impurity
        elif n_nodes > 1:
            add_loss_rises(rows, n_nodes, n_held, mix(key, DONORS), many, growth, space)
        if growth.width <= n_nodes:
            for position in range(growth.width):
                _add_share(position, total, space, moments)
        else:
            for node in range(n_nodes):
                if not space.nodes[node] & LEAF:
                    _add_share(split_position(space.nodes[node]), total, space, moments)


@entry
def score_subsets(
    columns: np.ndarray,
    tops: np.ndarray,
    subsets: np.ndarray,
    roles: np.ndarray,
    first_tree: int,
    last_tree: int,
    order: np.ndarray,
    many: bool | None,
    growth: Growth,
    arrays: Space,
    losses: np.ndarray,
    weights: np.ndarray,
) -> None:
    space, weighted = _pointers(arrays), len(arrays.weights) > 0
    cells = Cells(pointer(columns), int64(1), pointer(tops))
    n_folds, n_rows = roles.shape
    for tree in range(first_tree, last_tree):
        subset, fold, counts = tree // n_folds, tree % n_folds, (int64(0), int64(0), int64(0))
        for at in range(n_rows):
            row = at if many is None else int64(order[at])
            counts = _list_row(
                row, int64(roles[fold, row] == TRAIN), int64(roles[fold, row] == TEST), counts, space
            )
        n_drawn, n_held, weights[tree] = counts
        if n_drawn == 0:
            continue
        key = mix(mix(int64(0), fold), ROOT)
        grow_tree(cells, cells, n_rows, n_drawn, key, pointer(subsets[subset]), weighted, many, growth, space)
        if space.stop[0]:
            return
        losses[tree] = held_out_loss(cells, n_held, many, growth, space)
