"""Everything that a run has seen and decided, in NumPy arrays."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

REJECTED, TENTATIVE, CONFIRMED = -1, 0, 1
DECISIONS = np.array(["tentative", "confirmed", "rejected"], dtype=object)  # indexed by verdict


@dataclass(frozen=True)
class RoundRecord:
    columns: np.ndarray  # those that took part
    importances: np.ndarray  # theirs
    shadow_min: float
    shadow_mean: float
    shadow_max: float
    threshold: float  # what a hit had to beat
    shadows: tuple[np.ndarray, ...] = ()  # each one's column, and its importance, where a rule needs them

    def importances_of(self, columns: np.ndarray) -> np.ndarray:
        return self.importances[np.searchsorted(self.columns, columns)]


@dataclass(frozen=True)
class Luck:
    """What the luck check found. The arrays have an entry per column."""

    fdr: float
    p_values: np.ndarray
    q_values: np.ndarray
    linked: np.ndarray  # whether the column alone plainly goes with the target


@dataclass
class History:
    verdicts: np.ndarray  # per column: REJECTED, TENTATIVE or CONFIRMED
    hits: np.ndarray  # per column
    rounds: list[RoundRecord] = field(default_factory=list)
    luck: Luck | None = None  # once a run under the luck check has ended

    @classmethod
    def start(cls, varying: np.ndarray) -> "History":
        """No rounds yet. Columns that do not vary are rejected at once."""
        return cls(np.where(varying, TENTATIVE, REJECTED).astype(np.int8), np.zeros(len(varying), np.int64))

    def copy(self) -> "History":
        return History(self.verdicts.copy(), self.hits.copy(), list(self.rounds), self.luck)

    def __len__(self) -> int:
        return len(self.rounds)

    def __str__(self) -> str:
        confirmed, tentative, rejected = map(self.count, (CONFIRMED, TENTATIVE, REJECTED))
        return f"{confirmed:,} confirmed, {tentative:,} tentative, {rejected:,} rejected"

    def count(self, verdict: int) -> int:
        return int(np.count_nonzero(self.verdicts == verdict))

    @property
    def importances(self) -> np.ndarray:
        """[rounds][columns], with NaN after the round that rejected a column."""
        table = np.full((len(self), len(self.verdicts)), np.nan)
        for row, record in zip(table, self.rounds, strict=True):
            row[record.columns] = record.importances
        return table

    @property
    def shadow_min(self) -> np.ndarray:
        return np.array([record.shadow_min for record in self.rounds])

    @property
    def shadow_mean(self) -> np.ndarray:
        return np.array([record.shadow_mean for record in self.rounds])

    @property
    def shadow_max(self) -> np.ndarray:
        return np.array([record.shadow_max for record in self.rounds])

    @property
    def thresholds(self) -> np.ndarray:
        return np.array([record.threshold for record in self.rounds])

    def median_importances(self, last: int | None = None) -> np.ndarray:
        return _median_of_present(self.importances[-last if last else 0 :])

    def summary(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """R's attStats. The hit rate is over all rounds of the run, also those after a rejection."""
        importances = self.importances if self.rounds else np.full((1, len(names)), np.nan)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # constant columns have none
            statistics = {
                "mean_importance": np.nanmean(importances, axis=0),
                "median_importance": _median_of_present(importances),
                "min_importance": np.nanmin(importances, axis=0),
                "max_importance": np.nanmax(importances, axis=0),
            }
        p_values, q_values = (self.luck.p_values, self.luck.q_values) if self.luck else (np.nan, np.nan)
        return pd.DataFrame(statistics, index=pd.Index(names, tupleize_cols=False)).assign(
            hit_rate=self.hits / max(1, len(self)),
            decision=DECISIONS[self.verdicts],
            p_value=p_values,
            q_value=q_values,
        )

    def ranking(self) -> np.ndarray:
        """1 for the best column: confirmed, tentative, then rejected, each by median importance."""
        order = np.lexsort((-self.median_importances(), -self.verdicts))
        return np.argsort(order) + 1

    def rough_fixed(self, last: int | None = None) -> "History":
        """Tentative columns settled by whether their median importance beats the best shadow's median."""
        fixed = self.copy()
        tentative = self.verdicts == TENTATIVE
        if tentative.any():
            if not self.rounds:
                raise ValueError("No round has finished, so there is nothing to settle columns by.")
            wins = self.median_importances(last) > np.median(self.thresholds[-last if last else 0 :])
            wins &= self.luck.q_values <= self.luck.fdr if self.luck else True
            fixed.verdicts[tentative] = np.where(wins, CONFIRMED, REJECTED)[tentative]
        return fixed

    def to_frame(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """A row per round, under two levels of headings, so that no name can clash with a shadow's."""
        parts = {
            "importance": pd.DataFrame(self.importances, columns=pd.Index(names, tupleize_cols=False)),
            "shadow": pd.DataFrame(
                {"min": self.shadow_min, "mean": self.shadow_mean, "max": self.shadow_max}
            ),
        }
        return pd.concat(parts, axis=1).set_axis(pd.RangeIndex(1, len(self) + 1, name="round"))


def _median_of_present(table: np.ndarray) -> np.ndarray:
    """nanmedian down the rows, by one sort."""
    if not len(table):
        return np.full(table.shape[1], np.nan)
    ordered, present = np.sort(table, axis=0), np.count_nonzero(table == table, axis=0)
    columns = np.arange(table.shape[1])
    return (ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2
