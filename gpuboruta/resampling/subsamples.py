"""Rows drawn without replacement: a copy of an in-bag row would not be out of bag."""

import math

import numpy as np

from gpuboruta.dataset.dataset import MIN_ROWS
from gpuboruta.dataset.dependence import MIN_GROUPS
from gpuboruta.table import Array, ClassTarget, Target, to_host

_MOST_TRIES = 200


class Subsampler:
    """Takes whole groups, or one stretch of time, or else the same share of each class."""

    def __init__(
        self, target: Target, fraction: float, groups: Array | None = None, time_ordered: bool = False
    ) -> None:
        self._y, self._fraction, self._time_ordered = to_host(target.values), fraction, time_ordered
        n_rows = len(self._y)
        self._groups = None if groups is None else np.unique(to_host(groups), return_inverse=True)[1]
        if self._groups is not None:
            self._pools = [np.arange(self._groups.max() + 1)]
            _require_enough(len(self._pools[0]), fraction, MIN_GROUPS, "groups")
        elif isinstance(target, ClassTarget) and not time_ordered:
            self._pools = np.split(np.argsort(self._y, kind="stable"), np.bincount(self._y).cumsum()[:-1])
        else:
            self._pools = [np.arange(n_rows)]
        _require_enough(n_rows, fraction, MIN_ROWS, "rows")
        if all(self._size(pool) == len(pool) for pool in self._pools):
            raise ValueError(f"With sample_fraction={fraction}, every subsample would be the whole table.")

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Ascending rows, among which the target varies."""
        for _ in range(_MOST_TRIES):
            rows = self._rows(rng)
            if len(rows) >= MIN_ROWS and (self._y[rows] != self._y[rows[0]]).any():
                return rows
        raise ValueError(
            f"No subsample had {MIN_ROWS} rows and more than one value of y. Raise sample_fraction."
        )

    def _rows(self, rng: np.random.Generator) -> np.ndarray:
        if self._time_ordered:
            size = self._size(self._pools[0])
            return np.arange(size) + rng.integers(len(self._y) - size + 1)
        drawn = np.concatenate([rng.choice(pool, self._size(pool), replace=False) for pool in self._pools])
        return np.sort(drawn) if self._groups is None else np.flatnonzero(np.isin(self._groups, drawn))

    def _size(self, pool: np.ndarray) -> int:
        return math.ceil(self._fraction * len(pool))


def _require_enough(count: int, fraction: float, least: int, things: str) -> None:
    if math.ceil(fraction * count) < least:
        raise ValueError(
            f"sample_fraction={fraction} leaves {math.ceil(fraction * count)} of {count} {things}, "
            f"but a subsample needs at least {least}."
        )
