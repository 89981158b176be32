"""Extreme values in a target. Squared error sees little else, so they hide every real column."""

from dataclasses import replace

from gpuboruta.table.arrays import Array, array_module
from gpuboruta.table.placeholders import find_placeholders
from gpuboruta.table.target import NumberTarget, ResidualTarget, Target

# A target is ranked when extreme rows hold over this share of its variance. 0.75 loses columns, and 0.25
# ranks most targets that are merely skewed (benchmark: safeguards).
EXTREME_VARIANCE = 0.5
# The most extreme row in this many is extreme, or up to three in a small table. 30 and 300 find the same
# columns (benchmark: safeguards).
ROWS_PER_EXTREME = 100
# So is any row this many spans beyond the middle 80% of the distinct values. 10 loses columns, and 1 is as
# good as 3 (benchmark: safeguards).
FAR_SPANS = 3
DOMINATED = "a few rows held most of its variance"


def tamed(target: Target) -> tuple[Target, list[str]]:
    """For a method that keeps every row: a target that no few values dominate, and notes on what was done.

    Placeholders become the median, which favours no column. Classes and ordinary numbers come back as is.
    """
    notes = []
    if is_plain_numbers(target) and (found := find_placeholders(target.values)):
        xp, known = array_module(target.values), target.values[~found.rows]
        target = replace(target, values=xp.where(found.rows, xp.sort(known)[len(known) // 2], target.values))
        notes.append(f"{found}, so it was read as unknown")
    if is_dominated(target):
        return ranked(target), [*notes, f"the target was ranked, because {DOMINATED}"]
    return target, notes


def is_plain_numbers(target: Target) -> bool:
    """Whether its order says all that matters, unlike that of classes or residuals."""
    return isinstance(target, NumberTarget) and not isinstance(target, ResidualTarget)


def ranked(target: Target) -> Target:
    xp, values = array_module(target.values), target.values
    ordered = xp.sort(values)
    ranks = (xp.searchsorted(ordered, values) + xp.searchsorted(ordered, values, side="right")) / 2
    return replace(target, values=ranks)


def is_dominated(target: Target) -> bool:
    """Whether extreme rows hold most of the variance of a target of numbers."""
    if not is_plain_numbers(target):
        return False
    xp, n_rows = array_module(target.values), len(target.values)
    ordered = xp.sort(target.values)
    deviations = ordered / 2 - ordered[n_rows // 2] / 2  # halves, which cannot overflow
    deviations = deviations / (float(abs(deviations).max()) or 1.0)
    squares = (deviations - deviations.mean()) ** 2
    few = max(1, min(3, n_rows // 20), n_rows // ROWS_PER_EXTREME)
    held = max(float(xp.sort(squares)[-few:].sum()), float((squares * _is_far(deviations)).sum()))
    return held > EXTREME_VARIANCE * float(squares.sum())


def _is_far(values: Array) -> Array:
    """Judged among distinct values, so that a far value stays far however many rows hold it."""
    distinct = array_module(values).unique(values)
    outer = -(-len(distinct) // 10) if len(distinct) >= 5 else 0
    low, high = distinct[outer], distinct[-1 - outer]
    return (values < low - FAR_SPANS * (high - low)) | (values > high + FAR_SPANS * (high - low))
