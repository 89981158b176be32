"""A table made ready for any engine: bins, the rows that count, their target, weights and dependence."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType

import numpy as np

from gpuboruta.core.device import free_memory, require_memory
from gpuboruta.dataset.binning import MISSING, bin_table
from gpuboruta.dataset.dependence import Dependence, grouped, independent, ordered_in_time
from gpuboruta.dataset.repeats import find_copies
from gpuboruta.table import Array, NumberTarget, Table, Target, array_module, count_codes, move, to_host

MIN_ROWS, MAX_ROWS, MAX_COLUMNS = 10, 100_000_000, 2_000_000


@dataclass(frozen=True)
class Dataset:
    """Every array is on one side, and holds only the rows in `rows`."""

    table: Table  # all of the caller's rows
    rows: Array | None  # those in use, ascending; None for all
    bins: Array  # [columns][rows] uint8
    target: Target
    weights: Array | None  # positive float64; None where all are equal
    dependence: Dependence
    threads: int = 1
    weighted_by_user: bool = False  # and not only by merged copies
    notes: list[str] = field(default_factory=list)  # what was done to the data, in words

    @property
    def xp(self) -> ModuleType:
        return array_module(self.bins)

    @property
    def n_rows(self) -> int:
        return self.bins.shape[1]

    @cached_property
    def _highest(self) -> np.ndarray:
        return to_host(self.bins.max(axis=1))

    @cached_property
    def varying(self) -> np.ndarray:
        """Per column, on the host: false where it is constant or empty."""
        return to_host(self.bins.min(axis=1)) < self._highest

    @property
    def has_missing(self) -> np.ndarray:
        return self._highest == MISSING

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def with_table(self, table: Table) -> "Dataset":
        """The same rows, target and weights over another table of the same shape."""
        bins = bin_table(table, self.xp, self.rows, self.threads, free_memory(self.xp) // 2)
        return replace(self, table=table, bins=bins)

    def take(self, rows: Array) -> "Dataset":
        """Some of these rows, ascending, without binning again."""
        rows = move(rows, self.xp)
        return replace(
            self,
            rows=rows if self.rows is None else self.rows[rows],
            bins=self.bins.take(rows, axis=1),
            target=self.target.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            dependence=self.dependence.take(rows),
        )


def prepare(
    table: Table,
    target: Target,
    xp: ModuleType = np,
    *,
    weights: Array | None = None,
    groups: Array | None = None,
    time_ordered: bool = False,
    robust_target: bool | str = False,
    merge_duplicates: bool | str = False,
    threads: int = 1,
    bins: Array | None = None,
) -> Dataset:
    """Bin the table on xp's side, unless its `bins` are given, and apply the safeguards asked for."""
    check_size(table, xp)
    target = target.to(xp)
    weights = None if weights is None else move(weights, xp)
    groups = None if groups is None else move(groups, xp)
    rows = None
    if weights is not None and not weights.all():
        rows = xp.flatnonzero(weights)
        target, weights, groups = target.take(rows), weights[rows], None if groups is None else groups[rows]
        bins = None if bins is None else bins.take(rows, axis=1)
        if len(rows) < MIN_ROWS:
            raise ValueError(
                f"{len(rows)} rows have a positive weight, but at least {MIN_ROWS} rows are needed."
            )
        if (target.values == target.values[0]).all():
            raise ValueError("The target y is constant (one class) among the rows with a positive weight.")
    if weights is not None and (weights == weights[0]).all():
        weights = None
    if bins is None:
        spare = free_memory(xp) - table.n_rows * table.n_columns
        bins = bin_table(table, xp, rows, threads, spare // 2)
    n_rows = bins.shape[1]
    if groups is not None:
        dependence = grouped(groups)
    else:
        dependence = ordered_in_time(n_rows, xp) if time_ordered else independent(n_rows, xp)
    dataset = Dataset(
        table, rows, bins, target, weights, dependence, threads, weighted_by_user=weights is not None
    )
    if merge_duplicates:
        dataset = _merge_copies(dataset, only_beyond_chance=merge_duplicates == "auto")
    if isinstance(target, NumberTarget) and robust_target:
        dataset = _rank_target(dataset, only_if_heavy=robust_target == "auto")
    return dataset


def check_size(table: Table, xp: ModuleType) -> None:
    """Refuse, before any work, a table that is too small to judge or too large to hold."""
    n_rows, n_columns = table.n_rows, table.n_columns
    if n_rows < MIN_ROWS:
        raise ValueError(f"X has {n_rows} sample(s), but at least {MIN_ROWS} rows are needed.")
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS:
        raise ValueError(
            f"X is {n_rows:,} x {n_columns:,}, but the limits are {MAX_ROWS:,} x {MAX_COLUMNS:,}."
        )
    require_memory(
        2 * n_rows * n_columns + 128 * n_rows,  # bins, one round's shadows, one tree
        xp,
        f"A table of {n_rows:,} x {n_columns:,}",
        "Fit on a sample of the rows, or on fewer columns" + ("." if xp is np else ", or use engine='cpu'."),
    )


def _merge_copies(dataset: Dataset, only_beyond_chance: bool) -> Dataset:
    into = find_copies(dataset.bins, dataset.target.values, only_beyond_chance)
    if into is None:
        return dataset
    xp = dataset.xp
    kept = xp.flatnonzero(into == xp.arange(dataset.n_rows))
    if dataset.weights is None:
        weights = count_codes(into)[kept].astype(np.float64)
    else:
        # Whole multiples of one step add up exactly, in any order.
        step = dataset.weights.max() / 2**24
        weights = xp.bincount(into, xp.ceil(dataset.weights / step))[kept] * step
    note = f"{dataset.n_rows - len(kept):,} repeated rows were merged into weights"
    all_equal = bool((weights == weights[0]).all())
    return replace(dataset.take(kept), weights=None if all_equal else weights, notes=[*dataset.notes, note])


def _rank_target(dataset: Dataset, only_if_heavy: bool) -> Dataset:
    xp, values = dataset.xp, dataset.target.values
    ordered = xp.sort(values)
    note = "the target was ranked"
    if only_if_heavy:
        deviations = values - ordered[len(values) // 2]
        deviations = deviations / abs(deviations).max()
        squares = xp.sort((deviations - deviations.mean()) ** 2)
        few = max(1, min(3, len(values) // 20), len(values) // 100)
        if not squares[-few:].sum() > squares.sum() / 2:
            return dataset
        note += ", because a few rows held most of its variance"
    ranks = (xp.searchsorted(ordered, values) + xp.searchsorted(ordered, values, side="right")) / 2
    return replace(dataset, target=replace(dataset.target, values=ranks), notes=[*dataset.notes, note])
