"""A dataset in the integers that both forests work on. Integer sums make every schedule give one result."""

import math
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import Dependence
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Array, ClassTarget, array_module, move

MAX_DRAWS = 7  # of one row by one tree; three bits, and a Poisson count passes it once in 100,000
TARGET_SPAN = 2**30  # a regression target becomes whole numbers from 0 to this
SCORE_TOTAL = 2.0**60  # what the rows' scoring weights add up to, so that losses can be summed as int64
_WEIGHT_TOTAL = 2**27  # times MAX_DRAWS, a node's weight still fits an int32


@dataclass(frozen=True)
class ForestData:
    """Holds nothing of the caller's table, so it can be sent to a worker."""

    bins: Array  # [columns][rows] uint8
    has_missing: np.ndarray  # per column, on the host
    y: Array  # uint32: class codes, or the target scaled to TARGET_SPAN
    n_classes: int  # 0 for regression
    y_range: float  # of the original target; 1 for classes
    weights: Array  # uint32; empty where all are equal
    total_weight: int
    score_weights: Array  # float32: each row's part in an out-of-bag loss
    votes: bool  # whether a leaf gives its commonest class, and not class shares
    order: Array  # uint32: the rows, sorted by class; empty below three classes
    dependence: Dependence

    @property
    def xp(self) -> ModuleType:
        return array_module(self.bins)

    @property
    def n_rows(self) -> int:
        return self.bins.shape[1]

    def to(self, xp: ModuleType) -> "ForestData":
        names = ("bins", "y", "weights", "score_weights", "order")
        parts = [move(part, xp) for part in self.dependence.arrays]
        moved = {name: move(getattr(self, name), xp) for name in names}
        return replace(self, dependence=Dependence(self.dependence.kind, *parts), **moved)


def encode(dataset: Dataset, settings: ForestSettings) -> ForestData:
    xp, target = dataset.xp, dataset.target
    nothing = xp.empty(0, np.uint32)
    y, y_range = target.values, 1.0
    n_classes = target.n_classes if isinstance(target, ClassTarget) else 0
    if not isinstance(target, ClassTarget):
        halves = y / 2 - y.min() / 2  # halves, so that the widest range of floats does not overflow
        y, y_range = xp.rint(halves / halves.max() * TARGET_SPAN), 2 * float(halves.max())
    y = y.astype(np.uint32)

    weights = nothing if dataset.weights is None else _whole_weights(dataset.weights)
    shares = weights.astype(np.float64) if len(weights) else xp.ones(dataset.n_rows)
    total_weight = parts = int(shares.sum())
    balanced = bool(n_classes and settings.balance_classes)
    if balanced:
        class_weights = xp.bincount(target.values, shares)
        shares, parts = shares / class_weights[y], int(xp.count_nonzero(class_weights))
    return ForestData(
        bins=dataset.bins,
        has_missing=dataset.has_missing,
        y=y,
        n_classes=n_classes,
        y_range=y_range,
        weights=weights,
        total_weight=total_weight,
        score_weights=(shares * (SCORE_TOTAL / parts)).astype(np.float32),
        votes=bool(n_classes) and not balanced,
        order=xp.argsort(y, kind="stable").astype(np.uint32) if n_classes > 2 else nothing,
        dependence=dataset.dependence,
    )


def _whole_weights(weights: Array) -> Array:
    xp = array_module(weights)
    largest = float(weights.max())
    if not 0 < largest < math.inf:  # as integers they would be arbitrary, and the trees trust their sums
        raise ValueError(f"Weights must be positive and finite, but the largest is {largest}.")
    if largest > _WEIGHT_TOTAL or weights.sum() > _WEIGHT_TOTAL or (weights != xp.rint(weights)).any():
        fine = xp.ceil(weights / largest * 2**26)  # whole numbers, so their sum is exact
        weights = xp.maximum(1, xp.rint(fine * min(1.0, _WEIGHT_TOTAL / float(fine.sum()))))
    return weights.astype(np.uint32)


def draw_thresholds(rate: float) -> np.ndarray:
    """A row is drawn once for each of these that its 32-bit hash reaches: a Poisson count."""
    chances = np.cumsum([math.exp(-rate) * rate**count / math.factorial(count) for count in range(MAX_DRAWS)])
    return np.minimum(chances * 2**32, 2**32 - 1).astype(np.uint32)
