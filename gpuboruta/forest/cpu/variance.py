"""Regression and two classes: the cut that most lowers the target's variance. Twin of variance.cuh.

A row's amount is its weight, and above that its weighted target, scaled to the node's own range so that
precision returns as soon as an outlier is split off. Where both sums fit 32 bits, the work halves.
"""

from numba import float32, float64, int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu import histograms, pairs
from gpuboruta.forest.cpu.columns import bin_vectors, candidate, top_of
from gpuboruta.forest.cpu.compiling import inlined
from gpuboruta.forest.cpu.cuts import (
    Best,
    counts_rows,
    keep_better,
    keep_higher,
    no_cuts,
    winner,
    within_leaf_limit,
)
from gpuboruta.forest.cpu.extensions import (
    LANES,
    Lanes,
    Pointer,
    as_words,
    bit_length,
    bits_float,
    float_bits,
    floats,
    lane_bits,
    largest,
    load,
    shifted,
    splat,
    store,
    take_halves,
)
from gpuboruta.forest.cpu.histograms import SLOTS, carry_on, take, take_missing
from gpuboruta.forest.cpu.pairs import MOST_PAIRED_ROWS, of_row
from gpuboruta.forest.cpu.records import (
    ADDED,
    FIRSTS,
    LEAF,
    LEFT_ROWS,
    LOW,
    SECONDS,
    VALUES,
    NodeRows,
    Workspace,
    row_id,
    row_weight,
    strip,
)

_GAIN_COST, _SCAN_COST = 20, 16  # of a row's gains, and of a vector of bins, in comparisons of two rows
_LIGHT_BITS = 10  # a node lighter than this many bits is always packed
_UNPACKED = 32  # as NodeRows.parts
_BITS_31 = 2**31 - 1


@inlined
def sum_shift(weight: int, spread: int) -> int:
    weight_bits = bit_length(weight)
    return max(0, bit_length(weight * spread) - (32 - weight_bits if weight_bits <= _LIGHT_BITS else 30))


@inlined
def prepare_rows(
    rows: Pointer,
    m: int,
    weight: int,
    lowest: int,
    spread: int,
    stride: int,
    weighted: bool,
    space: Workspace,
) -> NodeRows:
    shift, weight_bits, total = sum_shift(weight, spread), bit_length(weight), 0
    if weight_bits + bit_length(weight * spread) - shift > 32:
        weight_bits = _UNPACKED
    for k in range(m):
        own = row_weight(rows[k], space.weights, weighted)
        # The masks change nothing, but allow vectors of 32-bit multiplications.
        amount = ((own & _BITS_31) * (((rows[k] >> 32) - lowest) & _BITS_31)) >> shift
        space.offsets[k], space.amounts[k] = (
            row_id(rows[k]) * (stride & _BITS_31),
            amount << weight_bits | own,
        )
        total += amount
    return NodeRows(m, weight, total, weight_bits)


@inlined
def make_leaf(node: NodeRows, lowest: int, spread: int, key: int, growth: Growth) -> int:
    total = node.total << sum_shift(node.weight, spread)
    share = float32(total) / float32(node.weight)
    if growth.votes:
        share = float32(2 * total + (key & 1) > node.weight)
    return int64(float_bits(float32(lowest) + share)) << 32 | LEAF


@inlined
def leaf_loss(leaf: int, y: int, growth: Growth) -> float:
    error = (float32(y) - bits_float(leaf >> 32)) * float32(growth.loss_scale)
    return error * error


@inlined
def impurity_fall(cut: int, node: NodeRows, spread: int) -> float:
    scale = float64(1 << sum_shift(node.weight, spread))
    return float64(bits_float(cut >> 32)) / float64(node.weight) * scale * scale


@inlined
def _gain(left_weight: Lanes, left_sum: Lanes, node: NodeRows) -> Lanes:
    left, right = floats(left_weight), floats(splat(node.weight) - left_weight)
    contrast = floats(left_sum) * right - floats(splat(node.total) - left_sum) * left
    return contrast * contrast / (left * right)


@inlined
def unbeatable(node: NodeRows, spread: int) -> int:
    """A cut that parts two classes cleanly can only be tied, and a tie goes to the earlier draw."""
    if spread == 1 and bit_length(node.weight) <= _LIGHT_BITS:
        return int64(largest(lane_bits(_gain(splat(node.total), splat(node.total), node)))) << 32
    return _BITS_31 << 32


@inlined
def _unpacked(both: Lanes, node: NodeRows) -> tuple[Lanes, Lanes]:
    return both & splat((1 << node.parts) - 1), both >> splat(node.parts)


