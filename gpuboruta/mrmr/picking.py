"""The greedy rule: pick the column whose relevance is largest against its redundancy with earlier picks."""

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
        self.picks: list[int] = []
        self.seen = np.zeros(len(self.columns), dtype=np.intp)  # how many picks a column was compared with
        self.excess = np.zeros(
            len(self.columns)
        )  # the sum or the largest of its redundancies above the floor
        self.copies = np.zeros(0, dtype=np.intp)
        self.waiting = self.copies if doubtful is None else np.flatnonzero(doubtful[self.columns])
        self.history: list[np.ndarray] = []  # for a denominator function only

    def __iter__(self) -> Iterator[Pick]:
        while len(self.picks) < len(self.columns):
            yield self._pick()

    def _pick(self) -> Pick:
        if not self.picks:
            ready = self.relevance.copy()
            ready[self.waiting] = 0
            best = _first_best(ready if ready.any() else self.relevance)
            redundancy, score = np.nan, self.relevance[best]
        else:
            search = self._search_all if callable(self.denominator) else self._search_bounds
            best, redundancy, score = search()
        self.picks.append(best)
        return Pick(int(self.columns[best]), float(self.relevance[best]), float(redundancy), float(score))

    def _compare(self, candidates: np.ndarray, first_pick: int) -> np.ndarray:
        picks = self.columns[self.picks[first_pick:]]
        return np.maximum(self.redundancy(self.columns[candidates], picks, self._favourites), FLOOR)

    def _favourites(self, count: int) -> np.ndarray:
        """By their scores against the picks that they have met. The others get the usual redundancy."""
        has_met = self.seen > 0
        excess = self.excess / np.maximum(self.seen, 1) if self.denominator == "mean" else self.excess
        usual = np.median(excess[has_met]) if has_met.any() else 0.0
        scores = self.relevance / (FLOOR + np.where(has_met, excess, usual))
        scores[self.waiting] = scores[self.copies] = scores[self.picks] = -1
        best = np.argsort(-scores)[:count]
        return self.columns[best[scores[best] > 0]]

    def _scores(self, candidates: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            scores = self.relevance[candidates] / denominators
        return scores if self.copies_last else np.where(abs(denominators - 1) < TIE, 0.0, scores)

    def _search_all(self) -> tuple[int, float, float]:
        assert callable(self.denominator)
        left = np.delete(np.arange(len(self.columns)), self.picks)
        self.history.append(np.full(len(self.columns), FLOOR))
        self.history[-1][left] = self._compare(left, -1)[:, 0]
        denominators = self.denominator(np.column_stack(self.history)[left])
        if np.isnan(denominators).any():
            raise ValueError("The denominator function returned NaN.")
        scores = self._scores(left, denominators)
        best = _first_best(scores)
        return int(left[best]), denominators[best], scores[best]

    def _search_bounds(self) -> tuple[int, float, float]:
        step = len(self.picks)
        share = 1 / step if self.denominator == "mean" else 1.0
        reach = REACH if len(self.columns) > self.few_columns else np.finfo(float).tiny
        bounds = self.relevance / (FLOOR + share * self.excess)
        bounds[self.waiting] = bounds[self.copies] = bounds[self.picks] = -1
        while (highest := bounds.max()) >= 0:
            best = _first_best(bounds, highest)
            if self.seen[best] == step:
                return best, FLOOR + share * self.excess[best], bounds[best]
            contenders = np.flatnonzero(bounds >= reach * highest)
            if (self.seen[contenders] == 0).any():
                # A first comparison shrinks a bound many times over, so take the next ones down with it.
                contenders = np.flatnonzero(bounds >= min(reach, 1 / 8) * highest)
            contenders = contenders[self.seen[contenders] < step]
            self._catch_up(contenders)
            bounds[contenders] = self._scores(contenders, FLOOR + share * self.excess[contenders])
            bounds[self.copies] = -1
        if len(self.waiting):
            self.waiting = self.waiting[:0]
            return self._search_bounds()
        # Only copies are left: they now compete with each other.
        left = np.setdiff1d(self.copies, self.picks)
        self._catch_up(left[self.seen[left] < step])
        denominators = FLOOR + share * self.excess[left]
        scores = self._scores(left, denominators)
        best = _first_best(scores)
        return int(left[best]), denominators[best], scores[best]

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
        if self.denominator == "mean":
            self.excess[group] += excess.sum(axis=1)
        else:
            self.excess[group] = np.maximum(self.excess[group], excess.max(axis=1))
        self.seen[group] = len(self.picks)
        if self.copies_last and (is_copy := redundancies == 1).any():
            self.copies = np.union1d(self.copies, group[is_copy.any(axis=1)])


def _first_best(scores: np.ndarray, highest: float | None = None) -> int:
    highest = scores.max() if highest is None else highest
    return int(np.argmax(scores >= highest * (1 - np.sign(highest) * TIE)))
