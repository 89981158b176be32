"""What a reader should know about the columns before trusting a selection: give-aways, IDs and duplicates."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.table import NumberTarget, SurvivalTarget, Table, Target, as_table, read_target, to_host

MAX_COLUMNS = 1000  # the first of a result's order are examined
MAX_ROWS = 20_000  # a random sample, for give-aways and duplicates
MIN_ROWS = 20  # fewer rows agree by chance
GIVE_AWAY_SCORE = 0.98
DUPLICATE_CORRELATION = 0.95
_CELLS_AT_ONCE = 2**20
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|num|number|index|uuid)$|^id[\W_])|[a-z](Id|ID|Num|No)$")


@dataclass(frozen=True)
class ColumnFacts:
    kind: str
    missing: int
    distinct: int

    @property
    def is_constant(self) -> bool:
        return self.distinct + bool(self.missing) < 2


@dataclass(frozen=True)
class Findings:
    facts: dict[Hashable, ColumnFacts]  # of the examined columns
    give_aways: list[Hashable]
    identifiers: list[Hashable]
    duplicates: list[list[Hashable]]
    n_rows: int
    sampled_rows: int
    had_target: bool

    @property
    def had_enough_rows(self) -> bool:
        return self.sampled_rows >= MIN_ROWS


def examine(X: Any, y: Any, task: str, order: Sequence[int]) -> Findings:
    """Examine the columns of X at the first `MAX_COLUMNS` positions of `order`. `y` may be None."""
    table = as_table(X)
    columns = [int(column) for column in order[:MAX_COLUMNS]]
    names = [table.names[column] for column in columns]
    # In random order, so that rows which tie on a column are not neighbours because of the file's order.
    rows = np.random.default_rng(0).choice(table.n_rows, min(table.n_rows, MAX_ROWS), replace=False)
    facts, identifiers = {}, []
    ranks = np.empty((len(columns), len(rows)), np.float32)
    for at, (name, column, values) in enumerate(zip(names, columns, _read(table, columns), strict=True)):
        present = values[~np.isnan(values)]
        facts[name] = ColumnFacts(table.kinds[column], len(values) - len(present), len(np.unique(present)))
        if _looks_like_id(name, facts[name], present):
            identifiers.append(name)
        ranks[at] = _ranks(values[rows])
    if len(rows) < MIN_ROWS:
        return Findings(facts, [], [], [], table.n_rows, len(rows), y is not None)

    give_aways = [] if y is None else _give_aways(ranks, table, y, task, rows)
    groups = _duplicate_groups(ranks, [facts[name].kind == "category" for name in names])
    return Findings(
        facts,
        [names[at] for at in give_aways],
        identifiers,
        [[names[at] for at in group] for group in groups],
        table.n_rows,
        len(rows),
        y is not None,
    )


def _read(table: Table, columns: list[int]) -> Iterator[np.ndarray]:
    for block in table.blocks(_CELLS_AT_ONCE):
        if part := columns[block]:
            yield from to_host(table.sort_keys(part)).astype(np.float64, order="C")


def _ranks(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rank().to_numpy()


def _looks_like_id(name: Hashable, facts: ColumnFacts, values: np.ndarray) -> bool:
    if len(values) < MIN_ROWS or facts.distinct < 0.98 * len(values) or facts.kind == "date":
        return False
    if facts.kind == "category":
        return True
    if (values != np.rint(values)).any() or not np.isfinite(values).all():
        return False
    # Whatever the order of the rows, a counter fills its range in even steps, and a measurement does not.
    steps = np.diff(np.unique(values))
    counts_up = np.mean(steps == steps.min()) >= 0.5
    return bool(counts_up or _ID_NAME.search(str(name)))


def _give_aways(ranks: np.ndarray, table: Table, y: Any, task: str, rows: np.ndarray) -> list[int]:
    """Columns that tell the target in the rows that they fill, or with their gaps as one more value."""
    outcomes = _outcomes(read_target(y, table, task), rows)
    found = []
    for at, column in enumerate(ranks):
        present = ~np.isnan(column)
        readings = [(np.where(present, column, 2 * len(column)), np.ones_like(present))]
        if MIN_ROWS <= present.sum() < len(column):
            readings.append((column[present], present))
        scores = (
            _neighbour_score(values, outcome[used], is_number)
            for values, used in readings
            for outcome, is_number in outcomes
        )
        if max(scores) >= GIVE_AWAY_SCORE:
            found.append(at)
    return found


def _outcomes(target: Target, rows: np.ndarray) -> list[tuple[np.ndarray, bool]]:
    """What a column may give away: ranks or class codes, and whether they are ranks."""
    if isinstance(target, SurvivalTarget):
        return [
            (_ranks(to_host(target.times)[rows]), True),
            (to_host(target.events)[rows].astype(int), False),
        ]
    values = to_host(target.values)[rows]
    return [(_ranks(values), True) if isinstance(target, NumberTarget) else (values, False)]


def _neighbour_score(column: np.ndarray, target: np.ndarray, is_number: bool) -> float:
    """1 where each row's nearest neighbour in the column has the row's own target."""
    if target.min() == target.max():
        return 0
    order = np.argsort(column, kind="stable")
    gaps = np.diff(column[order], prepend=-np.inf, append=np.inf)
    own = target[order]
    guess = own[np.arange(len(own)) + np.where(gaps[:-1] <= gaps[1:], -1, 1)]
    if is_number:
        return 1 - np.mean((own - guess) ** 2) / (2 * own.var())
    # One row a class is forgiven: at a boundary, its neighbour may lie on the other side.
    sizes, right = np.bincount(own), np.bincount(own, own == guess)
    judged = sizes >= 5
    return float(np.minimum(1, (right + 1)[judged] / sizes[judged]).mean()) if judged.sum() > 1 else 0


def _duplicate_groups(ranks: np.ndarray, is_category: list[bool]) -> list[list[int]]:
    """Each group is a column and the lower-ranked ones that closely follow it. Overwrites `ranks`."""
    for at, column in enumerate(ranks):
        if is_category[at]:  # coded by first appearance, a renamed copy has the same codes
            codes, levels = pd.factorize(column)
            column[:] = np.where(codes < 0, np.nan, codes) if 2 * len(levels) < len(codes) else np.nan
        present = ~np.isnan(column)
        column[:] = np.where(present, column - column[present].mean() if present.any() else 0, 0)
        column /= np.linalg.norm(column) or 1
    close = np.abs(ranks @ ranks.T) >= DUPLICATE_CORRELATION
    groups, free = [], np.ones(len(ranks), bool)
    for leader in range(len(ranks)):
        members = np.flatnonzero(close[leader] & free)
        if free[leader] and len(members) > 1:
            groups.append(members.tolist())
            free[members] = False
    return groups
