"""Signs that rows are not independent, for a caller who has not said so.

`python -m benchmarks studies` shows how often these are seen, on dependent and on independent rows.
"""

from typing import Any

import numpy as np

from gpuboruta.core.notes import Caution
from gpuboruta.dataset.binning import MISSING, bin_columns
from gpuboruta.dataset.dependence import MIN_GROUPS
from gpuboruta.table import Array, ClassTarget, Table, Target, array_module, move, to_host

_COLUMNS, _ROWS, _PAIRS = 96, 4000, 64  # that are looked at
_FEWEST_TIES = 10
_FEWEST_CONSTANT = 2  # columns within the levels of another
_CHANCE = 1e-9  # of a column being so by luck
_TARGET_Z, _PLAIN_Z, _PLAIN_LIKENESS = 2.5, 5, 0.2  # the target's is the lower, since both must be passed


def cluster_cautions(table: Table, target: Target | None, groups: Any) -> list[str]:
    if groups is not None or not (found := _clusters(table, target, _some_columns(table))):
        return []
    name, *others = (repr(table.names[column]) for column in found)
    return [
        Caution(
            f"rows cluster by {name}: {len(others)} columns, such as {' and '.join(others[:2])}, are "
            f"constant within it, and can be selected by luck. Pass groups={name} to allow for that"
        )
    ]


def dependence_cautions(table: Table, target: Target, groups: Any, time_ordered: bool) -> list[str]:
    cautions = cluster_cautions(table, target, groups)
    if cautions or groups is not None or time_ordered:
        return cautions
    if (column := _drifting(table, target, _some_columns(table))) is None:
        return []
    return [
        Caution(
            f"the target and {table.names[column]!r} drift with the order of the rows, and columns that "
            "drift can be selected by luck. If the rows are in time order, pass time_ordered=True"
        )
    ]


