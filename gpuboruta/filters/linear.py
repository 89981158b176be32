"""How much of each column's variance the target explains, and the scores that follow from that."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import chdtri, fdtrc

from gpuboruta.filters import moments
from gpuboruta.filters.sample import Sample
from gpuboruta.table import Array, ClassTarget, to_host

if TYPE_CHECKING:
    from gpuboruta.filters.blocks import Blocks


class Fits(NamedTuple):
    """Per column, on the host: a one-way analysis of variance for classes, or a straight line."""

    shares: np.ndarray
    rows: np.ndarray  # effective ones
    n_parameters: np.ndarray
    means: np.ndarray  # these are of the scaled columns, and weighted
    lengths: np.ndarray  # about the mean
    counts: np.ndarray

    def padded(self, sample: Sample) -> "Fits":
        """As if columns of few rows had further rows that explain nothing."""
        fullness = sample.fullness(self.rows)
        return self._replace(shares=self.shares * fullness, rows=moments.ratio(self.rows, fullness))

    def correlation(self) -> np.ndarray:
        return np.sqrt(self.shares.clip(max=1))

    def odds(self) -> np.ndarray:
        return moments.explained_odds(self.shares)

    def f_statistic(self) -> np.ndarray:
        between, within = self._freedom
        return moments.explained_odds(self.shares * (within > 0)) * within / between

    def p_values(self, level: float) -> np.ndarray:
        """1 stands for most of those over this level, since the F distribution is slow."""
        (between, within), f = self._freedom, self.f_statistic()
        p_values, near = np.ones(len(f)), f * between > chdtri(1, level)
        p_values[near] = fdtrc(between[near], within[near], f[near])
        return p_values

    @property
    def _freedom(self) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(self.n_parameters - 1, 1), np.maximum(self.rows - self.n_parameters, 0)


def fit_columns(blocks: "Blocks") -> Fits:
    totals, target, sample = blocks.totals, blocks.target, blocks.sample
    fits = np.tile([np.nan, blocks.table.n_rows, 2, 0, 0, blocks.table.n_rows], (blocks.table.n_columns, 1))
    fits[:, 3], fits[:, 4] = totals.means, totals.lengths
    if totals.with_target is not None and sample.groups is None:
        is_plain = totals.lengths > 0
        sums, spreads = totals.with_target[is_plain], totals.lengths[is_plain] ** 2
        if isinstance(target, ClassTarget):
            sizes = to_host(target.class_sizes)[None]
            fits[is_plain, 0], fits[is_plain, 2] = moments.share_of_excess(sums, sizes, spreads)
        else:
            fits[is_plain, 0] = sums[:, 0] ** 2 / spreads

    def fit_block(columns: np.ndarray) -> Array:
        shifted = moments.shift(blocks.read_scaled(columns), sample.weights)
        shares, n_parameters = moments.explained_share(shifted, target, sample.weights)
        means, lengths = shifted.origins + moments.ratio(shifted.sums, shifted.counts), shifted.spreads**0.5
        fit = [shares, sample.effective_rows(shifted), n_parameters, means, lengths, shifted.counts]
        return blocks.xp.stack(fit, axis=1)

    if len(left := np.flatnonzero(np.isnan(fits[:, 0]))):
        fits[left] = blocks.map_blocks(fit_block, left)
    fits[fits[:, 0] < moments.ROUNDING**2, 0] = 0
    return Fits(*np.ascontiguousarray(fits.T))
