"""The best cut so far in each of eight lanes. Codes and cuts are as records.py describes them."""

from numba import float32, int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.compiling import inlined
from gpuboruta.forest.cpu.extensions import Lanes, Pointer, lane_bits, largest, load, splat, where
from gpuboruta.forest.cpu.records import LOW, NodeRows

Best = tuple[Lanes, Lanes]  # gains, and their codes. A gain is NaN, and never wins, where a side is empty.


@inlined
def no_cuts() -> Best:
    return splat(float32(-1)), splat(0)


@inlined
def keep_higher(best: Best, gain: Lanes, code: Lanes) -> Best:
    """For cuts that come in the order of their codes."""
    wins = best[0] < gain
    return where(wins, gain, best[0]), where(wins, code, best[1])


@inlined
def keep_better(best: Best, gain: Lanes, code: Lanes) -> Best:
    """For cuts that come in any order."""
    wins = (best[0] < gain) | ((best[0] == gain) & (code < best[1]))
    return where(wins, gain, best[0]), where(wins, code, best[1])


@inlined
def winner(best: Best) -> int:
    """Negative if there is none."""
    bits = lane_bits(best[0])
    highest = largest(bits)
    earliest = ~largest(where(bits == splat(highest), best[1] ^ splat(-1), splat(-(2**31))))
    return int64(highest) << 32 | (~earliest & LOW)


@inlined
def counts_rows(node: NodeRows, growth: Growth) -> bool:
    """Whether the limit on leaves needs counts of its own. Where every row weighs one, weights serve."""
    return growth.min_leaf_rows > 1 and node.weight != node.size


@inlined
def within_leaf_limit(
    gain: Lanes, left_weight: Lanes, left_rows: Pointer, node: NodeRows, growth: Growth
) -> Lanes:
    if growth.min_leaf_rows == 1:
        return gain
    rows = load(left_rows) if counts_rows(node, growth) else left_weight
    allowed = (splat(growth.min_leaf_rows) <= rows) & (rows <= splat(node.size - growth.min_leaf_rows))
    return where(allowed, gain, splat(float32(-1)))
