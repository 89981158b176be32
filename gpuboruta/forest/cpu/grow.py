"""One tree, depth first. Twin of grow.cu.

`gini_classes` is the number of classes where Gini splits them, from three on. It is None where variance
does, so that Numba compiles only the criterion in use.

One node's split, with two classes and one candidate column:

    row      a   b   c   d   e
    bin      7   2   9   2   4
    y        1   0   1   0   0
    weight   1   2   1   1   1      the node's weight is 6, and its weighted sum of y is 2

A cut sends the bins up to its own to the left. Its gain is contrast^2 / (left weight * right weight),
where contrast = left sum * right weight - right sum * left weight:

    cut   left weight, sum   right weight, sum   gain
     2         3, 0               3, 2            4
     4         4, 0               2, 2            8
     7         5, 1               1, 1            3.2

Cut 4 wins, and the threshold is 5, midway to the next bin. The rows then move to the other half of
`space.rows`, left ones from the front and right ones from the back, so each child is one stretch:

    [a b c d e]  ->  [b d e | c a]
"""

from numba import float64, int64, uint8

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu import gini, gini_cuts, variance
from gpuboruta.forest.cpu.columns import Order, column_order, list_candidates, position_of
from gpuboruta.forest.cpu.compiling import inlined, jit
from gpuboruta.forest.cpu.extensions import (
    LANES,
    Pointer,
    address_of,
    bits_float,
    float_bits,
    load,
    shifted,
    store,
    where,
)
from gpuboruta.forest.cpu.keyed import LEFT, RIGHT, mix
from gpuboruta.forest.cpu.records import LEAF, LOW, Cells, NodeRows, Workspace, column_at, row_weight

CACHED_BYTES = 2**19  # once a node's rows are this small, read them row by row: they stay in the cache
BAND_COPY_SHARE = 16  # a node with under one in this many rows uses too little of a column's cache lines


@inlined
def _summarise(rows: Pointer, m: int, weighted: bool, space: Workspace) -> tuple[int, int, int]:
    """The rows' weight, and their lowest and highest y, which is in their top bits."""
    weight, lowest, highest = 0, rows[0], rows[0]
    for k in range(m):
        weight, lowest, highest = weight + (rows[k] & 7), min(lowest, rows[k]), max(highest, rows[k])
    if weighted:
        weight = 0
        for k in range(m):
            weight += row_weight(rows[k], space.weights, weighted)
    return weight, lowest >> 32, highest >> 32


@inlined
def _copy_band(by_row: Cells, order: Order, m: int, growth: Growth, space: Workspace) -> Cells:
    """Fetches the node's band of each row once, with many fetches under way, for all later passes to read."""
    band, copy, width = column_at(by_row, order.first), space.band_cells, growth.band_width
    for first in range(0, width, 4 * LANES):
        for k in range(m):
            store(shifted(copy, k * width + first), load(shifted(band, space.offsets[k] + first)))
    for k in range(m):
        space.offsets[k] = k * width
    for column in range(order.size):
        space.band_columns[order.first + column] = address_of(copy) + column
    return Cells(space.band_columns, width, by_row.tops)


@inlined
def _best_cut(
    cells: Cells,
    node: NodeRows,
    spread: int,
    order: Order,
    sources: Pointer,
    gini_classes: int | None,
    growth: Growth,
    space: Workspace,
) -> int:
    enough = variance.unbeatable(node, spread) if gini_classes is None else 2**63 - 1
    best, draw, mapped, limit = 0, int64(0), order.offset, growth.draws
    while draw < limit and best < enough:
        count = min(LANES, limit - draw)
        mapped = list_candidates(order, draw, mapped, count, sources, cells, growth, space)
        if gini_classes is None:
            cut = variance.best_of(count, node, growth, space)
        else:
            cut = gini_cuts.best_of(count, node, growth, space)
        best, draw = max(best, cut - (draw << 9)), draw + count  # a cut holds its code's complement
        if draw == limit and best == 0:
            limit = min(limit + growth.draws, growth.most_draws)
    return best


