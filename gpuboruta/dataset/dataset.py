"""A table made ready for any engine: bins, the rows that count, their target, weights and dependence."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType

import numpy as np

from gpuboruta.core.device import free_memory, require_memory
from gpuboruta.core.notes import Caution
from gpuboruta.dataset.binning import MISSING, bin_table
from gpuboruta.dataset.dependence import Dependence, grouped, independent, ordered_in_time, panel
from gpuboruta.dataset.interpolated import find_interpolated
from gpuboruta.dataset.levels import MANY_LEVELS, RECODING_LEVEL, LevelEffects, Recoding
from gpuboruta.dataset.repeats import find_copies
from gpuboruta.table import Array, Table, Target, array_module, count_codes, move, to_host
from gpuboruta.table.extremes import DOMINATED, is_dominated, is_plain_numbers, ranked
from gpuboruta.table.partitioned import Outline
from gpuboruta.table.placeholders import find_placeholders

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
    recodings: dict[int, Recoding] = field(default_factory=dict)  # of columns whose bins follow the target

    @property
    def xp(self) -> ModuleType:
        return array_module(self.bins)

    @property
    def n_rows(self) -> int:
        return self.bins.shape[1]

    @cached_property
    def highest_bins(self) -> np.ndarray:
        return to_host(self.bins.max(axis=1))

    @cached_property
    def varying(self) -> np.ndarray:
        """Per column, on the host: false where it is constant or empty."""
        return to_host(self.bins.min(axis=1)) < self.highest_bins

    @property
    def has_missing(self) -> np.ndarray:
        return self.highest_bins == MISSING

    @property
    def recoded(self) -> dict[int, float]:
        """The columns whose bins are their levels' effects, each with the p-value of its one-way test."""
        return {column: recoding.p_value for column, recoding in self.recodings.items()}

    @cached_property
    def nominal(self) -> np.ndarray:
        """Per column, on the host: true where the bins are levels in no meaningful order."""
        return np.isin(np.arange(len(self.bins)), list(set(self.table.unordered) - set(self.recodings)))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def with_table(self, table: Table) -> "Dataset":
        """The same rows, target and weights over another table of the same shape."""
        bins = bin_table(table, self.xp, self.rows, self.threads, free_memory(self.xp) // 2)
        return _recode_levels(replace(self, table=table, bins=bins, recodings={}), self.recodings)

    def with_target(self, target: Target) -> "Dataset":
        """The same rows with another target. What the old one did to the bins is undone."""
        bins = self.bins.copy() if self.recodings else self.bins
        return self._recoded_afresh(replace(self, bins=bins, target=target), slice(None))

    def take(self, rows: Array) -> "Dataset":
        """Some of these rows, ascending, without binning again. The other rows' targets leave no trace."""
        rows = move(rows, self.xp)
        part = replace(
            self,
            rows=rows if self.rows is None else self.rows[rows],
            bins=self.bins.take(rows, axis=1),
            target=self.target.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            dependence=self.dependence.take(rows),
        )
        return self._recoded_afresh(part, rows)

    def _recoded_afresh(self, other: "Dataset", rows: Array | slice) -> "Dataset":
        for column, recoding in self.recodings.items():
            other.bins[column] = recoding.plain_bins[rows]
        return _recode_levels(replace(other, recodings={}), self.recodings)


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
    keep_target_scale: bool = False,
    only_merge_and_rank: bool = False,
    threads: int = 1,
    bins: Array | None = None,
) -> Dataset:
    """Bin the table on xp's side, unless its `bins` are given, and apply the safeguards asked for.

    `merge_duplicates` also leaves out interpolated rows, and allows nominal columns to be recoded: their
    test would take the copies of a row for evidence. `only_merge_and_rank` leaves every other safeguard out.
    """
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
        dependence = (panel if time_ordered else grouped)(groups)
    else:
        dependence = ordered_in_time(n_rows, xp) if time_ordered else independent(n_rows, xp)
    dataset = Dataset(
        table, rows, bins, target, weights, dependence, threads, weighted_by_user=weights is not None
    )
    if merge_duplicates:
        dataset = _merge_copies(dataset, only_beyond_chance=merge_duplicates == "auto")
    if only_merge_and_rank:
        is_ranked = robust_target and is_plain_numbers(target)
        return replace(dataset, target=ranked(dataset.target)) if is_ranked else dataset
    if merge_duplicates and not time_ordered and not isinstance(table, Outline):
        made = find_interpolated(table, dataset.rows, dataset.bins, dataset.target, threads)
        if made is not None:
            note = f"{int(made.sum()):,} rows lie between two others, as SMOTE's do, and were left out"
            dataset = _without(dataset, made, note)
    if is_plain_numbers(target) and robust_target:
        dataset = _with_robust_target(dataset, robust_target, keep_target_scale)
    if merge_duplicates:
        dataset = _recode_levels(dataset, table.unordered)
    if dataset.recodings:
        names = ", ".join(repr(table.names[column]) for column in dataset.recodings)
        dataset.note(f"the many levels of {names} were coded by their effect on the target")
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


def _without(dataset: Dataset, rows: Array, note: str) -> Dataset:
    if int((~rows).sum()) < MIN_ROWS:
        raise ValueError(f"Fewer than {MIN_ROWS} rows are left, since {note}.")
    return replace(dataset.take(dataset.xp.flatnonzero(~rows)), notes=[*dataset.notes, note])


def _with_robust_target(dataset: Dataset, robust_target: bool | str, keep_scale: bool) -> Dataset:
    if found := find_placeholders(dataset.target.values):
        dataset = _without(dataset, found.rows, f"{found}, so those rows were left out")
    if robust_target != "auto":
        target, notes = ranked(dataset.target), ["the target was ranked"]
    elif not is_dominated(dataset.target):
        return dataset
    elif keep_scale:
        target, notes = dataset.target, [Caution(f"the model got the target as it is, though {DOMINATED}")]
    else:
        target, notes = ranked(dataset.target), [f"the target was ranked, because {DOMINATED}"]
    return replace(dataset, target=target, notes=[*dataset.notes, *notes])


def _recode_levels(dataset: Dataset, columns: Collection[int]) -> Dataset:
    """Those of these nominal columns whose many levels plainly matter. None may be recoded already."""
    effects, bins = None, dataset.bins
    recodings: dict[int, Recoding] = {}
    tested = [column for column in columns if dataset.highest_bins[column] >= MANY_LEVELS - 1]
    for column in tested:
        codes = _level_codes(dataset, column)
        if len(dataset.xp.unique(codes)) < MANY_LEVELS:
            continue
        effects = effects or LevelEffects(dataset.target, dataset.dependence)
        if (p_value := effects.p_value(codes)) < RECODING_LEVEL / len(dataset.table.unordered):
            bins = bins if recodings else bins.copy()
            recodings[column] = Recoding(p_value, dataset.bins[column].copy())
            bins[column] = effects.bins(codes)
    return replace(dataset, bins=bins, recodings=recodings) if recodings else dataset


def _level_codes(dataset: Dataset, column: int) -> Array:
    """From the table where it is at hand, since levels past 255 share bins."""
    xp, bins = dataset.xp, dataset.bins[column]
    if isinstance(dataset.table, Outline):
        return xp.where(bins == MISSING, -1, bins.astype(np.int64))
    keys = move(dataset.table.sort_keys([column])[0], xp)
    codes = xp.where(keys == keys, keys, -1).astype(np.int64)
    return codes if dataset.rows is None else codes[dataset.rows]
