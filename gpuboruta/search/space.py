"""The subsets that a search may visit, their scores, and the rule that compares them."""

import math
import time
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from gpuboruta.core.device import thread_count
from gpuboruta.core.progress import Progress, Watcher

_SECONDS_PER_BATCH = 0.5  # so that a search can be watched and cancelled

Subset = tuple[int, ...]  # column positions, rising
# Subsets of one size -> their scores; higher is better.
Evaluator = Callable[[Sequence[Subset]], Iterable[float]]


@dataclass(frozen=True)
class Limits:
    n_columns: int
    kept: Subset
    min_size: int  # of the result; at least 1, and at least the kept columns
    max_size: int

    def allows(self, subset: Subset) -> bool:
        return self.min_size <= len(subset) <= self.max_size

    def outside(self, subset: Subset) -> list[int]:
        members = set(subset)
        return [column for column in range(self.n_columns) if column not in members]

    def additions(self, subset: Subset) -> list[Subset]:
        return [_with(subset, column) for column in self.outside(subset)]

    def removals(self, subset: Subset) -> list[Subset]:
        if len(subset) == 1:
            return []
        kept = set(self.kept)
        return [subset[:i] + subset[i + 1 :] for i, column in enumerate(subset) if column not in kept]

    def swaps(self, subset: Subset) -> list[Subset]:
        outside = self.outside(subset)
        smaller = [subset[:i] + subset[i + 1 :] for i, column in enumerate(subset) if column not in self.kept]
        return [_with(rest, column) for rest in smaller for column in outside]

    def free_sizes(self) -> range:
        """How many columns an allowed subset may hold beside the kept ones."""
        return range(self.min_size - len(self.kept), self.max_size - len(self.kept) + 1)

    def log10_count(self) -> float:
        """The logarithm of the number of allowed subsets, which may itself be too long to work out."""
        n = self.n_columns - len(self.kept)
        logs = [math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in self.free_sizes()]
        largest = max(logs)
        return (largest + math.log(sum(math.exp(log - largest) for log in logs))) / math.log(10)


@dataclass
class Space:
    limits: Limits
    evaluate: Evaluator
    tol: float
    strict: bool
    shares: Sequence[float] | None = None  # in place of tol: what each column must save of a loss
    show: Watcher = lambda state: None
    batch_size: int = 8
    stop_reason: str = ""
    scores: dict[Subset, float] = field(default_factory=dict)  # in the order of evaluation
    path: list[Subset] = field(default_factory=list)  # the subsets that the search stood on

    def score_all(self, subsets: Iterable[Subset]) -> None:
        """Score those not met before, in batches of one size."""
        by_size: dict[int, list[Subset]] = {}
        for subset in subsets:
            if subset not in self.scores:
                by_size.setdefault(len(subset), []).append(subset)
        for waiting in map(iter, by_size.values()):
            while batch := list(islice(waiting, self.batch_size)):
                started = time.perf_counter()
                self.scores.update(zip(batch, self.evaluate(batch), strict=True))
                in_time = int(len(batch) * _SECONDS_PER_BATCH / (time.perf_counter() - started + 1e-6))
                self.batch_size = max(thread_count(-1), min(16 * self.batch_size, in_time))
                self.show(Progress(len(self.scores), f"trying {len(batch[0]):,} column(s)"))

    def merit(self, subset: Subset) -> tuple[float, int]:
        """Orders scored subsets: each column costs `tol`, and unless strict the smaller wins a tie."""
        score, size = self.scores[subset], len(subset)
        if self.shares is None:
            value = score - self.tol * size
        else:  # the score is minus the loss
            value = score * math.prod(1 + self.shares[column] for column in subset)
        return value, 0 if self.strict else -size

    def best(self, subsets: Sequence[Subset]) -> Subset:
        """The first of the best."""
        self.score_all(subsets)
        return max(subsets, key=self.merit)

    def beats(self, challenger: Subset, holder: Subset | None) -> bool:
        return holder is None or self.merit(challenger) > self.merit(holder)

    def visit(self, subset: Subset) -> Subset:
        self.score_all([subset])
        self.path.append(subset)
        return subset


def _with(subset: Subset, column: int) -> Subset:
    place = bisect(subset, column)
    return (*subset[:place], column, *subset[place:])
