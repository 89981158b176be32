"""Three classes or more: the cut that most lowers Gini impurity. Twin of gini.cuh.

Rows are swept in the order of their values, so the cost does not grow with the number of classes.
"""

from numba import float32, float64, int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.columns import Order, next_candidates
from gpuboruta.forest.cpu.job import LEAF, LOW, Cells, Space, make_cut, row_id, row_weight
from gpuboruta.forest.cpu.keyed import mix
from gpuboruta.forest.cpu.lanes import LANES, Pointer, bits_float, float_bits, inlined, jit, shifted

_RANKED_ROWS = 48  # up to here, ranking by comparison beats counting through 256 bins


@inlined
def prepare_rows(rows: Pointer, m: int, stride: int, weighted: bool, space: Space) -> int:
    """Fills the class totals, and returns the sum of their squares."""
    squares = 0
    for k in range(m):
        label, weight = rows[k] >> 32, row_weight(rows[k], space.weights, weighted)
        space.offsets[k], space.amounts[k] = row_id(rows[k]) * stride, label << 32 | weight
        squares += weight * (2 * space.class_totals[label] + weight)
        space.class_totals[label] += weight
    return squares


@inlined
def clear_totals(m: int, space: Space) -> None:
    for k in range(m):
        space.class_totals[space.amounts[k] >> 32] = 0


@jit
def make_leaf(
    rows: Pointer, m: int, begin: int, weight: int, squares: int, key: int, growth: Growth, space: Space
) -> int:
    """A mixed leaf: its commonest class, or a list of (class, share, the loss of an absent class).

    Rows are grouped by class, rising or falling, so the list can be searched.
    """
    count, winner, most = 0, 0, 0
    absent = float32(1.0 + float64(squares) / (float64(weight) * float64(weight)))
    for k in range(m):
        label = rows[k] >> 32
        if k == 0 or label != rows[k - 1] >> 32:
            total, listed = space.class_totals[label], shifted(space.shares, 3 * (begin + count))
            listed[0], listed[1], listed[2] = (
                label,
                float_bits(float32(total) / float32(weight)),
                float_bits(absent),
            )
            count += 1
            standing = total << 32 | (mix(key, label) & LOW)
            if standing > most:
                winner, most = label, standing
    return winner << 32 | LEAF if growth.votes else begin << 32 | LEAF | count


@inlined
def leaf_loss(leaf: int, y: int, growth: Growth, space: Space) -> float:
    count = leaf & (LEAF - 1)
    if count == 0:
        return float32((y != leaf >> 32) * (2 - growth.votes))
    listed = shifted(space.shares, 3 * (leaf >> 32))
    rising, low, high = listed[0] < listed[3 * (count - 1)], 0, count - 1
    while low < high:
        middle = (low + high) // 2
        if listed[3 * middle] != y and (listed[3 * middle] < y) == rising:
            low = middle + 1
        else:
            high = middle
    share = bits_float(int64(listed[3 * low + 1])) if listed[3 * low] == y else float32(0)
    return bits_float(int64(listed[2])) - float32(2) * share


@inlined
def _sort_rows(column: Pointer, turn: int, m: int, space: Space) -> tuple[Pointer, Pointer]:
    """The rows' values, rising, and their amounts in that order."""
    starts, values, ordered = space.words, shifted(space.words, 256), shifted(space.words, 256 + m)
    amounts = shifted(space.amounts, m)
    if m <= _RANKED_ROWS:
        for k in range(m):
            values[k] = ((column[space.offsets[k]] + turn) & 255) << 8 | k
        for k in range(m):
            rank = 0
            for other in range(m):
                rank += values[other] < values[k]
            ordered[rank], amounts[rank] = values[k] >> 8, space.amounts[k]
        return ordered, amounts
    for value in range(256):
        starts[value] = 0
    for k in range(m):
        value = (column[space.offsets[k]] + turn) & 255
        values[k] = value
        starts[value] += 1
    passed = 0
    for value in range(256):
        starts[value], passed = passed, passed + starts[value]
    for k in range(m):
        rank = starts[values[k]]
        starts[values[k]] = rank + 1
        ordered[rank], amounts[rank] = values[k], space.amounts[k]
    return ordered, amounts


@inlined
def _sweep(
    values: Pointer,
    amounts: Pointer,
    m: int,
    weight: int,
    squares: int,
    code: int,
    growth: Growth,
    space: Space,
) -> int:
    # First the running sums, keeping the last of each value without a branch; then their gains.
    sums, n_cuts = space.histogram, 0
    left_weight, left_squares, right_squares = 0, 0, squares
    for k in range(m - growth.min_leaf_rows):
        label, amount = amounts[k] >> 32, amounts[k] & LOW
        before = space.class_lefts[label]
        space.class_lefts[label] = before + amount
        left_weight += amount
        left_squares += amount * (2 * before + amount)
        right_squares -= amount * (2 * (space.class_totals[label] - before) - amount)
        sums[n_cuts], sums[256 + n_cuts], sums[512 + n_cuts] = (
            left_weight << 8 | values[k],
            left_squares,
            right_squares,
        )
        n_cuts += (values[k] != values[k + 1]) & (k + 1 >= growth.min_leaf_rows)
    for k in range(m):
        space.class_lefts[amounts[k] >> 32] = 0
    best, unsplit = 0, float64(squares) / float64(weight)
    for cut in range(n_cuts):
        left, right = float64(sums[cut] >> 8), float64(weight - (sums[cut] >> 8))
        purity = (float64(sums[256 + cut]) * right + float64(sums[512 + cut]) * left) / (left * right)
        best = max(best, make_cut(float_bits(float32(max(purity - unsplit, 0.0))), code | (sums[cut] & 255)))
    return best


@inlined
def best_cut(
    cells: Cells,
    m: int,
    weight: int,
    squares: int,
    order: Order,
    sources: Pointer,
    growth: Growth,
    space: Space,
) -> int:
    best, draw, mapped, limit = 0, int64(0), order[1], growth.draws
    while draw < limit:
        count, draw, mapped = next_candidates(order, draw, mapped, limit, sources, cells, growth, space)
        for lane in range(count):
            code, position = int64(space.candidates[lane]), space.candidates[LANES + lane]
            values, amounts = _sort_rows(
                shifted(cells.first, position * cells.column_stride), code >> 8 & 1, m, space
            )
            best = max(best, _sweep(values, amounts, m, weight, squares, code, growth, space))
        if draw == limit and best == 0:
            limit = min(limit + growth.draws, growth.most_draws)
    return best
