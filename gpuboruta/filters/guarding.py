"""From what the caller passed, to blocks whose rows and target cannot mislead a score."""

from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from gpuboruta.dataset.dataset import MIN_ROWS, prepare
from gpuboruta.dataset.interpolated import shows_interpolation
from gpuboruta.dataset.repeats import find_copies
from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.sample import Sample, read_sample
from gpuboruta.table import Table, Target, as_table, take_columns, to_host

# Copied or interpolated rows make every column look relevant. They are not looked for where this share of the
# columns has a p-value over a quarter, as three in four unrelated ones do. 0.75 misses fewer cases of
# mild oversampling, but slows every other clean table (benchmark: picks).
CALM_SHARE = 0.65
# Columns with a higher F are left out of that share: such rows seldom lift noise so far (benchmark: picks).
PLAINLY_REAL = 200
_ENOUGH_TO_JUDGE = 20
_SCREENED_COLUMNS, _HEAD_ROWS = 12, 64  # these bound the time


def guarded_blocks(
    table: Table, target: Target, xp: ModuleType, threads: int, sample_weight: Any = None, groups: Any = None
) -> Blocks:
    blocks = Blocks(table, read_sample(table, target, sample_weight, groups), xp, threads)
    sample = blocks.sample
    if groups is not None or blocks.table.n_rows < MIN_ROWS or _is_calm(blocks):
        return blocks
    few = prepare(_most_varied(blocks), sample.target, xp, threads=threads)
    has_copies = find_copies(few.bins, few.target.values, only_beyond_chance=True) is not None
    if not (has_copies or shows_interpolation(few.table, None, few.bins, few.target)):
        return blocks
    dataset = prepare(
        blocks.table, sample.target, xp, weights=sample.weights, merge_duplicates="auto", threads=threads
    )
    if dataset.rows is None:
        return blocks
    kept = Sample.of(dataset.target, dataset.weights, None, sample.take(dataset.rows).rows)
    return Blocks(table, replace(kept, notes=[*sample.notes, *dataset.notes]), xp, threads)


def _is_calm(blocks: Blocks) -> bool:
    fits = blocks.fits.padded(blocks.sample)
    f = fits.f_statistic()
    p_values = fits.p_values(1 / 4)[(fits.lengths > 0) & (f < PLAINLY_REAL)]
    if len(unremarkable := p_values[p_values > 1e-3]) >= _ENOUGH_TO_JUDGE:
        p_values = unremarkable  # so that a table with many real columns is calm too
    return bool((p_values > 1 / 4).sum() >= CALM_SHARE * len(p_values))


def _most_varied(blocks: Blocks) -> Table:
    """A few columns, which show such rows at a fraction of the whole table's cost."""
    head = blocks.head(_HEAD_ROWS)
    variety = np.zeros(blocks.table.n_columns)
    if head is not None:
        ordered = np.sort(to_host(head), axis=0)
        variety = (ordered[1:] > ordered[:-1]).sum(axis=0)
    variety[blocks.table.unordered] = -1  # coded by fold, so that copies of a row differ
    columns = np.argsort(-variety, kind="stable")[:_SCREENED_COLUMNS]
    return as_table(take_columns(blocks.table.data, np.sort(columns)))