def _some_columns(table: Table) -> np.ndarray:
    """Those at either end, where a wide table keeps its labels."""
    columns = np.arange(table.n_columns)
    return columns[(columns < _COLUMNS // 2) | (columns >= table.n_columns - _COLUMNS // 2)]


def _clusters(table: Table, target: Target | None, columns: np.ndarray) -> list[int]:
    """The column within whose levels most others are constant, then those; or nothing."""
    xp, n_rows = table.xp, min(table.n_rows, _ROWS)
    rows = np.sort(np.random.default_rng(0).choice(table.n_rows, n_rows, replace=False))
    keys = (table if n_rows == table.n_rows else table.take(rows)).sort_keys(columns).astype(np.float64)
    ordered = xp.sort(keys, axis=1)
    n_ties = to_host((ordered[:, 1:] == ordered[:, :-1]).sum(axis=1))
    if np.count_nonzero(n_ties >= _FEWEST_TIES) <= _FEWEST_CONSTANT:
        return []
    y = (
        xp.zeros(n_rows)
        if target is None
        else move(target.take(move(rows, array_module(target.values))).values, xp)
    )
    keys = keys[:, _without_copies(xp.vstack([keys, y]))]
    n_levels = to_host((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)) + 1
    tied = np.flatnonzero((n_ties >= _FEWEST_TIES) & (n_levels > 1))
    columns, keys, n_levels, best = columns[tied], keys[xp.asarray(tied)], n_levels[tied], np.empty(0, int)
    has_labels = np.isin([table.kinds[column] for column in columns], ("category", "integer"))
    for at in np.lexsort((-n_levels, ~has_labels)):
        if n_levels[at] >= MIN_GROUPS and len(constant := _constant_within(keys, at)) >= max(
            _FEWEST_CONSTANT, len(best)
        ):
            best = np.r_[at, constant]
    return columns[best].tolist()


def _without_copies(keys: Array) -> Array:
    """One of each different row. In copies of a row every column is constant, and that is no cluster."""
    xp = array_module(keys)
    factors = xp.asarray(np.random.default_rng(0).integers(2**62, size=(len(keys), 1), dtype=np.uint64))
    words = xp.ascontiguousarray(xp.nan_to_num(keys)).view(np.uint64)
    return xp.sort(xp.unique(((words ^ words >> np.uint64(32)) * factors).sum(axis=0), return_index=True)[1])


def _constant_within(keys: Array, at: int) -> np.ndarray:
    """Other columns that never vary within this one's levels, and are no mere recoding of it."""
    xp = array_module(keys)
    order = xp.argsort(keys[at])[: int((keys[at] == keys[at]).sum())]
    is_pair = keys[at][order[1:]] == keys[at][order[:-1]]
    first, second = order[:-1][is_pair], order[1:][is_pair]
    if len(first) < _FEWEST_TIES:
        return np.empty(0, int)
    some = slice(None, None, max(1, len(first) // _PAIRS))
    differs = abs(keys[:, first[some]] - keys[:, second[some]]) > 0
    found = []
    for other in np.flatnonzero(~to_host(differs.any(axis=1))):
        values = keys[other]
        if other == at or bool((abs(values[first] - values[second]) > 0).any()):
            continue
        known = values[values == values]
        agreement = float(((xp.unique(known, return_counts=True)[1] / len(known)) ** 2).sum())
        n_pairs = int((values[first] == values[second]).sum())
        steps = xp.sign(xp.diff(values[order]))
        turns = int((xp.diff(steps[abs(steps) > 0]) != 0).sum())
        # A transform, a band or one level's flag turns back once at the most.
        if agreement**n_pairs < _CHANCE and turns > 1:
            found.append(other)
    return np.array(found, int)


def _drifting(table: Table, target: Target, columns: np.ndarray) -> int | None:
    """The column whose neighbouring rows are most alike, if the target's are alike too."""
    xp, step = table.xp, -(-table.n_rows // _ROWS)
    rows = np.arange(0, table.n_rows - 1, step)
    y = move(target.values, xp)
    n_changes = int((y[1:] != y[:-1]).sum())
    if _is_sorted(y[None])[0] or (isinstance(target, ClassTarget) and n_changes < target.n_classes):
        return None
    y_here, y_following = y[xp.asarray(rows)][None], y[xp.asarray(rows + 1)][None]
    if _likeness(y_here, y_following, None)[1][0] < _TARGET_Z:
        return None
    here, following = xp.split(
        table.take(np.r_[rows, rows + 1]).sort_keys(columns).astype(np.float64), 2, axis=1
    )
    is_sorted = _is_sorted(here)
    is_counter = to_host((following - here == (following - here)[:, :1]).all(axis=1))
    is_key = is_sorted & ~is_counter & (np.array([table.kinds[column] for column in columns]) != "date")
    # Sorting by a column makes all that follow it drift slowly, so then only quick drift counts.
    lag = max(2, len(rows) // 20) if is_key.any() else None
    if is_key.any() and _likeness(y_here, y_following, lag)[1][0] < _TARGET_Z:
        return None
    likeness, z = _likeness(here, following, lag)
    likeness[is_sorted | (z < _PLAIN_Z)] = 0
    return int(columns[likeness.argmax()]) if likeness.max() > _PLAIN_LIKENESS else None


def _is_sorted(values: Array) -> np.ndarray:
    rises, falls = values[:, 1:] > values[:, :-1], values[:, 1:] < values[:, :-1]
    return ~to_host(rises.any(axis=1) & falls.any(axis=1))


def _likeness(here: Array, following: Array, lag: int | None) -> tuple[np.ndarray, np.ndarray]:
    """How much closer in rank a row is to the next than to one `lag` away, or to any; and its z-score."""
    xp = array_module(here)
    bins = bin_columns(xp.concatenate([here, following], axis=1)).astype(np.float64)
    here, following = xp.split(xp.where(bins == MISSING, -1, bins), 2, axis=1)
    rows = np.arange(lag or 0, here.shape[1])
    rows, others = (
        xp.asarray(rows),
        xp.asarray(rows - lag if lag else np.random.default_rng(0).permutation(rows)),
    )
    near, far = (here - following)[:, rows] ** 2, (here[:, rows] - here[:, others]) ** 2
    gain, spread, scale = (
        to_host(part) for part in ((far - near).mean(axis=1), (far - near).std(axis=1), far.mean(axis=1))
    )
    return gain / np.maximum(scale, 1e-9), gain / np.maximum(spread, 1e-9) * np.sqrt(near.shape[1])