@inlined
def _partition(
    column: Pointer, code: int, rows: Pointer, out: Pointer, m: int, space: Workspace
) -> tuple[int, int]:
    """Left rows fill from the front, right ones from the back. Returns the left count and the threshold."""
    turn, cut, left, gap, offsets = code >> 8 & 1, code & 255, 0, uint8(255), space.offsets
    for k in range(m):
        value, row = uint8(column[offsets[k]] + turn), rows[k]
        out[left] = out[m - 1 - k + left] = row
        left += value <= uint8(cut)
        gap = min(gap, uint8(value - cut - 1))  # a left value wraps to more
    lowest = cut + 1 + gap
    return left, 254 if lowest == 255 and not turn else (cut + lowest) // 2


@jit
def grow_tree(
    by_column: Cells,
    by_row: Cells,
    n_rows: int,
    n_drawn: int,
    key: int,
    sources: Pointer,
    weighted: bool,
    gini_classes: int | None,
    growth: Growth,
    space: Workspace,
) -> tuple[int, int]:
    """Fills space.nodes and returns their count. By impurity, also space.sums and their total."""
    stack, nodes, waiting, n_nodes, impurity = space.stack, space.nodes, 0, 1, 0
    begin, m, node, depth = 0, n_drawn, 0, 0
    while not space.stop[0]:
        rows = shifted(space.rows, (depth & 1) * n_rows + begin)
        weight, lowest, highest = _summarise(rows, m, weighted, space)
        cut, fall, order, cells = 0, 0.0, Order(0, 0, 0, 0, 0), by_column
        if lowest == highest:
            nodes[node] = (int64(float_bits(lowest)) if gini_classes is None else lowest) << 32 | LEAF
        else:
            may_split = (
                m >= growth.min_split_rows and weight >= growth.min_split_weight and depth < growth.max_depth
            )
            order = column_order(key, growth)
            copies_band = growth.n_bands > 1 and by_row.row_stride > 1 and m * BAND_COPY_SHARE <= n_rows
            cells = by_row if copies_band or m * by_row.row_stride <= CACHED_BYTES else by_column
            spread = highest - lowest
            if gini_classes is None:
                seen = variance.prepare_rows(
                    rows, m, weight, lowest, spread, cells.row_stride, weighted, space
                )
            else:
                seen = gini.prepare_rows(rows, m, cells.row_stride, weighted, space)
            if may_split:
                if copies_band:
                    cells = _copy_band(by_row, order, m, growth, space)
                cut = _best_cut(cells, seen, spread, order, sources, gini_classes, growth, space)
            if cut == 0:
                if gini_classes is None:
                    nodes[node] = variance.make_leaf(seen, lowest, spread, key, growth)
                else:
                    nodes[node] = gini.make_leaf(rows, begin, seen, key, growth, space)
            elif growth.by_impurity:
                fall = (
                    variance.impurity_fall(cut, seen, spread)
                    if gini_classes is None
                    else float64(bits_float(cut >> 32))
                )

        if cut == 0:
            if waiting == 0:
                break
            waiting -= 5
            begin, m, node = stack[waiting], stack[waiting + 1], stack[waiting + 2]
            depth, key = stack[waiting + 3], stack[waiting + 4]
            continue
        code = ~cut & LOW
        position = position_of(order, code >> 9, sources, growth)
        out = shifted(space.rows, (~depth & 1) * n_rows + begin)
        left, threshold = _partition(column_at(cells, position), code, rows, out, m, space)
        nodes[node] = n_nodes << 32 | position << 9 | (code & 256) | threshold
        if growth.by_impurity:
            space.sums[position] += int64(fall * growth.impurity_scale)
            impurity += int64(fall * growth.impurity_scale)

        # The larger child waits, so the stack stays shallow however deep the tree.
        right_first, depth = 2 * left > m, depth + 1
        stack[waiting], stack[waiting + 1] = where(right_first, begin, begin + left), max(left, m - left)
        stack[waiting + 2], stack[waiting + 3] = n_nodes + 1 - right_first, depth
        stack[waiting + 4] = mix(key, RIGHT + (LEFT - RIGHT) * right_first)
        begin, m, node = begin + left * right_first, min(left, m - left), n_nodes + right_first
        key, waiting, n_nodes = mix(key, LEFT + (RIGHT - LEFT) * right_first), waiting + 5, n_nodes + 2
    return n_nodes, impurity
