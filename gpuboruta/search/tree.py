"""The built-in evaluator: one of the native forest's trees for each subset and fold, a batch at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpuboruta.core.device import require_memory
from gpuboruta.core.progress import pulse
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.native import build_forest
from gpuboruta.filters.blocks import CPU_BLOCK_CELLS
from gpuboruta.filters.moments import shift
from gpuboruta.filters.sample import Sample
from gpuboruta.forest.base import TEST, TRAIN, UNUSED
from gpuboruta.forest.data import encode
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.search.folds import Folds
from gpuboruta.search.space import Subset
from gpuboruta.table import to_host

# Over the root of the row count, this is about the share of the loss that a lucky noise column saves
# (benchmark: picks).
CHANCE_GAIN = 0.6
LUCKY_CHI_SQUARED = 10.8  # its 0.1% point; among few groups, luck explains this over their count
LEAF_ROWS = 0.5  # times the root of the row count (benchmark: picks)
_WIDEST_RANGE = 1e100  # of a target whose squared error is given in its own units


class TreeEvaluator:
    """Scores a subset by minus its mean held-out loss."""

    def __init__(
        self, dataset: Dataset, folds: Folds, max_depth: int | None, min_samples_leaf: int | str
    ) -> None:
        if min_samples_leaf == "auto":
            # Tiny leaves punish a column for its many values, and would let any flag beat a true signal.
            min_samples_leaf = max(1, int(LEAF_ROWS * math.isqrt(dataset.n_rows)))
        settings = ForestSettings(
            balance_classes=False,
            max_depth=max_depth,
            min_samples_leaf=int(min_samples_leaf),
            min_samples_split=2,
            n_jobs=dataset.threads,
        )
        self._roles = _roles(folds, dataset)
        data = encode(dataset, settings)
        self.scoring = f"minus the {'Brier score' if data.n_classes else 'squared error'}"
        if not 1 / _WIDEST_RANGE < data.y_range < _WIDEST_RANGE:
            data, self.scoring = (
                replace(data, y_range=1.0),
                f"{self.scoring}, over the target's squared range",
            )
        # Leaves give class shares, not votes, so that a column about a rare class still moves the score.
        self._forest = build_forest(replace(data, votes=False), settings)

    def __call__(self, subsets: Sequence[Subset]) -> list[float]:
        return (-self._forest.held_out_losses(np.array(subsets), self._roles).mean(axis=1)).tolist()


def chance_gains(dataset: Dataset, sample: Sample) -> list[float]:
    """Per column. Luck saves more where there are fewer independent rows, as for a trait of whole groups."""
    rows = np.full(len(dataset.bins), sample.size)
    if sample.groups is not None:
        for block in dataset.table.blocks(CPU_BLOCK_CELLS):
            pulse()
            rows[block] = to_host(sample.effective_rows(shift(dataset.bins[block] * 1.0, sample.weights)))
        return np.maximum(CHANCE_GAIN / np.sqrt(rows), LUCKY_CHI_SQUARED / rows).tolist()
    return (CHANCE_GAIN / np.sqrt(rows)).tolist()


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
