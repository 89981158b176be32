"""What a selection found, as plain data. Plots, reports and the command line see nothing else."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gpuboruta.core.notes import Caution
from gpuboruta.report.labels import printable

VERDICTS = ("confirmed", "tentative", "rejected")


@dataclass(frozen=True, kw_only=True)
class Result:
    template: ClassVar[str]
    order: ClassVar[str]  # that of `best_first`, in words
    method: str
    settings: dict[str, Any]  # that repeat the run
    names: list[Hashable]  # of all columns
    kinds: list[str]  # empty where they were not recorded
    selected: list[Hashable]
    summary: pd.DataFrame
    plot: Callable[..., Any]  # draws on its `ax`
    task: str | None
    task_note: str
    engine: str
    engine_note: str
    seed: int
    stop_reason: str
    notes: list[str]

    @property
    def cautions(self) -> list[str]:
        """The notes that must stand above the result."""
        return [note for note in self.notes if isinstance(note, Caution)]

    def rate(self) -> str:
        """What is promised about false selections, in a plain sentence; or nothing."""
        return ""

    def best_first(self) -> list[int]:
        """Column positions, from the most to the least favoured."""
        position = {name: at for at, name in enumerate(self.names)}
        return [position[name] for name in dict.fromkeys([*self.selected, *self.names])]

    def tally(self) -> str:
        return f"Selected {len(self.selected):,} of {len(self.names):,} columns"

    def lists(self) -> dict[str, list[Hashable]]:
        """The names that a short account gives, under their headings."""
        return {"Selected": self.selected}

    def _label(self, name: Hashable) -> str:
        return str(name)

    def _first_few(self, names: list[Hashable], most: int = 12) -> str:
        rest = f" and {len(names) - most:,} more" if names[most:] else ""
        return ", ".join(map(self._label, names[:most])) + rest

    def __str__(self) -> str:
        lines = [
            *(f"Caution: {note}." for note in self.cautions),
            ": ".join(filter(None, (self.tally(), self.stop_reason))) + ".",
            *filter(None, [self.rate()]),
            f"Task: {_with_note(self.task, self.task_note)}. "
            f"Engine: {_with_note(self.engine, self.engine_note)}.",
            *(f"{heading}: {self._first_few(names)}" for heading, names in self.lists().items() if names),
            *(f"Note: {note}." for note in self.notes if not isinstance(note, Caution)),
        ]
        return "\n  ".join(map(printable, lines))


@dataclass(frozen=True, kw_only=True)
class Steps(Result):
    """Of a method that builds a set step by step. `summary` has a row per step."""

    chance: float  # the p-value that unrelated columns would have done as well; NaN if unknown


@dataclass(frozen=True, kw_only=True)
class Picks(Steps):
    template = "picks.html"
    order = "the picks, then the most relevant of the others"
    relevance: np.ndarray  # of all columns

    def best_first(self) -> list[int]:
        picks = super().best_first()[: len(self.selected)]
        return list(dict.fromkeys([*picks, *np.argsort(-self.relevance, kind="stable").tolist()]))


@dataclass(frozen=True, kw_only=True)
class Search(Steps):
    template = "search.html"
    order = "the selected ones, then the others in the table's order"
    scoring: str


@dataclass(frozen=True, kw_only=True)
class Verdicts(Result):
    """Of a method that judges each column over rounds. `summary` has a row per column."""

    template = "verdicts.html"
    order = "the best-ranked first"
    history: Any  # the rounds' importances, shadows and thresholds
    ranking: np.ndarray
    fdr: float | None  # None where the luck check did not run
    linked: list[Hashable]  # rejected, although plainly linked to the target on their own
    rough_fixed: list[Hashable]  # tentative until the rough fix settled them

    def rate(self) -> str:
        if self.fdr is None:
            return ""
        return f"On average, at most {100 * self.fdr:g}% of the confirmed columns are there by luck."

    @property
    def decisions(self) -> np.ndarray:
        return self.summary["decision"].to_numpy()

    def best_first(self) -> list[int]:
        return np.argsort(self.ranking, kind="stable").tolist()

    def by_verdict(self, ranked: bool = False) -> dict[str, list[Hashable]]:
        order, decisions = self.best_first() if ranked else range(len(self.names)), self.decisions
        return {verdict: [self.names[at] for at in order if decisions[at] == verdict] for verdict in VERDICTS}

    def tally(self) -> str:
        counts = ", ".join(f"{len(names):,} {verdict}" for verdict, names in self.by_verdict().items())
        return f"{counts} after {len(self.history)} rounds"

    def lists(self) -> dict[str, list[Hashable]]:
        groups = self.by_verdict()
        linked = "Rejected, though linked to the target on their own"
        return {"Confirmed": groups["confirmed"], "Tentative": groups["tentative"], linked: self.linked}

    def _label(self, name: Hashable) -> str:
        q_value = self.summary["q_value"].iloc[self.names.index(name)]
        in_words = "q < 0.001" if q_value < 0.001 else f"q = {q_value:.2g}"
        return str(name) if self.fdr is None else f"{name} ({in_words})"


def _with_note(value: str | None, note: str) -> str:
    return f"{value} ({note})" if note else str(value or "not recorded")
