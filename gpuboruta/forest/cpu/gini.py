"""Three classes or more: a node's classes, and its leaf. With gini_cuts.py, the twin of gini.cuh.

A node's rows are grouped by class, rising or falling. A row's amount is its weight, and above that
its class's place among those of the node.
"""

from numba import float32, float64, int64

from gpuboruta.forest.base import Growth
from gpuboruta.forest.cpu.compiling import inlined
from gpuboruta.forest.cpu.extensions import Pointer, bits_float, float_bits, shifted
from gpuboruta.forest.cpu.keyed import mix
from gpuboruta.forest.cpu.records import LEAF, LOW, NodeRows, Workspace, row_id, row_weight


@inlined
def prepare_rows(rows: Pointer, m: int, stride: int, weighted: bool, space: Workspace) -> NodeRows:
    """Also fills space.class_ends and space.class_totals."""
    place, label, weight = 0, rows[0] >> 32, 0
    for k in range(m):
        own = row_weight(rows[k], space.weights, weighted)
        place, label, weight = place + (rows[k] >> 32 != label), rows[k] >> 32, weight + own
        space.offsets[k], space.amounts[k] = row_id(rows[k]) * stride, place << 32 | own
        space.class_ends[place], space.class_totals[place] = k + 1, weight
    squares, before = 0, 0
    for at in range(place + 1):
        total, before = space.class_totals[at] - before, space.class_totals[at]
        space.class_totals[at], squares = total, squares + total * total
    return NodeRows(m, weight, squares, place + 1)


@inlined
def make_leaf(rows: Pointer, begin: int, node: NodeRows, key: int, growth: Growth, space: Workspace) -> int:
    """A mixed leaf: its commonest class, or a list of (class, share, the loss of an absent class)."""
    winner, most = 0, 0
    absent = float32(1.0 + float64(node.total) / (float64(node.weight) * float64(node.weight)))
    for place in range(node.parts):
        label, total = rows[space.class_ends[place] - 1] >> 32, space.class_totals[place]
        listed, share = shifted(space.shares, 3 * (begin + place)), float32(total) / float32(node.weight)
        listed[0], listed[1], listed[2] = label, float_bits(share), float_bits(absent)
        standing = total << 32 | (mix(key, label) & LOW)
        if standing > most:
            winner, most = label, standing
    return winner << 32 | LEAF if growth.votes else begin << 32 | LEAF | node.parts


@inlined
def leaf_loss(leaf: int, y: int, growth: Growth, space: Workspace) -> float:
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
