"""The greedy rule: pick the column whose relevance is largest against its redundancy with earlier picks."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

# Redundancy never counts as less than this, or a chance zero would outweigh any relevance.
# The value is mrmr-selection's.
FLOOR = 0.001
# Scores this close are a tie, which the earlier column wins whatever the order of summation.
TIE = 1e-10
# Columns whose bound is this near the highest are updated with it, to save trips to the data.
REACH = 0.75
_FIRST, _DOUBTFUL, _COPY, _PICKED = range(4)  # turns: a column waits until those of earlier turns are picked

# count -> that many columns which are likely to be picked soon.
Favourites = Callable[[int], np.ndarray]
# (columns, picks, favourites) -> [columns][picks], not negative; exactly 1 marks a copy.
Redundancy = Callable[[np.ndarray, np.ndarray, Favourites], np.ndarray]
# "mean", "max", or a function from [columns][picks] redundancies to [columns].
Denominator = str | Callable[[np.ndarray], np.ndarray]


class Pick(NamedTuple):
    column: int
    relevance: float
    redundancy: float
    score: float


class Picker:
    """Yields the columns of positive relevance in pick order.

    A column's correlations are taken only once it could win. Those not yet taken count as the floor, which
    makes its score an upper bound. A column whose bound is below another's exact score cannot be the pick,
    so the picks are those of the full computation.

    The `doubtful` columns wait for the others, or a chance correlation near 0 would lift noise over them.
    With `copies_last`, a copy of a pick waits until nothing else is left. Without, only a denominator of 1
    scores 0, as in mrmr-selection. Up to `few_columns` are cheaper to compare in one trip than in several.
    """

    def __init__(
        self,
        relevance: np.ndarray,
        redundancy: Redundancy,
        denominator: Denominator,
        copies_last: bool,
        few_columns: int = 0,
        doubtful: np.ndarray | None = None,
    ) -> None:
        self.few_columns = few_columns
        self.columns = np.flatnonzero(relevance > 0)
        self.relevance = relevance[self.columns]
        self.redundancy, self.denominator, self.copies_last = redundancy, denominator, copies_last
        self._combine: np.ufunc = np.add if denominator == "mean" else np.maximum
        self.picks: list[int] = []
        self.seen = np.zeros(len(self.columns), dtype=np.intp)  # how many picks a column was compared with
        self.excess = np.zeros(len(self.columns))  # the sum or the largest of its redundancies, less floors
        self.turns = np.full(len(self.columns), _FIRST, np.int8)
        if doubtful is not None:
            self.turns[doubtful[self.columns]] = _DOUBTFUL
        self.history: list[np.ndarray] = []  # for a denominator function only

    def __iter__(self) -> Iterator[Pick]:
        at_once = callable(self.denominator) or len(self.columns) <= self.few_columns
        while len(self.picks) < len(self.columns):
            if not self.picks:
                best = _first_best(self.relevance * (self.turns == self.turns.min()))
                redundancy, score = np.nan, self.relevance[best]
            else:
                best, redundancy, score = self._search_all() if at_once else self._search_bounds()
            self.picks.append(best)
            self.turns[best] = _PICKED
            yield Pick(int(self.columns[best]), float(self.relevance[best]), float(redundancy), float(score))

    def _compare(self, candidates: np.ndarray, first_pick: int) -> np.ndarray:
        picks = self.columns[self.picks[first_pick:]]
        redundancies = np.maximum(self.redundancy(self.columns[candidates], picks, self._favourites), FLOOR)
        if self.copies_last and redundancies.max() == 1:
            self.turns[candidates[(redundancies == 1).any(axis=1)]] = _COPY
        return redundancies

    def _favourites(self, count: int) -> np.ndarray:
        """By their scores against the picks that they have met. The others get the usual redundancy."""
        has_met = self.seen > 0
        excess = self.excess / np.maximum(self.seen, 1) if self.denominator == "mean" else self.excess
        usual = np.median(excess[has_met]) if has_met.any() else 0.0
        scores = self.relevance / (FLOOR + np.where(has_met, excess, usual))
        best = np.lexsort((-scores, self.turns))[:count]
        return self.columns[best[self.turns[best] < _COPY]]

    def _scores(self, candidates: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        scores = self.relevance[candidates] / denominators
        return scores if self.copies_last else np.where(abs(denominators - 1) < TIE, 0.0, scores)

    @property
    def _share(self) -> float:
        return 1 / len(self.picks) if self.denominator == "mean" else 1.0

    def _search_all(self) -> tuple[int, float, float]:
        left = (self.turns < _PICKED).nonzero()[0]
        redundancies = self._compare(left, -1)[:, 0]
        if callable(self.denominator):
            self.history.append(np.full(len(self.columns), FLOOR))
            self.history[-1][left] = redundancies
            denominators = self.denominator(np.column_stack(self.history)[left])
            if np.isnan(denominators).any():
                raise ValueError("The denominator function returned NaN.")
        else:
            self.excess[left] = excess = self._combine(self.excess[left], redundancies - FLOOR)
            self.seen[:] = len(self.picks)
            denominators = FLOOR + self._share * excess
        with np.errstate(divide="ignore"):
            scores = self._scores(left, denominators)
        turns = self.turns[left]
        scores[turns > turns.min()] = -np.inf
        best = _first_best(scores)
        return int(left[best]), denominators[best], scores[best]

    def _search_bounds(self) -> tuple[int, float, float]:
        step, share, turn = len(self.picks), self._share, self.turns.min()
        bounds = np.where(self.turns == turn, self.relevance / (FLOOR + share * self.excess), -1)
        while (highest := bounds.max()) >= 0:
            best = _first_best(bounds, highest)
            if self.seen[best] == step:
                return best, FLOOR + share * self.excess[best], bounds[best]
            contenders = np.flatnonzero(bounds >= REACH * highest)
            if (self.seen[contenders] == 0).any():
                # A first comparison shrinks a bound many times over, so take the next ones down with it.
                contenders = np.flatnonzero(bounds >= highest / 8)
            contenders = contenders[self.seen[contenders] < step]
            self._catch_up(contenders)
            scores = self._scores(contenders, FLOOR + share * self.excess[contenders])
            bounds[contenders] = np.where(self.turns[contenders] == turn, scores, -1)
        return self._search_bounds()  # all whose turn it was proved to be copies

    def _catch_up(self, candidates: np.ndarray) -> None:
        if len(candidates) <= self.few_columns:
            return self._update(candidates)
        # Columns that lag alike share a product, so that few correlations are taken twice.
        lag_classes = np.ceil(np.log2(len(self.picks) - self.seen[candidates]) / 2)
        for lag_class in np.unique(lag_classes):
            self._update(candidates[lag_classes == lag_class])

    def _update(self, group: np.ndarray) -> None:
        if not len(group):
            return
        seen = self.seen[group]
        redundancies = self._compare(group, first_pick := seen.min())
        excess = (redundancies - FLOOR) * (np.arange(first_pick, len(self.picks)) >= seen[:, None])
        self.excess[group] = self._combine(self.excess[group], self._combine.reduce(excess, axis=1))
        self.seen[group] = len(self.picks)


def _first_best(scores: np.ndarray, highest: float | None = None) -> int:
    highest = scores.max() if highest is None else highest
    return int((scores >= highest * (1 - math.copysign(TIE, highest))).argmax())
