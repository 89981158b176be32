"""Binning a column that no machine holds whole: summarise each partition, merge, and look values up.

A summary is a column's distinct values with their counts. While none is left out, the bins are exactly
those of the whole column.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpuboruta.dataset.binning import MAX_BINS, MISSING, bin_columns
from gpuboruta.table import Table, as_table, to_host

_TAIL = 65  # values kept at each end, where binning puts edges up to rank 64
_MOST_ROWS = 2**19  # of a column rebuilt from its summary


class Summary(NamedTuple):
    values: np.ndarray  # ascending
    counts: np.ndarray  # the rows at each value, or between it and the one before


class Lookup(NamedTuple):
    highest: np.ndarray  # the last value of each run that shares a bin, ascending
    bins: np.ndarray  # each run's


def summarise(column: pd.Series, size: int) -> Summary:
    """Past `size` values, keep evenly spaced ones, both tails, and the frequent ones with exact counts."""
    present = column.dropna()
    if _is_plain(column):
        values, counts = np.unique(present.to_numpy(), return_counts=True)
    else:
        codes, levels = _levels(present)
        values, merged = np.unique(levels, return_inverse=True)
        counts = np.bincount(merged[codes], minlength=len(values))
    if len(values) <= size:
        return Summary(values, counts)
    step = -(-len(values) // size)
    kept = counts * size >= 4 * len(present)
    kept[:-1] |= kept[1:]
    kept[:_TAIL] = kept[-_TAIL - 1 :] = kept[::step] = True
    return Summary(values[kept], np.diff(counts.cumsum()[kept], prepend=0))


def merge(summaries: Sequence[Summary], n_rows: int, read: Callable[[Any], Table] = as_table) -> Lookup:
    """The column's bins, from all its partitions' summaries. `n_rows` counts missing cells too."""
    summaries = [summary for summary in summaries if len(summary.values)]
    if not summaries:
        return Lookup(np.empty(0), np.empty(0, np.uint8))
    values, merged = np.unique(np.concatenate([summary.values for summary in summaries]), return_inverse=True)
    counts = np.bincount(merged, np.concatenate([summary.counts for summary in summaries]))
    ranks = np.arange(len(values))
    if values.dtype == object:  # text may sort as numbers, which only all of its levels can tell
        keys = to_host(read(pd.DataFrame({0: pd.Series(values, dtype=object)})).sort_keys()[0])
        ranks = np.unique(keys, return_inverse=True)[1]
    scale = min(1, (_MOST_ROWS if len(values) > MAX_BINS else 0) / n_rows)
    repeats = np.maximum(1, np.rint(counts * scale)).astype(np.int64)
    rebuilt = np.full(max(int(repeats.sum()), round(n_rows * scale)), np.nan)
    rebuilt[: repeats.sum()] = np.repeat(ranks, repeats)
    bins = bin_columns(rebuilt[None])[0, repeats.cumsum() - 1]
    ends_run = np.append(bins[1:] != bins[:-1], True)
    return Lookup(values[ends_run], bins[ends_run])


def look_up(column: pd.Series, lookup: Lookup) -> np.ndarray:
    """A value that the summaries left out shares the bin of the next one up."""
    bins, present = np.full(len(column), MISSING, np.uint8), column.notna().to_numpy()
    if len(lookup.bins) and present.any():
        codes, values = (
            (slice(None), column.to_numpy()[present]) if _is_plain(column) else _levels(column[present])
        )
        bins[present] = lookup.bins[np.searchsorted(lookup.highest[:-1], values)][codes]
    return bins


def _is_plain(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype != object


def _levels(present: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the values they stand for, in a form that compares across partitions."""
    if isinstance(present.dtype, pd.CategoricalDtype):
        categories = present.cat.categories
        if present.cat.ordered:
            present = present.cat.codes
        else:
            present = pd.Series(categories.take(present.cat.codes.to_numpy()))
    if isinstance(present.dtype, pd.DatetimeTZDtype):
        present = present.dt.tz_convert(None)
    if present.dtype == object and pd.api.types.infer_dtype(present) in ("mixed", "mixed-integer"):
        present = present.map(str)
    codes, levels = present.factorize()
    return codes, levels.to_numpy()
