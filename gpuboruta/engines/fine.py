"""The native forest with several times its usual split points, for trees that try every column at each node.

Impurity importance rewards fine splits, and scikit-learn can split between any two values. So a column
with more values than a byte holds is given to the forest as several copies whose bin edges interleave,
and their importances are added up. Trees that draw columns would draw such a column too often.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gpuboruta.device import require_memory
from gpuboruta.engines.base import Round
from gpuboruta.engines.native import NativeEngine, build_forest
from gpuboruta.forest.base import tag_sources
from gpuboruta.forest.binning import MAX_BINS, MISSING
from gpuboruta.forest.dataset import Dataset
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.forest.shadows import lay_out
from gpuboruta.table import Array, move

MOST_COPIES = 8  # of one column
_MEAN_COPIES = 4  # at the most, over all columns, since time grows with them
_BYTES_PER_CELL = 6 + 6 * _MEAN_COPIES  # the codes, and each copy and its shadow in a round's tables
_BLOCK_CELLS = 2**22


class FineEngine(NativeEngine):
    def __init__(self, dataset: Dataset, settings: ForestSettings) -> None:
        advice = "Set max_features='sqrt' on the forest, or fit on a sample of the rows."
        require_memory(_BYTES_PER_CELL * dataset.bins.size, dataset.xp, "Trying every column", advice)
        super().__init__(dataset, settings)
        self._dataset = dataset
        self._codes, self._copies = _fine_codes(dataset)

    def rounds_per_call(self, width: int, certain: int) -> int:
        wanted = super().rounds_per_call(width * int(self._copies.max()), certain)
        return max(1, min(wanted, _BLOCK_CELLS // (width * self._dataset.n_rows)))

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        """The rounds must have the same columns and shadows, as BorutaPy's do."""
        tables, has_missing, owners = zip(*map(self.table, rounds), strict=True)
        bins = tables[0] if len(tables) == 1 else self._dataset.xp.concatenate(tables)
        data = replace(self.forest.data, bins=bins, has_missing=np.concatenate(has_missing))
        forest = build_forest(data, self.forest.settings)
        sources = tag_sources(np.arange(len(bins)).reshape(len(rounds), -1), False)
        keys = np.array([work.key for work in rounds], np.uint64)
        shares = forest.importances(forest.moments(sources, keys, range(forest.settings.n_estimators)))
        return np.array([np.bincount(owner, share) for owner, share in zip(owners, shares, strict=True)])

    def table(self, work: Round) -> tuple[Array, np.ndarray, np.ndarray]:
        """The copies' bins, whether each has gaps, and which of the round's columns and shadows it is."""
        dataset, xp = self._dataset, self._dataset.xp
        columns = np.concatenate([work.columns, work.shadows])
        codes = xp.empty((work.width, dataset.n_rows), np.uint16)
        is_shadow = np.arange(work.width) >= len(work.columns)
        lay_out(self._codes, codes, columns, is_shadow, work.key, dataset.dependence)
        shifts, owners = np.nonzero(np.arange(MOST_COPIES)[:, None] < self._copies[columns])
        order = np.random.default_rng(work.key).permutation(len(owners))  # no position is favoured
        shifts, owners = shifts[order], owners[order]
        bins = xp.empty((len(owners), dataset.n_rows), np.uint8)
        for shift in np.unique(shifts).tolist():
            copies = np.flatnonzero(shifts == shift)
            bins[xp.asarray(copies)] = xp.asarray(_shifted_bins(shift))[codes[xp.asarray(owners[copies])]]
        return bins, dataset.has_missing[columns[owners]], owners


def _shifted_bins(shift: int) -> np.ndarray:
    """Per code, its bin once every edge has moved to the start of that part of a bin."""
    bins, parts = np.divmod(np.arange((MISSING + 1) * MOST_COPIES), MOST_COPIES)
    moved = bins + (parts >= shift) if shift else bins
    return np.where(bins == MISSING, MISSING, np.minimum(moved, MISSING - 1)).astype(np.uint8)


def _fine_codes(dataset: Dataset) -> tuple[Array, np.ndarray]:
    """[columns][rows] uint16 of each value's bin and its part of it, and each column's number of parts."""
    xp, counts = dataset.xp, np.array([len(distinct) for _, distinct in _columns(dataset)])
    needed = np.clip(-(-counts // MAX_BINS), 1, MOST_COPIES)
    while needed.mean() > _MEAN_COPIES:
        needed = np.minimum(needed, needed.max() - 1)
    codes = dataset.bins.astype(np.uint16) * np.uint16(MOST_COPIES)
    for column, (values, distinct) in enumerate(_columns(dataset)):
        if needed[column] > 1:
            present = values == values
            ranks, bins = xp.searchsorted(distinct, values[present]), dataset.bins[column][present]
            bin_of_rank = xp.empty(len(distinct), np.int64)
            bin_of_rank[ranks] = bins
            sizes = xp.bincount(bin_of_rank)
            parts = (ranks - (sizes.cumsum() - sizes)[bins]) * int(needed[column]) // sizes[bins]
            codes[column][present] += parts.astype(np.uint16)
    return codes, needed


def _columns(dataset: Dataset) -> Iterator[tuple[Array, Array]]:
    """Each column's values in the rows in use, and the distinct ones among them."""
    table = dataset.table
    rows = slice(None) if dataset.rows is None else move(dataset.rows, table.xp)
    for block in table.blocks(_BLOCK_CELLS):
        for values in move(table.sort_keys(block)[:, rows], dataset.xp):
            yield values, dataset.xp.unique(values[values == values])
