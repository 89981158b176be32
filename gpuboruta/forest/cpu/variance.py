"""Regression and two classes: the cut that most lowers the target's variance. Twin of variance.cuh.

Each lane holds one candidate column. A row's amount is its weight, and its weighted target scaled to
the node's own range, so precision returns as soon as an outlier is split off.
"""

import numpy as np
from numba import float32, int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.columns import Order, next_candidates
from gpuboruta.forest.cpu.job import LEAF, LOW, Cells, Space, make_cut, row_id, row_weight
from gpuboruta.forest.cpu.lanes import (
    LANES,
    Lanes,
    Pointer,
    any_lane,
    bit_length,
    bits_float,
    float_bits,
    floats,
    inlined,
    load,
    shifted,
    splat,
    store,
    take_halves,
    where,
)

DIRECT_ROWS = 36  # up to here, comparing all pairs of rows beats scanning 256 bins
_LIGHT_BITS = 10  # a node lighter than this many bits keeps weight and sum in one 32-bit word
_COUNTS = DIRECT_ROWS * LANES  # where the rows-per-bin plane starts in space.words
_NO_CODE = 2**31 - 1


@inlined
def sum_shift(weight: int, spread: int) -> int:
    weight_bits = bit_length(weight)
    return max(0, bit_length(weight * spread) - (32 - weight_bits if weight_bits <= _LIGHT_BITS else 30))


@inlined
def prepare_rows(
    rows: Pointer, m: int, lowest: int, shift: int, stride: int, weighted: bool, space: Space
) -> int:
    total = 0
    for k in range(m):
        weight = row_weight(rows[k], space.weights, weighted)
        amount = (weight * ((rows[k] >> 32) - lowest)) >> shift
        space.offsets[k], space.amounts[k] = row_id(rows[k]) * stride, amount << 32 | weight
        total += amount
    return total


@inlined
def make_leaf(weight: int, total: int, lowest: int, shift: int, key: int, growth: Growth) -> int:
    share = float32(total << shift) / float32(weight)
    if growth.votes:
        share = float32(2 * (total << shift) + (key & 1) > weight)
    return int64(float_bits(float32(lowest) + share)) << 32 | LEAF


@inlined
def leaf_loss(leaf: int, y: int, growth: Growth) -> float:
    error = (float32(y) - bits_float(leaf >> 32)) * float32(growth.loss_scale)
    return error * error


@inlined
def _gain(left_weight: Lanes, left_sum: Lanes, weight: Lanes, total: Lanes) -> Lanes:
    """NaN, which never wins, where a side is empty."""
    left, right = floats(left_weight), floats(weight - left_weight)
    contrast = floats(left_sum) * right - floats(total - left_sum) * left
    return contrast * contrast / (left * right)


@inlined
def _within_leaf_limit(gain: Lanes, left_rows: Lanes, m: int, growth: Growth) -> Lanes:
    allowed = (splat(growth.min_leaf_rows) <= left_rows) & (left_rows <= splat(m - growth.min_leaf_rows))
    return where(allowed, gain, splat(float32(-1)))


@inlined
def _better(gain: Lanes, code: Lanes, best: Lanes, best_code: Lanes) -> tuple[Lanes, Lanes]:
    wins = (best < gain) | ((best == gain) & (code < best_code))
    return where(wins, gain, best), where(wins, code, best_code)


@inlined
def _by_pairs(
    cells: Cells, m: int, count: int, weight: int, total: int, growth: Growth, space: Space
) -> tuple[Lanes, Lanes]:
    """Each lane's best gain and its bin, with every row's value tried as the cut."""
    values, amounts, nothing = space.words, space.amounts, splat(0)
    for lane in range(count):
        column = shifted(cells.first, space.candidates[LANES + lane] * cells.column_stride)
        turn = space.candidates[lane] >> 8 & 1
        for k in range(m):
            values[k * LANES + lane] = (column[space.offsets[k]] + turn) & 255
    weight_bits = bit_length(weight)
    packs = weight_bits + bit_length(total) <= 32
    packed = shifted(values, _COUNTS + 257 * LANES)
    for k in range(m):
        packed[k] = (amounts[k] >> 32) << weight_bits | (amounts[k] & LOW)
    best, best_bin = splat(float32(-1)), nothing
    for i in range(m):
        own, left_weight, left_sum = load(shifted(values, i * LANES)), nothing, nothing
        if packs:
            for k in range(m):
                left_sum = left_sum + where(own < load(shifted(values, k * LANES)), nothing, splat(packed[k]))
            left_weight, left_sum = left_sum & splat((1 << weight_bits) - 1), left_sum >> splat(weight_bits)
        else:
            for k in range(m):
                right = own < load(shifted(values, k * LANES))
                left_weight = left_weight + where(right, nothing, splat(amounts[k]))
                left_sum = left_sum + where(right, nothing, splat(amounts[k] >> 32))
        gain = _gain(left_weight, left_sum, splat(weight), splat(total))
        if growth.min_leaf_rows > 1:
            left_rows = nothing
            for k in range(m):
                left_rows = left_rows + where(own < load(shifted(values, k * LANES)), nothing, splat(1))
            gain = _within_leaf_limit(gain, left_rows, m, growth)
        best, best_bin = _better(gain, own, best, best_bin)
    return best, best_bin