@inlined
def _by_pairs(node: NodeRows, growth: Growth, space: Workspace) -> Best:
    added, firsts, seconds, best = strip(space, ADDED), strip(space, FIRSTS), strip(space, SECONDS), no_cuts()
    for turn in range(1 + growth.any_missing):
        if not pairs.read_values(turn, node, growth, space):
            break
        for word in range(1 + (node.parts == _UNPACKED)):
            for k in range(node.size):
                store(of_row(added, k), splat(as_words(space.amounts)[2 * k + word]))
            pairs.sum_up_to_each(strip(space, VALUES), added, strip(space, FIRSTS + word), node.size)
        for k in range(node.size):
            if node.parts == _UNPACKED:
                weights, sums = load(of_row(firsts, k)), load(of_row(seconds, k))
            else:
                weights, sums = _unpacked(load(of_row(firsts, k)), node)
            left_rows = of_row(strip(space, LEFT_ROWS), k)
            gain = within_leaf_limit(_gain(weights, sums, node), weights, left_rows, node, growth)
            best = keep_better(best, gain, pairs.code_of_row(k, turn, space))
    return best


@inlined
def _take_running_sums(lane: int, top: int, node: NodeRows, space: Workspace) -> tuple[int, int]:
    """From a histogram into FIRSTS and SECONDS. Returns the missing values' weight and sum."""
    firsts, seconds, before, sum_before = strip(space, FIRSTS), strip(space, SECONDS), splat(0), splat(0)
    if node.parts == _UNPACKED:
        wide = shifted(space.histogram, lane * SLOTS)
        missing = take_missing(wide)
        for first in range(0, top + 1, LANES):
            weights, sums = take_halves(shifted(wide, first))
            (weights, before), (sums, sum_before) = carry_on(before, weights), carry_on(sum_before, sums)
            store(shifted(firsts, first), weights)
            store(shifted(seconds, first), sums)
    else:
        narrow = shifted(as_words(space.histogram), lane * SLOTS)
        missing = take_missing(narrow) & LOW
        for first in range(0, top + 1, LANES):
            both, before = carry_on(before, take(shifted(narrow, first)))
            weights, sums = _unpacked(both, node)
            store(shifted(firsts, first), weights)
            store(shifted(seconds, first), sums)
    return missing & ((1 << node.parts) - 1), missing >> node.parts


@inlined
def _scan(best: Best, lane: int, node: NodeRows, growth: Growth, space: Workspace) -> Best:
    """Sums and gains have a loop each: in one, a vector's long chain of steps would stall the next."""
    firsts, seconds, left_rows = strip(space, FIRSTS), strip(space, SECONDS), strip(space, LEFT_ROWS)
    top = top_of(lane, space)
    missing_weight, missing_sum = _take_running_sums(lane, top, node, space)
    for turn in range(1 + (missing_weight > 0)):
        for first in range(0, turn * (top + 1), LANES):
            store(shifted(firsts, first), load(shifted(firsts, first)) + splat(missing_weight))
            store(shifted(seconds, first), load(shifted(seconds, first)) + splat(missing_sum))
        if counts_rows(node, growth):
            histograms.count_rows(candidate(lane, space), top, turn, space.offsets, node.size, left_rows)
        code = histograms.first_codes(lane, turn)
        for first in range(0, top + 1, LANES):
            weights = load(shifted(firsts, first))
            gain = _gain(weights, load(shifted(seconds, first)), node)
            gain = within_leaf_limit(gain, weights, shifted(left_rows, first), node, growth)
            best, code = keep_higher(best, gain, code), code + splat(LANES)
    return best


@inlined
def _by_histograms(count: int, node: NodeRows, growth: Growth, space: Workspace) -> Best:
    if node.parts == _UNPACKED:
        histograms.fill(count, int64(0), node.size, space.histogram, space)
    else:
        histograms.fill(count, int64(0), node.size, as_words(space.histogram), space)
    best = no_cuts()
    for lane in range(count):
        best = _scan(best, lane, node, growth, space)
    return best


@inlined
def best_of(count: int, node: NodeRows, growth: Growth, space: Workspace) -> int:
    """The best cut of the listed candidates, whose draws count from 0."""
    m = node.size
    if m <= MOST_PAIRED_ROWS and m * (m + _GAIN_COST) < bin_vectors(count, space) * _SCAN_COST:
        return winner(_by_pairs(node, growth, space))
    return winner(_by_histograms(count, node, growth, space))
