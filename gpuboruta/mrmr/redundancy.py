"""The correlations of candidates with the picks, on the rows that each pair shares."""

from functools import partial
from itertools import takewhile

import numpy as np

from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.moments import Shifted, correlate, shift
from gpuboruta.mrmr.picking import Favourites
from gpuboruta.table import Array, to_host

# A correlation this near 1 is 1 but for rounding.
PERFECT = 1 - 1e-11
MOST_GUESSES = 32
# Among this many columns, a sweep waits until trips have cost as much. Among fewer, more guesses are right.
HARD_TO_GUESS = 40_000
ROWS_PER_SWEPT = 12  # keeps the swept correlations far smaller than the table


class Correlations:
    """A `picking.Redundancy`. It holds only the picked columns, and expects runs of them in pick order.

    Where trips to the data add up, one sweep compares every column with the picks and with the likeliest
    next ones. A matrix product does that for the price of a few trips, and a right guess then needs none.
    """

    def __init__(self, blocks: Blocks, most_picks: int) -> None:
        self._blocks, self._means, self._lengths = blocks, blocks.totals.means, blocks.totals.lengths
        self._shape = (min(most_picks, blocks.table.n_columns), blocks.table.n_rows)
        self._places: dict[int, int] = {}
        self._units = blocks.xp.empty(self._shape)  # the picks: mean 0, length 1, and 0 where missing
        self._is_held = np.zeros(self._shape[0], bool)
        self._present: Array | None = None
        self._counts = np.full(self._shape[0], float(blocks.table.n_rows))
        self._swept: dict[int, np.ndarray] = {}  # a pick's or a guess's correlation with every plain column
        self._spent = 0.0  # on trips since the last sweep

    def __call__(self, columns: np.ndarray, picks: np.ndarray, favourites: Favourites) -> np.ndarray:
        for pick in picks.tolist():
            self._places.setdefault(pick, len(self._places))
        is_plain = (self._lengths[columns] > 0) & self._lengths[picks].all()
        if is_plain.all():
            return self._of_plain(columns, picks.tolist(), favourites)
        strengths = np.empty((len(columns), len(picks)))
        if is_plain.any():
            strengths[is_plain] = self._of_plain(columns[is_plain], picks.tolist(), favourites)
        compare = partial(self._on_shared_rows, self._held(picks.tolist()))
        strengths[~is_plain] = self._blocks.map_blocks(compare, columns[~is_plain])
        return strengths

    def _of_plain(self, columns: np.ndarray, picks: list[int], favourites: Favourites) -> np.ndarray:
        n_swept = len(list(takewhile(self._swept.__contains__, picks)))
        if n_swept < len(picks):
            self._spent += self._blocks.product_cost(len(columns), len(picks) - n_swept)
            if self._sweep_if_due(favourites):
                n_swept = len(picks)
        parts = [self._swept[pick][columns, None] for pick in picks[:n_swept]]
        if n_swept < len(picks):
            parts.append(self._by_one_product(self._units[self._held(picks[n_swept:])], columns))
        return np.hstack(parts)

    def _sweep_if_due(self, favourites: Favourites) -> bool:
        (most_picks, n_rows), n_columns = self._shape, self._blocks.table.n_columns
        picks = [pick for pick in self._places if pick not in self._swept and self._lengths[pick]]
        n_guesses = min(MOST_GUESSES, 2 * (most_picks - 1 - len(self._places)))
        patience = min(1.0, n_columns / HARD_TO_GUESS) ** 0.5
        is_due = self._spent >= patience * self._blocks.product_cost(n_columns, len(picks) + n_guesses)
        if not is_due or ROWS_PER_SWEPT * (len(self._places) + n_guesses) > n_rows:
            return False
        guesses = [guess for guess in favourites(n_guesses).tolist() if self._lengths[guess]]
        self._swept = {one: self._swept[one] for one in [*self._places, *guesses] if one in self._swept}
        new = np.sort([one for one in {*picks, *guesses} if one not in self._swept])
        strengths = self._by_one_product(self._unit_vectors(new), np.arange(n_columns))
        self._swept.update(zip(new.tolist(), map(np.copy, strengths.T), strict=True))
        self._spent = 0.0
        return True

    def _unit_vectors(self, columns: np.ndarray) -> Array:
        xp = self._blocks.xp
        units = self._blocks.read(columns) - xp.asarray(self._means[columns, None])
        units -= units.mean(axis=1, keepdims=True)  # a candidate's mean would magnify what rounding left
        units *= xp.asarray(1 / self._lengths[columns, None])
        return units

    def _held(self, picks: list[int]) -> slice:
        """Where a run of picks is in `_units`."""
        for pick in picks:
            if not self._is_held[self._places[pick]]:
                self._hold(pick, self._places[pick])
        return slice(self._places[picks[0]], self._places[picks[-1]] + 1)

    def _hold(self, pick: int, place: int) -> None:
        self._is_held[place] = True
        if self._lengths[pick]:
            self._units[place] = self._unit_vectors(np.array([pick]))[0]
            return
        column = shift(self._blocks.read_scaled(np.array([pick])))
        count, total, spread = (float(figure[0]) for figure in (column.counts, column.sums, column.spreads))
        self._units[place] = (column.values[0] - total / max(count, 1)) / (spread**0.5 or np.inf)
        if column.present is not None:
            if self._present is None:
                self._present = self._blocks.xp.ones(self._shape)
            self._present[place], self._counts[place] = column.present[0], count
            self._units[place] *= column.present[0]

    def _by_one_product(self, units: Array, columns: np.ndarray) -> np.ndarray:
        """The units are centred, so the candidates need not be. Right for plain columns only."""
        products = self._blocks.sum_tiles(lambda values, rows: values @ units[:, rows].T, columns)
        with np.errstate(divide="ignore", invalid="ignore"):
            products /= self._lengths[columns, None]
            return _snapped(products, may_be_copy=True)

    def _on_shared_rows(self, run: slice, columns: np.ndarray) -> np.ndarray:
        xp, units = self._blocks.xp, self._units[run]
        counts = xp.asarray(self._counts[run])
        present = None if self._present is None else self._present[run]
        candidates = shift(self._blocks.read_scaled(columns))
        picks = Shifted(units, present, counts, xp.zeros(len(units)), xp.ones(len(units)))
        correlations, shared = correlate(candidates, picks)
        # Two columns that agree only where both have a value are no copies.
        same_rows = (shared == candidates.counts[:, None]) & (shared == counts)
        return _snapped(to_host(correlations), to_host(same_rows))


def _snapped(correlations: np.ndarray, may_be_copy: np.ndarray | bool) -> np.ndarray:
    """Their sizes, in place: exactly 1 for a copy, and less for all else."""
    strengths = np.abs(correlations, out=correlations)
    is_copy = (strengths >= PERFECT) & may_be_copy
    np.minimum(strengths, PERFECT, out=strengths)
    strengths[is_copy] = 1.0
    return strengths
