"""A result's figures as text, the same in the terminal, a notebook and the report."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gpuboruta.report.results import Picks, Result, Search, Verdicts
from gpuboruta.report.wording import counted

_NAMED_IN_A_STEP = 6


class Column(NamedTuple):
    heading: str
    cells: list[Any]
    kind: str = "number"  # or "name", "verdict", or "prose", which quotes names as a message does


class Measure(NamedTuple):
    """A search's score as people read it: an error, where the score is minus an error."""

    name: str
    sign: int

    @classmethod
    def of(cls, scoring: str) -> Self:
        name = scoring.removeprefix("minus the ").removeprefix("neg_")
        return cls(name.replace("_", " "), 1 if name == scoring else -1)

    @property
    def better(self) -> str:
        return "higher" if self.sign > 0 else "lower"


def format_number(number: float, digits: int = 3) -> str:
    if not math.isfinite(number):
        return "" if math.isnan(number) else "infinite"
    if not number or not 1e-4 <= abs(number) < 1e15:
        return f"{number + 0:.{digits}g}"
    return f"{number:,.{max(0, digits - 1 - math.floor(math.log10(abs(number))))}f}"


def format_chance(value: float) -> str:
    """A p-value or a q-value."""
    return "" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def figures(result: Result, most: int | None = None) -> list[Column]:
    """The first rows: of the columns by rank, or of the steps."""
    if isinstance(result, Verdicts):
        return _verdicts(result, result.best_first()[:most])
    if isinstance(result, Search):
        return _search(result, most)
    assert isinstance(result, Picks)
    return _picks(result, most)


def _verdicts(result: Verdicts, positions: list[int]) -> list[Column]:
    rows = result.summary.iloc[positions]
    return [
        Column("column", list(rows.index), "name"),
        Column("verdict", list(rows["decision"]), "verdict"),
        *([] if result.fdr is None else [Column("q-value", list(map(format_chance, rows["q_value"])))]),
        Column("hit rate", [f"{rate:.0%}" for rate in rows["hit_rate"]]),
        Column("importance", _aligned(rows["median_importance"].to_numpy())),
    ]


def _aligned(values: np.ndarray) -> list[str]:
    """With as many decimals as the largest needs for three digits, and at least two."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    decimals = max(2, 2 - math.floor(math.log10(largest)))
    return [f"{value:z,.{decimals}f}" if np.isfinite(value) else format_number(value) for value in values]


def _picks(result: Picks, most: int | None) -> list[Column]:
    rows = result.summary.iloc[:most]
    return [
        Column("column", list(rows.index), "name"),
        Column("pick", list(map(str, rows["step"]))),
        Column("relevance", ["perfect" if np.isinf(x) else format_number(x) for x in rows["relevance"]]),
        Column("redundancy", ["" if np.isnan(x) else f"{x:.2f}" for x in rows["redundancy"]]),
    ]


def _search(result: Search, most: int | None) -> list[Column]:
    rows, measure = result.summary.iloc[:most], Measure.of(result.scoring)
    subsets = list(rows["subset"])
    return [
        Column("step", list(map(_change, [(), *subsets], subsets)), "prose"),
        Column("outcome", ["chosen" if won else "" for won in rows["selected"]], "verdict"),
        Column("columns", [f"{len(subset):,}" for subset in subsets]),
        Column(measure.name, [format_number(measure.sign * score, 4) for score in rows["score"]]),
    ]


def _change(before: Sequence[Hashable], after: Sequence[Hashable]) -> str:
    old, new = set(before), set(after)
    moves = [f"add {str(name)!r}" for name in after if name not in old]
    moves += [f"drop {str(name)!r}" for name in before if name not in new]
    if 0 < len(moves) <= 2:
        return ", ".join(moves)
    named = ", ".join(repr(str(name)) for name in after)
    return f"try {named if len(after) <= _NAMED_IN_A_STEP else counted(len(after), 'column')}"
