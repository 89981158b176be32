"""Whether columns go with the target better than the luckiest of a table of unrelated columns would.

The tests do not depend on how the columns were picked. Each allows for every column that could have been
picked in their place, so they hold for any relevance, model or search. They run on the host, on few columns.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from gpuboruta.core.progress import pulse
from gpuboruta.filters.moments import ratio, shift
from gpuboruta.filters.ranks import mid_ranks
from gpuboruta.filters.sample import Sample
from gpuboruta.table import ClassTarget, Table, to_host
from gpuboruta.table.extremes import is_plain_numbers

NOTEWORTHY = 0.05  # the customary level of a test
DECISIVE = 1e-4  # further tests could only lower a chance that is already negligible
# The tests share the chance out. Any shares that add up to 1 keep its level (benchmark: picks).
_TREND_SHARE = 0.6
_STEP_TESTS = {1: (6, 0.3), 2: (3, 0.07), 3: (2, 0.03)}  # columns taken together: steps of each, and share
_MOST_SETS = 120  # of one size, which bounds the work


class _Shape(NamedTuple):
    """Of some variables: how far each is from normal, and its part in a sum of squares."""

    skewness: np.ndarray
    excess_kurtosis: np.ndarray
    parts: np.ndarray | float


class Chance:
    def __init__(self, table: Table, sample: Sample) -> None:
        self._table, self._sample = table, sample.to(np)
        target, weights = self._sample.target, self._sample.weights
        self._shares = np.ones(len(target.values)) if weights is None else weights.copy()
        self._shares /= self._shares.sum()
        if isinstance(target, ClassTarget):
            self._classes, self._values = target.values, self._shares
            self._class_shares: np.ndarray = np.bincount(target.values, self._shares)
            self._spreads, self._shape = _indicator_shape(self._class_shares)
            self._freedom = int(np.count_nonzero(self._class_shares)) - 1
        else:
            numbers = self._ranks(target.numbers) if is_plain_numbers(target) else target.numbers
            standard, self._shape = self._standardised(numbers)
            self._classes, self._values = np.zeros(len(numbers), np.int32), self._shares * standard
            self._class_shares, self._spreads, self._freedom = np.zeros(1), np.ones(1), 1

    def of(self, picks: Sequence[int], jointly: bool = False) -> float:
        """The p-value of the best of these columns or, `jointly`, of the best two or three together."""
        fewest = math.inf
        for expected in self._expected_by_luck(picks, list(_STEP_TESTS) if jointly else [1]):
            if (fewest := min(fewest, expected)) < DECISIVE:
                break
        return -math.expm1(-fewest)

    def _expected_by_luck(self, picks: Sequence[int], sizes: list[int]) -> Iterator[float]:
        """For one test after another, how many unrelated columns or sets would do as well, over its share."""
        n_columns, ranks = self._table.n_columns, {}
        for size in sizes:
            n_steps, share = _STEP_TESTS[size]
            for columns in islice(combinations(picks, size), _MOST_SETS):
                pulse()
                if size == 1:
                    ranks[columns[0]] = self._read(columns[0])
                    yield self._trend(ranks[columns[0]]) * n_columns / _TREND_SHARE
                cells = np.zeros(len(self._shares), np.int64)
                for column in columns:
                    steps = _steps(ranks[column], None if column in self._table.unordered else n_steps)
                    cells = np.unique(cells * (steps.max() + 1) + steps, return_inverse=True)[1]
                yield self._one_way(cells) * math.comb(n_columns, size) / share

    def _read(self, column: int) -> np.ndarray:
        """Ranks from 0 to 1, with NaN in the gaps."""
        values, rows = to_host(self._table.numbers([column])[0]), self._sample.rows
        values = np.array(values if rows is None else values[rows], np.float64)
        if (present := values == values).any():
            values[present] = self._ranks(values[present])
        return values

    @staticmethod
    def _ranks(values: np.ndarray) -> np.ndarray:
        return mid_ranks(values[None])[0] / len(values)

    def _standardised(self, values: np.ndarray) -> tuple[np.ndarray, _Shape]:
        """A gap gets the mean."""
        present = values == values
        values = np.where(present, values - values[present.argmax()], 0)
        values -= present * ratio(self._shares @ values, self._shares @ present)
        values = ratio(values, np.sqrt(self._shares @ (values * values)))
        cubes = self._shares * values * values * values
        return values, _Shape(np.array([cubes.sum()]), np.array([cubes @ values - 3]), 1.0)

    def _trend(self, ranks: np.ndarray) -> float:
        standard, shape = self._standardised(ranks)
        products = np.bincount(self._classes, self._values * standard, len(self._spreads))
        rows = self._sample.size
        if self._sample.groups is not None:
            rows = self._sample.effective_rows(shift(standard[None], self._sample.weights))[0]
        return self._p_value(products[None], shape, 1, rows)

    def _one_way(self, cells: np.ndarray) -> float:
        shares, n_classes = np.bincount(cells, self._shares), len(self._spreads)
        if 2 * len(shares) > len(cells) or len(shares) * n_classes > 100 * len(cells):
            return 1.0  # cells of a row or two show nothing
        sums = np.bincount(cells * n_classes + self._classes, self._values, len(shares) * n_classes)
        products = sums.reshape(len(shares), -1) - shares[:, None] * self._class_shares
        spreads, shape = _indicator_shape(shares)
        rows = self._sample.size
        if self._sample.groups is not None:
            rows = self._sample.effective_rows_of_levels(cells)
        return self._p_value(ratio(products, spreads[:, None]), shape, len(shares) - 1, rows)

    def _p_value(self, products: np.ndarray, shape: _Shape, freedom: int, rows: float) -> float:
        """Of the mean products of [standardised variables][the target or its classes].

        A rare value that meets a rare class gives a correlation a long tail. Wilson and Hilferty's cube
        root takes that out, or one lucky row would pass for proof.
        """
        if not freedom or rows <= 1:
            return 1.0
        z = abs(ratio(products, self._spreads)) * math.sqrt(rows - 1)
        by_skewness = np.outer(shape.skewness, self._shape.skewness) ** 2
        by_kurtosis = np.outer(shape.excess_kurtosis.clip(0), self._shape.excess_kurtosis.clip(0))
        skewness = np.sqrt(np.maximum(by_skewness, by_kurtosis) / rows).clip(1e-6)
        z = 6 / skewness * (np.cbrt(1 + skewness * z / 2) - 1)
        statistic = (np.outer(shape.parts, self._shape.parts) * z * z).sum()
        return float(chdtrc(freedom * self._freedom, statistic))


def notes_on(chance: float) -> list[str]:
    if not chance > NOTEWORTHY:
        return []
    return [
        f"the picks do not beat chance: columns unrelated to the target could do as well (p = {chance:.2g})"
    ]


def _steps(ranks: np.ndarray, n_steps: int | None) -> np.ndarray:
    """Codes of that many equal steps, or of all levels. Gaps are a step of their own."""
    levels = np.unique(np.nan_to_num(ranks, nan=-1), return_inverse=True)[1]
    if n_steps is None or levels.max() < n_steps:
        return levels
    return np.nan_to_num(ranks * n_steps, nan=n_steps).astype(np.int64)


def _indicator_shape(shares: np.ndarray) -> tuple[np.ndarray, _Shape]:
    """The standard deviations of flags that hold these shares of the rows, and their shape."""
    variances = (shares * (1 - shares)).clip(0)
    spreads = np.sqrt(variances)
    return spreads, _Shape(ratio(1 - 2 * shares, spreads), ratio(1 - 6 * variances, variances), 1 - shares)
