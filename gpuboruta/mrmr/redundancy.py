"""The correlations of candidates with the picks, on the rows that each pair shares."""

import numpy as np

from gpuboruta.filters.moments import Shifted, correlate, shift
from gpuboruta.filters.source import Source
from gpuboruta.table import Array

# A correlation this near 1 is 1 but for rounding.
PERFECT = 1 - 1e-12


class Correlations:
    """A `picking.Redundancy`. It holds the picked columns only, and is asked about runs of them in pick order."""

    def __init__(self, source: Source, most_picks: int) -> None:
        self._source = source
        self._shape = (min(most_picks, source.table.n_columns), source.table.n_rows)
        self._places: dict[int, int] = {}
        self._values = source.xp.empty(self._shape)
        self._present: Array | None = None
        self._totals = source.xp.empty((3, self._shape[0]))

    def __call__(self, columns: np.ndarray, picks: np.ndarray) -> np.ndarray:
        for pick in picks.tolist():
            if pick not in self._places:
                self._hold(pick)
        run = slice(self._places[picks[0]], self._places[picks[-1]] + 1)
        present = None if self._present is None else self._present[run]
        picked = Shifted(self._values[run], present, *self._totals[:, run])
        return self._source.map_blocks(lambda block: self._compare(block, picked), columns)

    def _hold(self, pick: int) -> None:
        place = self._places[pick] = len(self._places)
        column = shift(self._source.read_scaled(np.array([pick])))
        self._values[place] = column.values[0]
        self._totals[:, place] = self._source.xp.concatenate([column.counts, column.sums, column.spreads])
        if column.present is not None:
            if self._present is None:
                self._present = self._source.xp.ones(self._shape)
            self._present[place] = column.present[0]

    def _compare(self, columns: np.ndarray, picked: Shifted) -> Array:
        candidates = shift(self._source.read_scaled(columns))
        correlations, shared = correlate(candidates, picked)
        strengths = abs(correlations)
        # Two columns that agree only where both have a value are no copies.
        same_rows = (shared == candidates.counts[:, None]) & (shared == picked.counts)
        xp = self._source.xp
        return xp.where((strengths >= PERFECT) & same_rows, 1.0, xp.minimum(strengths, PERFECT))
