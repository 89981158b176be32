"""What the twin's functions pass around, and how rows, nodes and cuts are packed. Twin of records.cuh.

row   int64  y << 32 | id << 3 | times drawn
node  int64  next << 32 | split. The children are next and next + 1.
split        position << 9 | turn << 8 | threshold. A value goes right if (value + turn) & 255 is
             above the threshold: a turn of one wraps the missing bin, 255, round to the left.
leaf         has LEAF set in its split, and its prediction in next
cut   int64  the gain's float bits << 32 | ~(draw << 9 | turn << 8 | bin), so that the largest wins,
             with ties to the earlier draw and never to a column's position. 0 is no cut.
"""

from typing import NamedTuple

from numba import int64, uint8

from gpuboruta.forest.cpu.compiling import inlined
from gpuboruta.forest.cpu.extensions import Pointer, bytes_at, shifted

LEAF = 1 << 31
LOW = 0xFFFFFFFF
STRIP = 560  # words in each array of space.words; not a power of two, which would crowd the cache
VALUES, ADDED, FIRSTS, SECONDS, LEFT_ROWS, N_STRIPS = range(6)


class Cells(NamedTuple):
    """A round's table in one of its layouts."""

    columns: Pointer  # per position: the address of its first cell
    row_stride: int
    tops: Pointer  # per position: its highest bin, missing values aside


class NodeRows(NamedTuple):
    """A node as the split search sees it. Its rows are in space.offsets and space.amounts."""

    size: int  # rows
    weight: int
    total: int  # variance: the sum of the scaled targets. Gini: that of the class weights' squares
    parts: int  # variance: the bits that weights take up in an amount. Gini: the classes present


class Workspace(NamedTuple):
    """One thread's scratch arrays, and the per-row inputs. Holds arrays outside Numba, pointers inside."""

    y: Pointer
    weights: Pointer
    score_weights: Pointer
    rows: Pointer  # two halves: a node reads one and fills the other for its children
    nodes: Pointer
    splits: Pointer
    out_of_bag: Pointer
    offsets: Pointer  # of a node's rows in the table
    amounts: Pointer  # what each of them adds to a histogram, as the criterion packs it
    band_cells: Pointer  # a copy of the node's band of each of them
    band_columns: Pointer  # per position: its address there
    histogram: Pointer  # zero between uses
    words: Pointer  # short arrays of 32-bit integers: see `strip`
    squares: Pointer  # two strips of 64-bit integers
    sorting: Pointer
    candidates: Pointer  # the addresses of LANES columns, then their tops
    stack: Pointer
    sums: Pointer  # per position: the tree's rise in loss, or fall in impurity
    moments: Pointer  # four per position, of this thread's trees in a round
    class_ends: Pointer  # per class of a node, in the order of its rows
    class_totals: Pointer
    class_lefts: Pointer
    shares: Pointer
    seen: Pointer  # per position: a bit for each row in scoring whose detour is listed
    walks: Pointer
    stop: Pointer


@inlined
def row_id(row: int) -> int:
    return (row & LOW) >> 3


@inlined
def row_weight(row: int, weights: Pointer, weighted: bool) -> int:
    return (row & 7) * int64(weights[row_id(row)]) if weighted else row & 7


@inlined
def goes_right(node: int, value: int) -> int:
    return int64(uint8(value + (node >> 8 & 1)) > uint8(node))


@inlined
def split_position(node: int) -> int:
    return (node & LOW) >> 9


@inlined
def column_at(cells: Cells, position: int) -> Pointer:
    return bytes_at(cells.columns[position])


@inlined
def strip(space: Workspace, number: int) -> Pointer:
    return shifted(space.words, number * STRIP)