@inlined
def _lane(cells: Cells, lane: int, space: Space) -> tuple[Pointer, Pointer]:
    """A candidate's column, and its bins. A turned one starts a bin late, so its missing values land in 256."""
    column = shifted(cells.first, space.candidates[LANES + lane] * cells.column_stride)
    return column, shifted(space.histogram, lane + (space.candidates[lane] >> 8 & 1) * LANES)


@inlined
def _by_histogram(
    cells: Cells, m: int, count: int, weight: int, total: int, growth: Growth, space: Space
) -> tuple[Lanes, Lanes]:
    """Each lane's best gain and its bin. Leaves the histogram zero."""
    offsets, amounts, histogram = space.offsets, space.amounts, space.histogram
    lane = 0
    while lane + 3 <= count:  # three at once: equal neighbours then do not wait on each other's stores
        (a, a_bins), (b, b_bins) = _lane(cells, lane, space), _lane(cells, lane + 1, space)
        c, c_bins = _lane(cells, lane + 2, space)
        for k in range(m):
            offset, amount = offsets[k], amounts[k]
            a_bins[a[offset] * LANES] += amount
            b_bins[b[offset] * LANES] += amount
            c_bins[c[offset] * LANES] += amount
        lane += 3
    if lane + 2 == count:
        (a, a_bins), (b, b_bins) = _lane(cells, lane, space), _lane(cells, lane + 1, space)
        for k in range(m):
            offset, amount = offsets[k], amounts[k]
            a_bins[a[offset] * LANES] += amount
            b_bins[b[offset] * LANES] += amount
    elif lane < count:
        a, a_bins = _lane(cells, lane, space)
        for k in range(m):
            a_bins[a[offsets[k]] * LANES] += amounts[k]
    if growth.any_missing:
        for lane in range(count):
            histogram[lane] += histogram[256 * LANES + lane]
            histogram[256 * LANES + lane] = 0
    counts, nothing = shifted(space.words, _COUNTS), splat(0)
    if growth.min_leaf_rows > 1:
        for at in range(256 * LANES):
            counts[at] = 0
        for lane in range(count):
            a, turn = _lane(cells, lane, space)[0], space.candidates[lane] >> 8 & 1
            for k in range(m):
                counts[((a[offsets[k]] + turn) & 255) * LANES + lane] += 1

    best, best_bin, cut = splat(float32(-1)), nothing, nothing
    left_weight, left_sum, left_rows = nothing, nothing, nothing
    for at in range(0, 256 * LANES, LANES):
        bin_weight, bin_sum = take_halves(shifted(histogram, at))
        left_weight, left_sum = left_weight + bin_weight, left_sum + bin_sum
        gain = _gain(left_weight, left_sum, splat(weight), splat(total))
        if growth.min_leaf_rows > 1:
            left_rows = left_rows + load(shifted(counts, at))
            gain = _within_leaf_limit(gain, left_rows, m, growth)
        wins = best < gain
        best, best_bin, cut = where(wins, gain, best), where(wins, cut, best_bin), cut + splat(1)
    return best, best_bin


@inlined
def best_cut(
    cells: Cells,
    m: int,
    weight: int,
    total: int,
    spread: int,
    order: Order,
    sources: Pointer,
    growth: Growth,
    space: Space,
) -> int:
    # A cut that parts two classes cleanly can only be tied, and a tie goes to the earlier draw.
    unbeatable = splat(float32(np.inf))
    if spread == 1 and bit_length(weight) <= _LIGHT_BITS:
        unbeatable = _gain(splat(total), splat(total), splat(weight), splat(total))
    best, best_code, lanes = splat(float32(-1)), splat(_NO_CODE), load(shifted(space.candidates, 2 * LANES))
    draw, mapped, limit = int64(0), order[1], growth.draws
    while draw < limit and not any_lane(unbeatable <= best):
        count, draw, mapped = next_candidates(order, draw, mapped, limit, sources, growth, space)
        if m <= DIRECT_ROWS:
            gain, cut = _by_pairs(cells, m, count, weight, total, growth, space)
        else:
            gain, cut = _by_histogram(cells, m, count, weight, total, growth, space)
        wins = (lanes < splat(count)) & (best < gain)
        best, best_code = where(wins, gain, best), where(wins, load(space.candidates) | cut, best_code)
        if draw == limit and not any_lane(splat(float32(0)) <= best):
            limit = min(limit + growth.draws, growth.most_draws)
    store(space.words, best)
    store(shifted(space.words, LANES), best_code)
    winner = 0
    for lane in range(LANES):  # a gain of -1 has negative bits
        winner = max(winner, make_cut(space.words[lane], space.words[LANES + lane]))
    return winner
