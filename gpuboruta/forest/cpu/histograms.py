"""Large nodes: rows added up by bin, and a lane for every eighth cut.

Missing values are taken out before a scan. They go right at turn 0, and at turn 1 they are added to
every left side, so one histogram serves both.
"""

from gpuboruta.dataset.binning import MISSING
from gpuboruta.forest.cpu.compiling import inlined, jit
from gpuboruta.forest.cpu.extensions import (
    LANES,
    Lanes,
    Pointer,
    bytes_at,
    lane_numbers,
    load,
    running_sums,
    shifted,
    splat,
    splat_last,
    store,
)
from gpuboruta.forest.cpu.records import Workspace

SLOTS = 256 + 2 * LANES  # of a histogram; not a power of two, which would crowd the cache


@inlined
def fill(count: int, begin: int, end: int, bins: Pointer, space: Workspace) -> None:
    """Adds those rows' amounts to the candidates' histograms, which are SLOTS apart."""
    _fill(
        space.candidates,
        count,
        shifted(space.offsets, begin),
        shifted(space.amounts, begin),
        end - begin,
        bins,
    )


@jit
def _fill(columns: Pointer, count: int, offsets: Pointer, amounts: Pointer, m: int, bins: Pointer) -> None:
    """Four candidates at once, so that equal neighbours in a column do not wait on each other's stores."""
    for lane in range(0, count, 4):
        a, b, c, d = (
            bytes_at(columns[lane]),
            bytes_at(columns[lane + 1]),
            bytes_at(columns[lane + 2]),
            bytes_at(columns[lane + 3]),
        )
        own, together = shifted(bins, lane * SLOTS), count - lane
        for k in range(m):
            offset, amount = offsets[k], amounts[k]
            a_value, b_value, c_value, d_value = a[offset], b[offset], c[offset], d[offset]
            own[a_value] += amount
            if together > 1:
                own[SLOTS + b_value] += amount
            if together > 2:
                own[2 * SLOTS + c_value] += amount
            if together > 3:
                own[3 * SLOTS + d_value] += amount


@inlined
def take_missing(bins: Pointer) -> int:
    missing, bins[MISSING] = bins[MISSING], 0
    return missing


@inlined
def take(bins: Pointer) -> Lanes:
    """Eight bins, which are left zero."""
    taken = load(bins)
    store(bins, splat(0))
    return taken


@inlined
def carry_on(before: Lanes, added: Lanes) -> tuple[Lanes, Lanes]:
    """Running sums that start from `before`, and where the next eight start."""
    sums = running_sums(added)
    return before + sums, before + splat_last(sums)


@jit
def count_rows(column: Pointer, top: int, turn: int, offsets: Pointer, m: int, counts: Pointer) -> int:
    """Per bin up to the top, the rows left of a cut there. Returns how many are missing."""
    for first in range(0, top + 1, LANES):
        store(shifted(counts, first), splat(0))
    counts[MISSING] = 0
    for k in range(m):
        counts[column[offsets[k]]] += 1
    missing = take_missing(counts)
    before = splat(turn * missing)
    for first in range(0, top + 1, LANES):
        rows, before = carry_on(before, load(shifted(counts, first)))
        store(shifted(counts, first), rows)
    return missing


@inlined
def first_codes(lane: int, turn: int) -> Lanes:
    """Of a candidate's first eight cuts. A turn moves every value up by one."""
    return splat((lane << 9 | turn << 8) + turn) + lane_numbers()
