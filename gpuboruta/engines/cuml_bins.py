"""Keeps rare values splittable under cuML's own binning.

cuML splits only at quantiles of a column, so a value held by under 1/128 of the rows shares a bin
with its neighbour. Before 26.08 the quantiles come from all rows and the last one is the maximum,
so the top end is always kept apart. Since then they come from 512 sampled rows, and neither end is.
"""

from dataclasses import dataclass

import numpy as np

from gpuboruta.table import Array, array_module, to_host

_USUAL_BINS, _MOST_BINS = 128, 1024
# Before 26.08 a block's 48 KiB must hold a word a bin for each class and one for the bin's edge, or the
# process aborts. The last 2 KiB are left for the kernel's other shared variables.
_SHARED_WORDS = 46 * 1024 // 4
_FEW_LEVELS = 16
_ROWS_PER_GUIDE = 8


@dataclass(frozen=True)
class Codes:
    values: Array  # [columns][rows] uint8, each column with its rarer end on top
    low: Array  # per column
    high: Array
    rarest_low: int  # the fewest rows that hold the lowest value of a column with few levels

    @classmethod
    def from_bins(cls, bins: Array) -> "Codes":
        xp = array_module(bins)
        values = bins + np.uint8(1)  # missing wraps to 0, next to the lowest bin
        low, high = values.min(axis=1), values.max(axis=1)
        at_low, at_high = ((values == end[:, None]).sum(axis=1) for end in (low, high))
        flipped = at_low < at_high
        values ^= (flipped * 255).astype(np.uint8)[:, None]
        few = to_host(xp.maximum(at_low, at_high)[high - low < _FEW_LEVELS])
        low, high = xp.where(flipped, ~high, low), xp.where(flipped, ~low, high)
        return cls(values, low, high, int(few.min(initial=bins.shape[1])))

    def guide_count(self) -> int:
        return self.values.shape[1] // _ROWS_PER_GUIDE

    def guide_rows(self, columns: np.ndarray, out: Array) -> None:
        """Fill [positions][guides] evenly with each column's codes.

        Given no weight, these rows enter no tree, but they put every code among the quantiles.
        """
        xp = array_module(out)
        columns = xp.asarray(columns)
        low, spans = self.low[columns, None], (self.high - self.low)[columns, None].astype(np.float32) + 1
        xp.multiply(((xp.arange(out.shape[1]) + 0.5) / out.shape[1]).astype(np.float32), spans, out=out)
        xp.floor(out, out=out)
        out += low

    def bin_count(self, n_classes: int, guided: bool) -> int:
        """Without guide rows, a column that is rare at both ends needs finer quantiles."""
        n_rows = self.values.shape[1]
        if guided:
            return min(_USUAL_BINS, n_rows)
        wanted = min(max(_USUAL_BINS, -(-n_rows // self.rarest_low)), _MOST_BINS)
        if (fitting := _SHARED_WORDS // (n_classes + 1)) < 2:
            raise ValueError(
                f"cuML before 26.08 takes at most {_SHARED_WORDS // 2 - 1:,} classes, "
                f"but y has {n_classes:,}. Use engine='cuda'."
            )
        return min(wanted, n_rows, fitting)
