"""Three classes or more: the cut that most lowers Gini impurity, by the cheapest of three exact searches.

Each finds, for every cut, the left side's weight and both sides' sums of squared class weights.
"""

from numba import float64, int64

from gpuboruta.dataset.binning import MISSING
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
    doubles,
    floats,
    load,
    longs,
    shifted,
    splat,
    store,
    where,
)
from gpuboruta.forest.cpu.histograms import SLOTS, carry_on, count_rows, take_missing
from gpuboruta.forest.cpu.pairs import MOST_PAIRED_ROWS, of_row
from gpuboruta.forest.cpu.records import (
    ADDED,
    FIRSTS,
    LEFT_ROWS,
    LOW,
    SECONDS,
    STRIP,
    VALUES,
    NodeRows,
    Workspace,
    strip,
)

MOST_HISTOGRAM_CLASSES = 128  # their histograms fit a core's own cache
_WEIGHT_BITS = 10  # in the pair search a weight shares a word with its square
_RANKED_ROWS = 20  # up to here, ranking by comparison beats counting through the bins


@inlined
def _gain(left_weight: Lanes, left_squares: Lanes, right_squares: Lanes, node: NodeRows) -> Lanes:
    left, right = doubles(left_weight), doubles(splat(node.weight) - left_weight)
    purity = (doubles(left_squares) * right + doubles(right_squares) * left) / (left * right)
    gain = purity - splat(float64(node.total) / float64(node.weight))
    return floats(where(gain < splat(0.0), splat(0.0), gain))


@inlined
def _list_squares(node: NodeRows, space: Workspace) -> None:
    """Into ADDED: each row's weight, and above it the rise in its class's square as the row goes left."""
    values, begin, nothing = strip(space, VALUES), 0, splat(0)
    for place in range(node.parts):
        end = space.class_ends[place]
        for k in range(begin, end):
            own, passed = load(of_row(values, k)), nothing
            for other in range(begin, end):  # an earlier row counts twice, and a tied one once
                value, weight = load(of_row(values, other)), splat(space.amounts[other])
                passed = passed + where(value < own, weight, nothing) + where(own < value, nothing, weight)
            weight = splat(space.amounts[k])
            store(of_row(strip(space, ADDED), k), passed * weight << splat(_WEIGHT_BITS) | weight)
        begin = end


@inlined
def _by_pairs(node: NodeRows, growth: Growth, space: Workspace) -> Best:
    """For small, light nodes. (total - left)^2 is expanded, so that all three sums are over rows."""
    values, added, best = strip(space, VALUES), strip(space, ADDED), no_cuts()
    for turn in range(1 + growth.any_missing):
        if not pairs.read_values(turn, node, growth, space):
            break
        _list_squares(node, space)
        pairs.sum_up_to_each(values, added, strip(space, FIRSTS), node.size)
        for k in range(node.size):
            amount = space.amounts[k]
            store(of_row(added, k), splat(2 * (amount & LOW) * space.class_totals[amount >> 32]))
        pairs.sum_up_to_each(values, added, strip(space, SECONDS), node.size)
        for k in range(node.size):
            both, mixed = load(of_row(strip(space, FIRSTS), k)), load(of_row(strip(space, SECONDS), k))
            weights, squares = both & splat(2**_WEIGHT_BITS - 1), both >> splat(_WEIGHT_BITS)
            gain = _gain(weights, squares, splat(node.total) - mixed + squares, node)
            gain = within_leaf_limit(gain, weights, of_row(strip(space, LEFT_ROWS), k), node, growth)
            best = keep_better(best, gain, pairs.code_of_row(k, turn, space))
    return best


@inlined
def _class_bins(place: int, lane: int, space: Workspace) -> Pointer:
    return shifted(as_words(space.histogram), (place * LANES + lane) * SLOTS)


@inlined
def _scan(best: Best, lane: int, node: NodeRows, growth: Growth, space: Workspace) -> Best:
    top, missing, any_missing, left_rows = top_of(lane, space), space.class_lefts, 0, strip(space, LEFT_ROWS)
    for place in range(node.parts):
        bins, before = _class_bins(place, lane, space), splat(0)
        missing[place] = take_missing(bins)
        any_missing |= missing[place]
        for first in range(0, top + 1, LANES):
            sums, before = carry_on(before, load(shifted(bins, first)))
            store(shifted(bins, first), sums)
    for turn in range(1 + (any_missing > 0)):
        if counts_rows(node, growth):
            count_rows(candidate(lane, space), top, turn, space.offsets, node.size, left_rows)
        code = histograms.first_codes(lane, turn)
        for first in range(0, top + 1, LANES):
            weights, left_squares, right_squares = splat(0), longs(splat(0)), longs(splat(0))
            for place in range(node.parts):
                left = load(shifted(_class_bins(place, lane, space), first)) + splat(turn * missing[place])
                right = longs(splat(space.class_totals[place]) - left)
                weights, left_squares = weights + left, left_squares + longs(left) * longs(left)
                right_squares = right_squares + right * right
            gain = _gain(weights, left_squares, right_squares, node)
            gain = within_leaf_limit(gain, weights, shifted(left_rows, first), node, growth)
            best, code = keep_higher(best, gain, code), code + splat(LANES)
    for place in range(node.parts):
        for first in range(0, top + 1, LANES):
            store(shifted(_class_bins(place, lane, space), first), splat(0))
    return best


