"""The searches. Each walks a `Space` and returns the subset that it chose."""

import heapq
import math
from collections.abc import Callable
from itertools import combinations, count

import numpy as np

from gpuboruta.search.space import Limits, Space, Subset

Moves = Callable[[Subset], list[Subset]]


def forward(space: Space, floating: bool) -> Subset:
    limits = space.limits
    chosen = _sequential(
        space, limits.kept, limits.max_size, limits.additions, limits.removals if floating else None
    )
    if len(space.path[-1]) < limits.max_size:
        space.stop_reason = "no further column improved the score by enough"
    else:
        is_whole = limits.max_size == limits.n_columns
        space.stop_reason = "no column was left to add" if is_whole else "no more columns were allowed"
    return chosen


def backward(space: Space, floating: bool) -> Subset:
    limits = space.limits
    everything = tuple(range(limits.n_columns))
    chosen = _sequential(
        space, everything, limits.min_size, limits.removals, limits.additions if floating else None
    )
    if len(space.path[-1]) == limits.min_size:
        space.stop_reason = "one column was left" if limits.min_size == 1 else "no fewer columns were allowed"
    elif space.strict:
        space.stop_reason = "no further removal improved the score by enough"
    else:
        space.stop_reason = "any further removal cost too much of the score"
    return chosen


def _sequential(space: Space, start: Subset, last_size: int, onward: Moves, back: Moves | None) -> Subset:
    """Step on while that helps, or while the size is not yet allowed.

    A floating search (Pudil et al., 1994) also steps back whenever that beats its best subset of that size.
    """
    current = space.visit(start) if start else start
    records = {len(start): start}
    while len(current) != last_size:
        step = space.best(onward(current))
        if space.limits.allows(current) and not space.beats(step, current):
            break
        current = space.visit(step)
        if space.beats(current, records.get(len(current))):
            records[len(current)] = current
        while back and abs(len(current) - len(start)) > 2:
            step = space.best(back(current))
            if not space.beats(step, records[len(step)]):
                break
            current = records[len(step)] = space.visit(step)
    return space.best([subset for subset in space.path if space.limits.allows(subset)])


def hill_climbing(space: Space, n_restarts: int, rng: np.random.Generator) -> Subset:
    space.stop_reason = f"each of {1 + n_restarts:,} climb(s) reached a subset that no allowed step improved"
    return space.best([climb(space, _random_subset(space.limits, rng)) for _ in range(1 + n_restarts)])


def climb(space: Space, start: Subset) -> Subset:
    """Move to the best neighbour while it is better."""
    current = space.visit(start)
    while neighbours := _neighbours(space.limits, current):
        step = space.best(neighbours)
        if not space.beats(step, current):
            break
        current = space.visit(step)
    return current


def _neighbours(limits: Limits, subset: Subset) -> list[Subset]:
    if limits.min_size == limits.max_size:
        return limits.swaps(subset)
    return [near for near in limits.additions(subset) + limits.removals(subset) if limits.allows(near)]


def _random_subset(limits: Limits, rng: np.random.Generator) -> Subset:
    """A fair coin for each column, brought within the allowed sizes."""
    free, sizes = limits.outside(limits.kept), limits.free_sizes()
    size = np.clip(rng.binomial(len(free), 0.5), sizes[0], sizes[-1])
    return tuple(sorted([*limits.kept, *rng.permutation(free)[:size].tolist()]))


def best_first(space: Space, max_backtracks: int) -> Subset:
    """Expand the best open subset, improving or not, until more than `max_backtracks` in a row fail."""
    limits = space.limits
    frontier = [limits.kept]
    while len(frontier[0]) < limits.min_size:
        frontier = limits.additions(space.visit(space.best(frontier)) if frontier[0] else ())
    queue: list[tuple[float, int, int, Subset]] = []
    opened: set[Subset] = set()
    arrivals = count()
    record, failures = space.best(frontier), -1  # the first subset out of the queue is the record itself
    while True:
        space.score_all(frontier)
        opened.update(frontier)
        for subset in frontier:
            value, smallness = space.merit(subset)
            heapq.heappush(queue, (-value, -smallness, next(arrivals), subset))
        if not queue:
            space.stop_reason = "no subset was left to extend"
            return record
        current = heapq.heappop(queue)[-1]
        record, failures = (current, 0) if space.beats(current, record) else (record, failures + 1)
        if failures > max_backtracks:
            space.stop_reason = f"{failures:,} subset(s) in a row did not improve on the best"
            return record
        space.visit(current)
        larger = limits.additions(current) if len(current) < limits.max_size else []
        frontier = [subset for subset in larger if subset not in opened]


def exhaustive(space: Space) -> Subset:
    limits = space.limits
    free = limits.outside(limits.kept)
    for size in limits.free_sizes():
        space.visit(space.best([tuple(sorted(limits.kept + extra)) for extra in combinations(free, size)]))
    space.stop_reason = "every allowed subset was scored"
    return space.best(space.path)


def refuse_too_many_subsets(limits: Limits, max_subsets: int) -> None:
    digits = limits.log10_count()
    if digits < 18:
        total = sum(math.comb(limits.n_columns - len(limits.kept), size) for size in limits.free_sizes())
        too_many, in_words = total > max_subsets, f"{total:,}"
    else:
        too_many, in_words = digits > math.log10(max_subsets), f"about {10 ** (digits % 1):.1f}e{int(digits)}"
    if too_many:
        raise ValueError(
            f"An exhaustive search of {limits.n_columns:,} columns would score {in_words} subsets, and "
            f"max_subsets is {max_subsets:,}. Lower max_size, raise max_subsets, or use another strategy."
        )
