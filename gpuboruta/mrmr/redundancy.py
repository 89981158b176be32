"""The correlations of candidates with the picks, on the rows that each pair shares."""

from itertools import takewhile

import numpy as np

from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.moments import ROUNDING, correlation_of, pair_sums, ratio, unmasked
from gpuboruta.mrmr.picking import Favourites
from gpuboruta.table import Array

# A correlation this near 1 is 1 but for rounding.
PERFECT = 1 - 1e-11
MOST_GUESSES = 32
# Among this many columns, a sweep waits until trips have cost as much. Among fewer, more guesses are right.
HARD_TO_GUESS = 40_000
ROWS_PER_SWEPT = 12  # keeps the swept correlations far smaller than the table
FEW_SWEPT = 2**18  # unless they are no more than this


class Correlations:
    """A `picking.Redundancy`. It holds only the picked columns, and expects runs of them in pick order.

    Where trips to the data add up, one sweep compares every column with the picks and with the likeliest
    next ones. A matrix product does that for the price of a few trips, and a right guess then needs none.
    """

    def __init__(self, blocks: Blocks, most_picks: int) -> None:
        self._blocks, self._fits, self._is_plain = blocks, blocks.fits, blocks.totals.lengths > 0
        self._shape = (min(most_picks, blocks.table.n_columns), blocks.table.n_rows)
        self._places: dict[int, int] = {}
        self._units = blocks.xp.empty(self._shape)  # the picks, with mean 0 and length 1
        self._is_held = np.zeros(self._shape[0], bool)
        self._swept: dict[int, np.ndarray] = {}  # a pick's or a guess's correlation with every column
        self._spent = 0.0  # on trips since the last sweep

    def __call__(self, columns: np.ndarray, picks: np.ndarray, favourites: Favourites) -> np.ndarray:
        run = picks.tolist()
        for pick in run:
            self._places.setdefault(pick, len(self._places))
        n_swept = len(list(takewhile(self._swept.__contains__, run)))
        if n_swept < len(run):
            self._spent += self._blocks.product_cost(len(columns), len(run) - n_swept)
            if self._sweep_if_due(favourites):
                n_swept = len(run)
        parts = [self._swept[pick][columns, None] for pick in run[:n_swept]]
        if n_swept < len(run):
            parts.append(self._measure(columns, picks[n_swept:], self._held(run[n_swept:])))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _sweep_if_due(self, favourites: Favourites) -> bool:
        (most_picks, n_rows), n_columns = self._shape, self._blocks.table.n_columns
        picks = [pick for pick in self._places if pick not in self._swept]
        n_guesses = min(MOST_GUESSES, 2 * (most_picks - 1 - len(self._places)))
        patience = min(1.0, n_columns / HARD_TO_GUESS) ** 0.5
        is_due = self._spent >= patience * self._blocks.product_cost(n_columns, len(picks) + n_guesses)
        is_large = (len(self._places) + n_guesses) * n_columns > FEW_SWEPT
        if not is_due or (is_large and ROWS_PER_SWEPT * (len(self._places) + n_guesses) > n_rows):
            return False
        guesses = favourites(n_guesses).tolist()
        if is_large:
            self._swept = {one: self._swept[one] for one in [*self._places, *guesses] if one in self._swept}
        new = np.sort([one for one in {*picks, *guesses} if one not in self._swept])
        strengths = self._measure(np.arange(n_columns), new, self._unit_vectors(new))
        self._swept.update(zip(new.tolist(), map(np.copy, strengths.T), strict=True))
        self._spent = 0.0
        return True

    def _unit_vectors(self, columns: np.ndarray) -> Array:
        """With NaN in the gaps."""
        xp, is_plain = self._blocks.xp, self._is_plain[columns]
        read = self._blocks.read if is_plain.all() else self._blocks.read_scaled
        units = read(columns) - xp.asarray(self._fits.means[columns, None])
        if is_plain.any():  # in one product, a candidate's mean would magnify what rounding left
            units -= xp.nan_to_num(units.mean(axis=1, keepdims=True))
        units *= xp.asarray(ratio(1, self._fits.lengths[columns, None]))
        return units

    def _held(self, picks: list[int]) -> Array:
        """The unit vectors of a run of picks."""
        for pick in picks:
            if not self._is_held[place := self._places[pick]]:
                self._units[place], self._is_held[place] = self._unit_vectors(np.array([pick]))[0], True
        return self._units[self._places[picks[0]] : self._places[picks[-1]] + 1]

    def _measure(self, columns: np.ndarray, others: np.ndarray, units: Array) -> np.ndarray:
        """[columns][others], whose unit vectors are given."""
        lengths = self._fits.lengths[columns]
        is_plain = self._is_plain[columns] & self._is_plain[others].all()
        strengths = np.zeros((len(columns), len(others)))
        if is_plain.any():  # the units are centred, so these need not be
            products = self._blocks.sum_tiles(
                lambda values, rows: values @ units[:, rows].T, columns[is_plain]
            )
            strengths[is_plain] = _snapped(products / lengths[is_plain, None], may_be_copy=True)
        if (is_left := ~is_plain & (lengths > 0)).any():
            strengths[is_left] = self._on_shared_rows(columns[is_left], others, units)
        return strengths

    def _on_shared_rows(self, columns: np.ndarray, others: np.ndarray, units: Array) -> np.ndarray:
        weights, counts = self._blocks.weights, self._fits.counts

        def on_tile(values: Array, rows: slice) -> Array:
            return pair_sums(
                unmasked(values), unmasked(units[:, rows]), None if weights is None else weights[rows]
            )

        sums = self._blocks.sum_tiles(on_tile, columns, self._fits.means)
        # Two columns that agree only where both have a value are no copies.
        same_rows = sums[..., 0] >= (1 - ROUNDING) * np.maximum(counts[columns, None], counts[others])
        return _snapped(correlation_of(sums), same_rows)


def _snapped(correlations: np.ndarray, may_be_copy: np.ndarray | bool) -> np.ndarray:
    """Their sizes, in place: exactly 1 for a copy, and less for all else."""
    strengths = np.abs(correlations, out=correlations)
    is_copy = (strengths >= PERFECT) & may_be_copy
    np.minimum(strengths, PERFECT, out=strengths)
    strengths[is_copy] = 1.0
    return strengths
