"""What the two forests share. Boruta needs no model, so a tree is grown, scored and dropped."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gpuboruta.forest.bands import BANDED_ROWS, Bands
from gpuboruta.forest.data import MAX_DRAWS, SCORE_TOTAL, TARGET_SPAN, ForestData, draw_thresholds
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Array, array_module

UNUSED, TRAIN, TEST = 0, 1, 2  # a row's role in a fold
SHADOW, FLAG_BITS = 1, 1  # in a source's tag, as in sources.cuh
SHARE_BITS, LIMB_BITS = 42, 22  # a tree's result is a fixed-point share, squared in two limbs
_NO_LIMIT = 2**31 - 1
_RANGER_REGRESSION_DRAWS, _RANGER_REGRESSION_ROWS = 5, 4  # five draws are about three rows


class Growth(NamedTuple):
    """The numbers that shape a tree. `struct Growth` in records.cuh has the same fields, in this order."""

    width: int  # positions in the table
    n_columns: int  # these three are its Bands
    n_bands: int
    band_width: int
    prime: int  # the first one from a band's most columns up; 0 takes the columns in order
    draws: int  # columns tried at a node
    most_draws: int  # as many as may be tried before a node gives up
    max_depth: int
    min_leaf_rows: int
    min_split_rows: int
    min_split_weight: int
    n_classes: int
    votes: int
    by_impurity: int
    any_missing: int
    loss_scale: float  # brings errors into [-1, 1]
    impurity_scale: float  # brings a tree's impurity within SCORE_TOTAL


class Forest(ABC):
    name: str

    def __init__(self, data: ForestData, settings: ForestSettings) -> None:
        self.data, self.settings = data, settings
        self.thresholds = draw_thresholds(settings.sampling_rate(data.n_rows))

    @abstractmethod
    def moments(self, sources: np.ndarray, keys: np.ndarray, trees: range) -> np.ndarray:
        """Grow those trees of each round, and return sums over them as [rounds][4][width] int64.

        `sources` is [rounds][width] from `tag_sources`. Sums over other trees can be added to these.
        """

    @abstractmethod
    def _held_out_sums(self, subsets: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weighted loss and total weight of the test rows, each [subsets][folds] int64."""

    @abstractmethod
    def rounds_per_call(self, width: int, certain: int) -> int: ...

    def round_importances(self, sources: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[rounds][width], over all trees."""
        return self.importances(self.moments(sources, keys, range(self.settings.n_estimators)))

    def importances(self, moments: Array) -> Array:
        return importances_from(moments, self.settings)

    def held_out_losses(self, subsets: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """One tree per subset and fold, trying all the subset's columns at every node: [subsets][folds].

        `subsets` is [subsets][size] columns, and `roles` [folds][rows] of UNUSED, TRAIN and TEST. The loss
        is the mean squared error, the error rate, or with balanced classes the squared error of shares.
        """
        losses, weights = self._held_out_sums(
            tag_sources(subsets, False), np.ascontiguousarray(roles, np.uint8)
        )
        return losses / np.maximum(weights, 1) * self.data.y_range**2

    def bands(self, n_columns: int) -> Bands:
        """Impurity has none, since a column's share of it would depend on the others in its band."""
        settings = self.settings
        if self.data.n_rows < BANDED_ROWS or settings.importance == "impurity" or settings.keep_looking:
            return Bands.single(n_columns)
        return Bands.of_sectors(n_columns, settings.draws_per_node(n_columns))

    def growth(self, bands: Bands, held_out: bool = False) -> Growth:
        data, settings, n_columns = self.data, self.settings, bands.n_columns
        span = 1 if data.n_classes else TARGET_SPAN
        draws = n_columns if held_out else settings.draws_per_node(n_columns)
        split_rows, split_weight = settings.min_samples_split or 2, 0
        if settings.min_samples_split is None and not data.n_classes:
            if len(data.weights):
                split_rows = _RANGER_REGRESSION_ROWS
            else:
                split_weight = _RANGER_REGRESSION_DRAWS + 1
        return Growth(
            width=bands.n_bands * bands.band_width,
            **bands._asdict(),
            prime=0 if held_out else _next_prime(-(-n_columns // bands.n_bands)),
            draws=draws,
            most_draws=n_columns if settings.keep_looking else draws,
            max_depth=int(min(settings.max_depth or _NO_LIMIT, _NO_LIMIT)),
            min_leaf_rows=int(min(settings.min_samples_leaf, data.n_rows)),
            min_split_rows=int(min(max(split_rows, 2 * settings.min_samples_leaf), _NO_LIMIT)),
            min_split_weight=split_weight,
            n_classes=data.n_classes,
            votes=int(data.votes),
            by_impurity=int(settings.importance == "impurity" and not held_out),
            any_missing=int(data.has_missing.any()),
            loss_scale=1 / span,
            impurity_scale=SCORE_TOTAL / (span**2 * MAX_DRAWS * data.total_weight),
        )


def importances_from(moments: Array, settings: ForestSettings) -> Array:
    """From the moments of all trees: mean shares of impurity, or permutation Z-scores as ranger's."""
    n_trees, limb = settings.n_estimators, 2.0**LIMB_BITS
    xp, means = array_module(moments), moments.astype(np.float64) * (1 / n_trees)
    total, high, cross, low = (means[..., moment, :] for moment in range(4))
    if settings.importance == "impurity":
        return total * 2.0**-SHARE_BITS
    square = total * total
    variance = (high * limb + 2 * cross) * limb + low - square
    varies = variance > 1e-12 * square  # beyond the rounding of that difference
    return total / xp.sqrt(xp.where(varies, variance * (1 / n_trees), 4.0**SHARE_BITS))


def tag_sources(columns: np.ndarray, is_shadow: np.ndarray | bool) -> np.ndarray:
    """What fills each position of a round's table: the column, above its flag."""
    return np.ascontiguousarray(np.asarray(columns) * 2**FLAG_BITS + SHADOW * is_shadow, dtype=np.uint32)


def _next_prime(number: int) -> int:
    number = max(2, number)
    while any(number % factor == 0 for factor in range(2, math.isqrt(number) + 1)):
        number += 1
    return number
