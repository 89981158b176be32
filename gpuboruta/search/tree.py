"""The built-in evaluator: one of the native forest's trees for each subset and fold, a batch at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpuboruta.core.device import require_memory
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.native import build_forest
from gpuboruta.forest.base import TEST, TRAIN, UNUSED
from gpuboruta.forest.data import encode
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.search.folds import Folds
from gpuboruta.search.space import Subset
from gpuboruta.table import ClassTarget, to_host

# Over the root of the row count, this is about the share of the loss that a lucky noise column saves.
CHANCE_GAIN = 0.6


class TreeEvaluator:
    """Scores a subset by minus its mean held-out loss."""

    def __init__(
        self, dataset: Dataset, folds: Folds, max_depth: int | None, min_samples_leaf: int | str
    ) -> None:
        if min_samples_leaf == "auto":
            # Tiny leaves punish a column for its many values, and would let any flag beat a true signal.
            min_samples_leaf = max(1, math.isqrt(dataset.n_rows) // 2)
        settings = ForestSettings(
            balance_classes=False,
            max_depth=max_depth,
            min_samples_leaf=int(min_samples_leaf),
            min_samples_split=2,
            n_jobs=dataset.threads,
        )
        self.chance_gain = CHANCE_GAIN / math.sqrt(dataset.n_rows)
        self._roles = _roles(folds, dataset)
        # Leaves give class shares, not votes, so that a column about a rare class still moves the score.
        self._forest = build_forest(replace(encode(dataset, settings), votes=False), settings)
        self.scoring = (
            f"minus the {'Brier score' if isinstance(dataset.target, ClassTarget) else 'squared error'}"
        )

    def __call__(self, subsets: Sequence[Subset]) -> list[float]:
        return (-self._forest.held_out_losses(np.array(subsets), self._roles).mean(axis=1)).tolist()


def _roles(folds: Folds, dataset: Dataset) -> np.ndarray:
    shape = (len(folds), dataset.table.n_rows)
    require_memory(math.prod(shape), dataset.xp, f"Holding {len(folds):,} folds", "Use fewer folds.")
    roles = np.full(shape, UNUSED, np.uint8)
    for role, (train, test) in zip(roles, folds, strict=True):
        role[train], role[test] = TRAIN, TEST
        if np.count_nonzero(role != UNUSED) < len(train) + len(test):
            raise ValueError(
                "A fold uses a row twice, which the built-in tree cannot do. Pass another cv or an estimator."
            )
    return roles if dataset.rows is None else roles[:, to_host(dataset.rows)]
