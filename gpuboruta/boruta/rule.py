"""The decision rule: which shadows a round gets, what counts as a hit, and when hits are enough."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History

MIN_SHADOWS = 5  # as in R


@dataclass(frozen=True)
class Rule:
    """R Boruta's test. A variant of the method overrides some of these steps."""

    alpha: float = 0.01
    least_shadows: int = 0  # R has one for each column in play

    @property
    def witnessed_rounds(self) -> int:
        """How many of the first rounds keep every shadow's importance."""
        return 0

    def shadows(self, in_play: np.ndarray, varying: np.ndarray, keys: Sequence[int]) -> np.ndarray:
        """Per key, the columns to permute: all in play, then rejected ones, then all again, as needed."""
        shadows = in_play[None].repeat(len(keys), axis=0)
        if (lacking := self.least_shadows - len(in_play)) > 0:
            rejected = np.setdiff1d(np.flatnonzero(varying), in_play)
            pools = (np.r_[np.random.default_rng([key, 1]).permutation(rejected), in_play] for key in keys)
            shadows = np.hstack([shadows, [np.resize(pool, lacking) for pool in pools]])
        while shadows.shape[1] < MIN_SHADOWS:
            shadows = np.tile(shadows, 2)
        return shadows

    def threshold(self, shadow_importances: np.ndarray) -> float:
        """A hit is an importance strictly above this."""
        return shadow_importances.max()

    def decide(self, history: History) -> np.ndarray:
        """The verdicts after the latest round: two one-sided binomial tests, with Bonferroni's correction."""
        n_rounds, verdicts = len(history), history.verdicts.copy()
        few = _most_hits_to_reject(n_rounds, len(verdicts), self.alpha)
        undecided = verdicts == TENTATIVE
        verdicts[undecided & (history.hits >= n_rounds - few)] = CONFIRMED
        verdicts[undecided & (history.hits <= few)] = REJECTED
        return verdicts

    def rounds_to_next_verdict(self, history: History, limit: int) -> int:
        """No verdict can change in fewer rounds than this, so that many can run together."""
        hits = history.hits[history.verdicts == TENTATIVE]
        closest = min(int(hits.min()), len(history) - int(hits.max()))
        for ahead in range(1, limit):
            if closest <= _most_hits_to_reject(len(history) + ahead, len(history.verdicts), self.alpha):
                return ahead
        return limit

    def first_verdict(self, n_columns: int) -> int:
        """The first round after which any verdict is possible."""
        return math.floor(math.log2(n_columns / self.alpha)) + 1

    def concluded(self, history: History) -> History:
        """The result of a run that ends here. A longer run goes on from `history` itself."""
        return history


@lru_cache(maxsize=4096)
def _most_hits_to_reject(n_rounds: int, n_columns: int, alpha: float) -> int:
    """-1 if even none is too many. By symmetry, also the most misses that confirm."""
    tails = bdtr(np.arange(n_rounds + 1), n_rounds, 0.5)
    return int(np.count_nonzero(tails * n_columns < alpha)) - 1
