"""The decision rule: which shadows a round gets, what counts as a hit, and when hits are enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History

MIN_SHADOWS = 5


@dataclass(frozen=True)
class Rule:
    """R Boruta's test. A variant of the method overrides some of these steps."""

    alpha: float = 0.01
    keep_shadows: bool = False  # R lets a rejected column's shadow go
    dependent_rows: bool = False  # few independent units make luck strong, so every shadow is kept

    def shadows(self, history: History, varying: np.ndarray, keys: Sequence[int]) -> np.ndarray:
        """Per key, the columns to permute: all still in play, and rejected ones where too few are left."""
        in_play = history.verdicts != REJECTED
        shadows = np.flatnonzero(in_play)[None].repeat(len(keys), axis=0)
        if self.keep_shadows:
            # Otherwise the luckiest noise columns end up facing a handful of shadows, and win.
            thinning = 1 if self.dependent_rows else 1 + 4 * history.count(CONFIRMED)
            lacking = -(-np.count_nonzero(varying) // thinning) - shadows.shape[1]
            if lacking > 0:
                rejected = np.flatnonzero(varying & ~in_play)
                extra = [
                    np.random.default_rng([key, 1]).choice(rejected, lacking, replace=False) for key in keys
                ]
                shadows = np.hstack([shadows, extra])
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

    def stops_early(self, history: History) -> bool:
        return False


@lru_cache(maxsize=4096)
def _most_hits_to_reject(n_rounds: int, n_columns: int, alpha: float) -> int:
    """-1 if even none is too many. By symmetry, also the most misses that confirm."""
    tails = bdtr(np.arange(n_rounds + 1), n_rounds, 0.5)
    return int(np.count_nonzero(tails * n_columns < alpha)) - 1
