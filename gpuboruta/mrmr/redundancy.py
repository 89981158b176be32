"""The correlations of candidates with the picks, on the rows that each pair shares."""

from functools import cached_property, partial

import numpy as np

from gpuboruta.filters.moments import LEAST_SPREAD, Shifted, correlate, shift, sum_squares
from gpuboruta.filters.source import Source
from gpuboruta.table import Array, to_host

# A correlation this near 1 is 1 but for rounding.
PERFECT = 1 - 1e-11
# Reading a run of columns in place beats gathering some, until fewer than one in this many are wanted.
SPARSEST_RUN = 4


class Correlations:
    """A `picking.Redundancy`. It holds only the picked columns, and expects runs of them in pick order."""

    def __init__(self, source: Source, most_picks: int) -> None:
        self._source = source
        self._shape = (min(most_picks, source.table.n_columns), source.table.n_rows)
        self._places: dict[int, int] = {}
        self._units = source.xp.empty(self._shape)  # the picks: mean 0, length 1, and 0 where missing
        self._present: Array | None = None
        self._counts = np.full(self._shape[0], float(source.table.n_rows))

    def __call__(self, columns: np.ndarray, picks: np.ndarray) -> np.ndarray:
        for pick in picks.tolist():
            if pick not in self._places:
                self._hold(pick)
        run = slice(self._places[picks[0]], self._places[picks[-1]] + 1)
        is_plain = (self._lengths[columns] > 0) & (self._counts[run] == self._shape[1]).all()
        strengths = np.empty((len(columns), len(picks)))
        for group, compare in ((is_plain, self._by_one_product), (~is_plain, self._on_shared_rows)):
            if group.any():
                strengths[group] = self._source.map_blocks(partial(compare, run), columns[group])
        return strengths

    @cached_property
    def _plain_totals(self) -> np.ndarray:
        """Each column's mean and its length about the mean; 0 and 0 if it has gaps or lies far from 0."""

        def add_up(columns: np.ndarray) -> Array:
            values, xp = self._source.read_scaled(columns), self._source.xp
            return xp.stack([values.sum(axis=1), sum_squares(values)], axis=1)

        sums, squares = self._source.map_blocks(add_up, np.arange(self._source.table.n_columns)).T
        means = sums / self._shape[1]
        spreads = squares - sums * means
        return np.where(spreads > LEAST_SPREAD * squares, [means, np.sqrt(abs(spreads))], 0.0)

    @property
    def _lengths(self) -> np.ndarray:
        return self._plain_totals[1]

    def _hold(self, pick: int) -> None:
        place = self._places[pick] = len(self._places)
        values = self._source.read_scaled(np.array([pick]))
        mean, length = self._plain_totals[:, pick].tolist()
        if length:
            self._units[place] = (values[0] - mean) / length
            return
        column = shift(values)
        count, total, spread = (float(figure[0]) for figure in (column.counts, column.sums, column.spreads))
        self._units[place] = (column.values[0] - total / max(count, 1)) / (spread**0.5 or np.inf)
        if column.present is not None:
            if self._present is None:
                self._present = self._source.xp.ones(self._shape)
            self._present[place], self._counts[place] = column.present[0], count
            self._units[place] *= column.present[0]

    def _by_one_product(self, run: slice, columns: np.ndarray) -> np.ndarray:
        """The picks are centred, so the candidates need not be."""
        read, wanted = columns, np.arange(len(columns))
        if columns[-1] - columns[0] < SPARSEST_RUN * len(columns):
            read, wanted = np.arange(columns[0], columns[-1] + 1), columns - columns[0]
        products = to_host(self._source.read_scaled(read) @ self._units[run].T)
        return _snapped(abs(products[wanted]) / self._lengths[columns, None], may_be_copy=True)

    def _on_shared_rows(self, run: slice, columns: np.ndarray) -> np.ndarray:
        xp, units = self._source.xp, self._units[run]
        counts = xp.asarray(self._counts[run])
        present = None if self._present is None else self._present[run]
        candidates = shift(self._source.read_scaled(columns))
        picks = Shifted(units, present, counts, xp.zeros(len(units)), xp.ones(len(units)))
        correlations, shared = correlate(candidates, picks)
        # Two columns that agree only where both have a value are no copies.
        same_rows = (shared == candidates.counts[:, None]) & (shared == counts)
        return _snapped(abs(to_host(correlations)), to_host(same_rows))


def _snapped(strengths: np.ndarray, may_be_copy: np.ndarray | bool) -> np.ndarray:
    return np.where((strengths >= PERFECT) & may_be_copy, 1.0, np.minimum(strengths, PERFECT))
