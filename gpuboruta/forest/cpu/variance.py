"""Regression and two classes: the cut that most lowers the target's variance. Twin of variance.cuh.

A row's amount is its weight, and its weighted target scaled to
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
    lane_numbers,
    load,
    running_sums,
    shifted,
    splat,
    splat_last,
    store,
    take_halves,
    where,
)

HISTOGRAM_SLOTS = 256 + LANES
_ALWAYS_PAIRS, _MOST_PAIRS = 10, 64  # rows; between these, the cheaper search is chosen
_GAIN_COST, _SCAN_COST = 8, 12  # of a vector of gains, and of bins, in comparisons of two rows
_LIGHT_BITS = 10  # a node lighter than this many bits keeps weight and sum in one 32-bit word
_COUNTS = _MOST_PAIRS * LANES  # where space.words is free of the pair search's values
_BITS_31 = 2**31 - 1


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
        # The masks change nothing, but allow vectors of 32-bit multiplications.
        amount = ((weight & _BITS_31) * (((rows[k] >> 32) - lowest) & _BITS_31)) >> shift
        space.offsets[k], space.amounts[k] = row_id(rows[k]) * (stride & _BITS_31), amount << 32 | weight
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
def _by_pairs(
    cells: Cells, m: int, count: int, weight: int, total: int, growth: Growth, space: Space
) -> tuple[Lanes, Lanes]:
    """Each lane's best gain and its code, with a lane per candidate and each row's value as a cut."""
    values, amounts, nothing = space.words, space.amounts, splat(0)
    for lane in range(count):
        column = shifted(cells.first, space.candidates[LANES + lane] * cells.column_stride)
        turn = space.candidates[lane] >> 8 & 1
        for k in range(m):
            values[k * LANES + lane] = (column[space.offsets[k]] + turn) & 255
    weight_bits = bit_length(weight)
    packs = weight_bits + bit_length(total) <= 32
    packed = shifted(values, _COUNTS)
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
        wins = (best < gain) | ((best == gain) & (own < best_bin))
        best, best_bin = where(wins, gain, best), where(wins, own, best_bin)
    return where(lane_numbers() < splat(count), best, splat(float32(-1))), load(space.candidates) | best_bin


@inlined
def _lane(cells: Cells, lane: int, space: Space) -> tuple[Pointer, Pointer]:
    """A candidate's column, and its bins. A turned one starts a bin late, so missing values land in 256."""
    column = shifted(cells.first, space.candidates[LANES + lane] * cells.column_stride)
    return column, shifted(space.histogram, lane * HISTOGRAM_SLOTS + (space.candidates[lane] >> 8 & 1))


@inlined
def _fill_histograms(cells: Cells, m: int, count: int, space: Space) -> None:
    offsets, amounts, lane = space.offsets, space.amounts, 0
    while lane + 3 <= count:  # three at once: equal neighbours then do not wait on each other's stores
        (a, a_bins), (b, b_bins) = _lane(cells, lane, space), _lane(cells, lane + 1, space)
        c, c_bins = _lane(cells, lane + 2, space)
        for k in range(m):
            offset, amount = offsets[k], amounts[k]
            a_bins[a[offset]] += amount
            b_bins[b[offset]] += amount
            c_bins[c[offset]] += amount
        lane += 3
    if lane + 2 == count:
        (a, a_bins), (b, b_bins) = _lane(cells, lane, space), _lane(cells, lane + 1, space)
        for k in range(m):
            offset, amount = offsets[k], amounts[k]
            a_bins[a[offset]] += amount
            b_bins[b[offset]] += amount
    elif lane < count:
        a, a_bins = _lane(cells, lane, space)
        for k in range(m):
            a_bins[a[offsets[k]]] += amounts[k]


@inlined
def _by_histograms(
    cells: Cells, m: int, count: int, weight: int, total: int, growth: Growth, space: Space
) -> tuple[Lanes, Lanes]:
    """Each lane's best gain and its code, with a lane for every eighth bin. Leaves the histograms zero."""
    _fill_histograms(cells, m, count, space)
    counts, nothing, weight_bits = shifted(space.words, _COUNTS), splat(0), bit_length(weight)
    packs = weight_bits + bit_length(total) <= 32
    best, best_code = splat(float32(-1)), nothing
    for lane in range(count):
        bins, top = (
            shifted(space.histogram, lane * HISTOGRAM_SLOTS),
            cells.tops[space.candidates[LANES + lane]],
        )
        if top == 255:
            bins[0], bins[256] = bins[0] + bins[256], 0
        if growth.min_leaf_rows > 1:
            column, turn = _lane(cells, lane, space)[0], space.candidates[lane] >> 8 & 1
            for value in range(256):
                counts[value] = 0
            for k in range(m):
                counts[(column[space.offsets[k]] + turn) & 255] += 1
        code = splat(space.candidates[lane]) + lane_numbers()
        before, sum_before, rows_before = nothing, nothing, nothing
        for first in range(0, top + 1, LANES):
            weights, sums = take_halves(shifted(bins, first))
            if packs:
                both = running_sums(sums << splat(weight_bits) | weights)
                both, before = before + both, before + splat_last(both)
                weights, sums = both & splat((1 << weight_bits) - 1), both >> splat(weight_bits)
            else:
                weights, sums = before + running_sums(weights), sum_before + running_sums(sums)
                before, sum_before = splat_last(weights), splat_last(sums)
            gain = _gain(weights, sums, splat(weight), splat(total))
            if growth.min_leaf_rows > 1:
                rows = rows_before + running_sums(load(shifted(counts, first)))
                gain, rows_before = _within_leaf_limit(gain, rows, m, growth), splat_last(rows)
            wins = best < gain
            best, best_code, code = where(wins, gain, best), where(wins, code, best_code), code + splat(LANES)
    return best, best_code


@inlined
def _pairs_are_cheaper(cells: Cells, m: int, count: int, space: Space) -> bool:
    if m <= _ALWAYS_PAIRS or m > _MOST_PAIRS:
        return m <= _ALWAYS_PAIRS
    scans = 0
    for lane in range(count):
        scans += cells.tops[space.candidates[LANES + lane]] // LANES + 2
    return m * (m + _GAIN_COST) < scans * _SCAN_COST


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
    best, best_code = splat(float32(-1)), splat(0)
    draw, mapped, limit = int64(0), order[1], growth.draws
    while draw < limit and not any_lane(unbeatable <= best):
        count, draw, mapped = next_candidates(order, draw, mapped, limit, sources, cells, growth, space)
        if _pairs_are_cheaper(cells, m, count, space):
            gain, code = _by_pairs(cells, m, count, weight, total, growth, space)
        else:
            gain, code = _by_histograms(cells, m, count, weight, total, growth, space)
        best, best_code = where(best < gain, gain, best), where(best < gain, code, best_code)
        if draw == limit and not any_lane(splat(float32(0)) <= best):
            limit = min(limit + growth.draws, growth.most_draws)
    store(space.words, best)
    store(shifted(space.words, LANES), best_code)
    winner = 0
    for lane in range(LANES):  # a gain of -1 has negative bits
        winner = max(winner, make_cut(space.words[lane], space.words[LANES + lane]))
    return winner
