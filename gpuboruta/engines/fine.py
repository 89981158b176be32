"""The native forest with several times its usual split points, for trees that try every column at each node.

Impurity importance rewards fine splits, and scikit-learn can split between any two values. So each column
is given to the forest as several copies whose bin edges interleave, and their importances are added up.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpuboruta.core.device import require_memory
from gpuboruta.dataset.binning import MISSING
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.base import Round
from gpuboruta.engines.native import NativeEngine, build_forest
from gpuboruta.forest.base import tag_sources
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.forest.shadows import lay_out
from gpuboruta.table import Array, move, to_host

# On 1,500 rows, 2 to 12 copies come equally near scikit-learn's importances (benchmark: safeguards).
COPIES = 6
# For a column whose values all have a bin: one copy would lose most tied splits, and more cost time.
_PLAIN_COPIES = 2
_BYTES_PER_CELL = 6 + 6 * COPIES  # the codes, and each copy and its shadow in a round's tables
_BLOCK_CELLS = 2**22


class FineEngine(NativeEngine):
    def __init__(self, dataset: Dataset, settings: ForestSettings) -> None:
        advice = "Set max_features='sqrt' on the forest, or fit on a sample of the rows."
        require_memory(_BYTES_PER_CELL * dataset.bins.size, dataset.xp, "Trying every column", advice)
        super().__init__(dataset, settings)
        self._dataset, self._codes = dataset, _fine_codes(dataset)
        self._is_crowded = to_host((self._codes % COPIES).any(axis=1))

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        if not self._is_crowded.any():
            return super().importances(rounds)
        step = max(1, _BLOCK_CELLS // (rounds[0].width * self._dataset.n_rows))
        return np.concatenate([self._summed(rounds[at : at + step]) for at in range(0, len(rounds), step)])

    def _summed(self, rounds: Sequence[Round]) -> np.ndarray:
        """The rounds must have the same columns and shadows, as BorutaPy's do."""
        dataset, xp, width = self._dataset, self._dataset.xp, rounds[0].width
        bins = xp.empty((len(rounds), COPIES, width, dataset.n_rows), np.uint8)
        columns, positions = zip(*map(self.fill, bins, rounds), strict=True)
        has_missing = np.tile(dataset.has_missing[np.array(columns)], COPIES).ravel()
        data = replace(self.forest.data, bins=bins.reshape(-1, dataset.n_rows), has_missing=has_missing)
        forest = build_forest(data, self.forest.settings)
        used = self._is_crowded[np.array(columns)][:, None] | (np.arange(COPIES) < _PLAIN_COPIES)[:, None]
        sources = tag_sources(np.flatnonzero(used).reshape(len(rounds), -1), False)
        keys = np.array([work.key for work in rounds], np.uint64)
        shares = np.zeros(used.shape)
        shares[used] = forest.importances(
            forest.moments(sources, keys, range(forest.settings.n_estimators))
        ).ravel()
        return np.take_along_axis(shares.sum(axis=1), np.array(positions), axis=1)

    def fill(self, bins: Array, work: Round) -> tuple[np.ndarray, np.ndarray]:
        """Fill [copies][positions][rows]. Returns each position's column, and what undoes their shuffle."""
        xp = self._dataset.xp
        columns, is_shadow, positions = work.shuffled()
        codes = xp.empty(bins.shape[1:], np.uint16)
        lay_out(self._codes, codes, columns, is_shadow, work.key, self._dataset.dependence)
        top = xp.where(codes == MISSING * COPIES, np.uint8(MISSING), np.uint8(MISSING - 1))
        for shift in range(COPIES):
            bins[shift] = xp.minimum((codes + shift) // COPIES, top)
        return columns, positions


def _fine_codes(dataset: Dataset) -> Array:
    """[columns][rows] uint16: the bin times COPIES, plus the part of that bin that the value lies in."""
    xp, table = dataset.xp, dataset.table
    rows = slice(None) if dataset.rows is None else move(dataset.rows, table.xp)
    codes = dataset.bins.astype(np.uint16) * np.uint16(COPIES)
    for block in table.blocks(_BLOCK_CELLS):
        keys = move(table.sort_keys(block)[:, rows], xp)
        for values, bins, out in zip(keys, dataset.bins[block], codes[block], strict=True):
            sizes = xp.bincount(bins)
            place = xp.searchsorted(xp.sort(values), values) - (sizes.cumsum() - sizes)[bins]
            out += xp.where(bins == MISSING, 0, place * COPIES // sizes[bins]).astype(np.uint16)
    return codes
