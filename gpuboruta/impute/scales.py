"""How one column becomes standardised columns of the normal model, and how a draw becomes a value again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from gpuboruta.table import Array, array_module, move

# Rarer levels share one indicator, so that a column of postcodes cannot swamp the model.
MAX_INDICATORS = 63
# No normal fits a column if this share of its draws would pass the observed ends, beyond the share that a
# sample of a true normal leaves there. 0.003 does as well (benchmark: imputed_shapes).
MOST_CLIPPED = 0.01


@dataclass(frozen=True)
class Quantity:
    """A number, or the rank of an ordinal level: one model column."""

    low: float
    high: float
    whole: bool
    log_from: float | None  # the least observed value, where the logarithm is modelled
    centre: float
    spread: float
    is_lopsided: bool = False  # skewed or bounded, so that normal draws would pile up at an end
    width = 1

    @classmethod
    def measure(cls, observed: Array, low: float, high: float, whole: bool, log: bool) -> Self:
        log_from = float(observed.min()) if log else None
        modelled = observed if log_from is None else _logarithm(observed, log_from)
        size = float(abs(modelled).max())  # divided out, since the squares of extreme values overflow
        modelled = modelled / size
        spread = float(modelled.std()) or 1.0
        centre, margin = float(modelled.mean()), 0.5 * whole / size
        beyond = np.array([float(modelled.min()) - centre, centre - float(modelled.max())]) - margin
        below, above = ndtr(beyond / spread)
        # An infinite bound asks for draws past the observed values, so then only skew calls for donors.
        misfit = below + above if np.isfinite([low, high]).all() else abs(below - above)
        is_lopsided = not log and bool(misfit > MOST_CLIPPED + 4 / len(observed))
        return cls(low, high, whole, log_from, size * centre, size * spread, is_lopsided)

    def encode(self, values: Array, out: Array) -> None:
        xp = array_module(values)
        xp.subtract(
            values if self.log_from is None else _logarithm(values, self.log_from), self.centre, out[0]
        )
        out /= self.spread

    def decode(self, drawn: Array) -> Array:
        xp = array_module(drawn)
        values = drawn * self.spread + self.centre
        if self.log_from is not None:
            values = xp.exp(values) + (0 if self.log_from > 0 else self.log_from - 1)
        return self.allowed(values)

    def allowed(self, values: Array) -> Array:
        xp = array_module(values)
        return xp.clip(xp.rint(values) if self.whole else values, self.low, self.high) + 0.0  # no -0.0


def _logarithm(values: Array, least: float) -> Array:
    """Where the column reaches zero or below, it is first moved to start at 1."""
    xp = array_module(values)
    values = xp.maximum(values, least)
    return xp.log(values) if least > 0 else xp.log1p(values - least)


@dataclass(frozen=True)
class Choice:
    """An unordered level: an indicator per level but the last. Codes run from the commonest level down."""

    counts: np.ndarray

    @property
    def width(self) -> int:
        return min(len(self.counts) - 1, MAX_INDICATORS)

    def _centres_and_spreads(self, xp: Any) -> tuple[Array, Array]:
        shares = self.counts[: self.width] / self.counts.sum()
        return move(shares, xp), move(np.sqrt(shares * (1 - shares)), xp)

    def encode(self, codes: Array, out: Array) -> None:
        xp = array_module(codes)
        centres, spreads = self._centres_and_spreads(xp)
        xp.subtract(codes == xp.arange(self.width)[:, None], centres[:, None], out)
        out /= spreads[:, None]
        out += codes * 0  # carries the NaN of a gap to every indicator

    def sample(self, expected: Array, random: np.random.Generator) -> Array:
        """Codes drawn with the indicators' expected values, [rows][width], as probabilities."""
        xp = array_module(expected)
        centres, spreads = self._centres_and_spreads(xp)
        shares = expected * spreads + centres
        shares = xp.concatenate([shares, 1 - shares.sum(axis=1, keepdims=True)], axis=1)
        cumulative = xp.maximum(shares, 0).cumsum(axis=1)
        uniform = move(random.random((len(shares), 1)), xp)
        codes = (cumulative[:, :-1] <= uniform * cumulative[:, -1:]).sum(axis=1)
        if len(rare := self.counts[self.width :]) > 1:
            among_rare = move(random.choice(len(rare), len(codes), p=rare / rare.sum()), xp)
            codes += (codes == self.width) * among_rare
        return codes
