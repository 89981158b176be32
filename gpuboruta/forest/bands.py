"""On a tall table, a node draws all its candidates from one band of columns that lie together in memory.

Fetching rows is most of the work there, and a row's candidates then come in one sector, not in up to one
each. Every round deals its columns into bands anew, and a node takes a band with a chance in proportion to
its size. So a column is a candidate as often as without bands, and over rounds any two meet equally often.
`benchmarks/bands.py` shows what both constants cost and find.
"""

from typing import NamedTuple

import numpy as np

from gpuboruta.table import Array, array_module

SECTOR = 32  # bytes: the least that a GPU fetches
BANDED_ROWS = 20_000  # the fewest of a table with bands
_COLUMNS_PER_DRAW = 2  # of a full band, at least; so even the emptiest has a column for each draw


class Bands(NamedTuple):
    """Band b holds every n_bands-th column of a shuffled order, from position b * band_width on."""

    n_columns: int
    n_bands: int
    band_width: int  # positions; those past a band's last column are never drawn

    @classmethod
    def single(cls, n_columns: int) -> "Bands":
        return cls(n_columns, 1, n_columns)

    @classmethod
    def of_sectors(cls, n_columns: int, draws: int) -> "Bands":
        band_width = SECTOR * -(-_COLUMNS_PER_DRAW * draws // SECTOR)
        n_bands = -(-n_columns // band_width)
        return cls(n_columns, n_bands, band_width) if n_bands > 1 else cls.single(n_columns)

    def spread(self, sources: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """From [rounds][columns] to [rounds][positions]."""
        if self.n_bands == 1:
            return sources
        spread = np.zeros((len(keys), self.n_bands * self.band_width), sources.dtype)
        np.put_along_axis(spread, self._positions(keys), sources, axis=1)
        return spread

    def gather(self, moments: Array, keys: np.ndarray) -> Array:
        """From [rounds][4][positions] back to [rounds][4][columns]."""
        if self.n_bands == 1:
            return moments
        xp = array_module(moments)
        return xp.stack(
            [own[:, at] for own, at in zip(moments, xp.asarray(self._positions(keys)), strict=True)]
        )

    def _positions(self, keys: np.ndarray) -> np.ndarray:
        orders = np.array([np.random.default_rng(int(key)).permutation(self.n_columns) for key in keys])
        return orders % self.n_bands * self.band_width + orders // self.n_bands
