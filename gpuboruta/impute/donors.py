"""Draws for a column that no normal fits: predictive mean matching (Little, 1988).

A gap takes the observed value of a row for which the model predicts about the same. That keeps the column's
shape, such as a long tail or a heap of zeros. Unlike a transformation, it leaves linear relations linear.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from gpuboruta.table import Array, array_module, move, to_host

NEIGHBOURS = 6  # the donors that a gap chooses among (benchmark: imputed_shapes)
FEWEST_DONORS, MOST_DONORS = NEIGHBOURS, 20_000  # of one model; the second bounds its size
_JITTER = 1e-6  # in standard deviations: spreads gaps over donors that tie, whatever a device's rounding


@dataclass(frozen=True)
class Donors:
    """Of one column under one model, on the host."""

    predictions: np.ndarray  # rising, in standard deviations
    values: np.ndarray

    @classmethod
    def of(cls, predictions: Array, values: Array, random: np.random.Generator) -> Self:
        predictions = to_host(predictions) + _JITTER * random.standard_normal(len(values))
        order = predictions.argsort()
        return cls(predictions[order], to_host(values)[order])

    def match(self, predictions: Array, random: np.random.Generator) -> Array:
        xp, n_gaps = array_module(predictions), len(predictions)
        jittered = predictions + move(_JITTER * random.standard_normal(n_gaps), xp)
        places = xp.searchsorted(move(self.predictions, xp), jittered)
        first = (places - NEIGHBOURS // 2).clip(0, len(self.values) - NEIGHBOURS)
        return move(self.values, xp)[first + move(random.integers(NEIGHBOURS, size=n_gaps), xp)]


def at_same_quantiles(standard_normal: Array, values: Array) -> Array:
    """Normal draws, given the distribution of these values."""
    xp = array_module(standard_normal)
    edges = move(ndtri(np.arange(1, len(values)) / len(values)), xp)
    return xp.sort(move(values, xp))[xp.searchsorted(edges, standard_normal)]