@inlined
def _by_histograms(count: int, node: NodeRows, growth: Growth, space: Workspace) -> Best:
    """For nodes with many rows in each class: a histogram per class."""
    best, begin = no_cuts(), int64(0)
    for place in range(node.parts):
        histograms.fill(count, begin, space.class_ends[place], _class_bins(place, 0, space), space)
        begin = space.class_ends[place]
    for lane in range(count):
        best = _scan(best, lane, node, growth, space)
    return best


@inlined
def _sort_rows(lane: int, turn: int, m: int, space: Workspace) -> tuple[Pointer, Pointer]:
    """The rows' values, rising, and their amounts in that order.

    A loop for each step, since some processors hold back all loads until a store's address is known.
    """
    values, ranks, ordered = space.sorting, shifted(space.sorting, m), shifted(space.sorting, 2 * m)
    column, ends, amounts = candidate(lane, space), strip(space, LEFT_ROWS), shifted(space.amounts, m)
    for k in range(m):
        values[k] = column[space.offsets[k]]
    if m <= _RANKED_ROWS:
        for k in range(m):
            ends[k] = ((values[k] + turn) & 255) << 8 | k
        for k in range(m):
            rank = 0
            for other in range(m):
                rank += ends[other] < ends[k]
            ranks[k] = rank
    else:
        missing = count_rows(column, top_of(lane, space), turn, space.offsets, m, ends)
        ends[MISSING] = missing if turn else m
        for k in range(m):
            ranks[k] = ends[values[k]] = ends[values[k]] - 1
    for k in range(m):
        rank, value, amount = ranks[k], values[k], space.amounts[k]
        ordered[rank], amounts[rank] = (value + turn) & 255, amount
    return ordered, amounts


@inlined
def _sweep(
    best: Best, values: Pointer, amounts: Pointer, code: int, node: NodeRows, growth: Growth, space: Workspace
) -> Best:
    weights, codes, lefts, rights = (
        strip(space, FIRSTS),
        strip(space, SECONDS),
        space.squares,
        shifted(space.squares, STRIP),
    )
    for place in range(node.parts):
        space.class_lefts[place] = 0
    n_cuts, left_weight, left_squares, right_squares = 0, 0, 0, node.total
    for k in range(node.size - growth.min_leaf_rows):  # keeps the last row of each value, without a branch
        value, place, amount = values[k], amounts[k] >> 32, amounts[k] & LOW
        is_cut = (value != values[k + 1]) & (k + 1 >= growth.min_leaf_rows)
        before, total = space.class_lefts[place], space.class_totals[place]
        rise = amount * (2 * before + amount)
        left_weight, left_squares = left_weight + amount, left_squares + rise
        right_squares += rise - 2 * amount * total
        space.class_lefts[place], weights[n_cuts], codes[n_cuts] = before + amount, left_weight, code | value
        lefts[n_cuts], rights[n_cuts], n_cuts = left_squares, right_squares, n_cuts + is_cut
    store(shifted(weights, n_cuts), splat(0))  # the last vector's spare lanes get an empty side
    store(shifted(lefts, n_cuts), longs(splat(0)))
    for at in range(0, n_cuts, LANES):
        gain = _gain(load(shifted(weights, at)), load(shifted(lefts, at)), load(shifted(rights, at)), node)
        best = keep_higher(best, gain, load(shifted(codes, at)))
    return best


@inlined
def _by_sorting(count: int, node: NodeRows, growth: Growth, space: Workspace) -> Best:
    """For all other nodes. Its cost does not grow with the number of classes."""
    best = no_cuts()
    for lane in range(count):
        for turn in range(2):
            values, amounts = _sort_rows(lane, turn, node.size, space)
            best = _sweep(best, values, amounts, lane << 9 | turn << 8, node, growth, space)
            if values[node.size - 1] != MISSING:
                break
    return best


@inlined
def best_of(count: int, node: NodeRows, growth: Growth, space: Workspace) -> int:
    """The best cut of the listed candidates, whose draws count from 0. Costs are in rough cycles."""
    m, vectors = node.size, bin_vectors(count, space)
    sorting = count * (30 * m + 100) + (10 * vectors if m > _RANKED_ROWS else 0)
    by_class = (
        4 * count * m + vectors * (20 * node.parts + 35) if node.parts <= MOST_HISTOGRAM_CLASSES else sorting
    )
    if m <= MOST_PAIRED_ROWS and node.weight < 2**_WEIGHT_BITS and m * (5 * m + 70) < min(sorting, by_class):
        return winner(_by_pairs(node, growth, space))
    if by_class < sorting:
        return winner(_by_histograms(count, node, growth, space))
    return winner(_by_sorting(count, node, growth, space))
