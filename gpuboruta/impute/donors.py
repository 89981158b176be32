"""Draws for a column that no normal fits: predictive mean matching (Little, 1988).

A gap takes the observed value of a row for which the model predicts about the same. That keeps the column's
shape, such as a long tail or a heap of zeros. Unlike a transformation, it leaves linear relations linear.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from gpuboruta.table import Array, array_module, move, to_host

# The donors that a gap chooses among. More draw a long tail too short, and fewer make a slope's interval too
# narrow (benchmark: imputed_shapes).
NEIGHBOURS = 6
# A donor whose prediction is further off than this many of the model's errors is moved towards the gap's. Or
# a long tail, where donors are few, would be drawn too short (benchmark: imputed_shapes).
POOR_MATCH = 0.5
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

    def match(self, predictions: Array, noise: float, unit: float, random: np.random.Generator) -> Array:
        """`noise` is the model's error, in standard deviations of size `unit`."""
        xp, n_gaps = array_module(predictions), len(predictions)
        own, jittered = (
            move(self.predictions, xp),
            predictions + move(_JITTER * random.standard_normal(n_gaps), xp),
        )
        first = (xp.searchsorted(own, jittered) - NEIGHBOURS // 2).clip(0, len(own) - NEIGHBOURS)
        chosen = first + move(random.integers(NEIGHBOURS, size=n_gaps), xp)
        misses = predictions - own[chosen]
        # Whether the model holds where there are no donors is unknown, so the imputations differ on it.
        trust = int(random.integers(2))
        return move(self.values, xp)[chosen] + trust * unit * misses * (abs(misses) > POOR_MATCH * noise)


def at_same_quantiles(standard_normal: Array, values: Array) -> Array:
    """Normal draws, given the distribution of these values."""
    xp = array_module(standard_normal)
    edges = move(ndtri(np.arange(1, len(values)) / len(values)), xp)
    return xp.sort(move(values, xp))[xp.searchsorted(edges, standard_normal)]
