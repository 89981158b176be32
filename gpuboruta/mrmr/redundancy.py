"""The correlations of candidates with the picks, on the rows that each pair shares."""

from functools import cached_property, partial

import numpy as np

from gpuboruta.filters.moments import LEAST_SPREAD, Shifted, correlate, shift, sum_squares
from gpuboruta.filters.source import SAFE_SQUARES, Source
from gpuboruta.table import Array, to_host

# A correlation this near 1 is 1 but for rounding.
PERFECT = 1 - 1e-11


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
        if is_plain.any():
            strengths[is_plain] = self._by_one_product(run, columns[is_plain])
        if not is_plain.all():
            compare = partial(self._on_shared_rows, run)
            strengths[~is_plain] = self._source.map_blocks(compare, columns[~is_plain])
        return strengths

    @cached_property
    def _plain_totals(self) -> np.ndarray:
        """Each column's mean and its length about the mean; 0 and 0 if it has gaps or an extreme scale."""

        def add_up(values: Array, rows: slice) -> Array:
            return self._source.xp.stack([values.sum(axis=1), sum_squares(values)], axis=1)

        with np.errstate(all="ignore"):
            sums, squares = self._source.sum_tiles(add_up, np.arange(self._source.table.n_columns)).T
            means = sums / self._shape[1]
            spreads = squares - sums * means
            is_plain = (spreads > LEAST_SPREAD * squares) & (np.clip(squares, *SAFE_SQUARES) == squares)
            return np.where(is_plain, [means, np.sqrt(spreads)], 0.0)

    @property
    def _lengths(self) -> np.ndarray:
        return self._plain_totals[1]

    def _hold(self, pick: int) -> None:
        place = self._places[pick] = len(self._places)
        mean, length = self._plain_totals[:, pick].tolist()
        if length:
            unit = self._source.xp.subtract(
                self._source.read(np.array([pick]))[0], mean, out=self._units[place]
            )
            unit *= 1 / length
            return
        column = shift(self._source.read_scaled(np.array([pick])))
        count, total, spread = (float(figure[0]) for figure in (column.counts, column.sums, column.spreads))
        self._units[place] = (column.values[0] - total / max(count, 1)) / (spread**0.5 or np.inf)
        if column.present is not None:
            if self._present is None:
                self._present = self._source.xp.ones(self._shape)
            self._present[place], self._counts[place] = column.present[0], count
            self._units[place] *= column.present[0]

    def _by_one_product(self, run: slice, columns: np.ndarray) -> np.ndarray:
        """The picks are centred, so the candidates need not be."""
        products = self._source.sum_tiles(lambda values, rows: values @ self._units[run, rows].T, columns)
        return _snapped(abs(products) / self._lengths[columns, None], may_be_copy=True)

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
