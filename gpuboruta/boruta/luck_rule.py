"""The default rule: a column must beat the shadows, and luck must not explain that it did.

    early stage   all columns     a column that never came near the best shadow leaves
    late stage    the survivors   each q-value is now final, and those over `fdr` leave
    afterwards    the undecided   confirmed once ahead of the best shadow on average, rejected once far behind

The q-values allow for the number of columns, so the test on hits needs no correction for it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import false_discovery_control

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History, Luck, RoundRecord
from gpuboruta.boruta.rule import Rule
from gpuboruta.luck.links import Links
from gpuboruta.luck.tails import among_shadows

TREND, STEPS, EARLY, LATE = 0.4, 0.2, 0.15, 0.25  # the witnesses' weights (benchmark: quality)
N_STAGES = 3  # that a run takes at most, unless max_iter says otherwise (benchmark: quality)
# An interaction shows only once the table has narrowed. So beside the columns with a hit or a low q-value,
# the next best go on, up to the root of the column count, if they outdo this share of shadows
# (benchmark: quality).
NEAR_MISS = 0.8
ERRORS_BEHIND = 1.6  # standard errors behind the best shadow, which reject a column (benchmark: quality)
PLAINLY_LINKED = 0.01  # a q-value from the tests of a column alone; it changes words, and no verdict


@dataclass(frozen=True, kw_only=True)
class LuckRule(Rule):
    fdr: float
    links: Links
    _known: dict[int, Luck] = field(default_factory=dict)

    @property
    def stage(self) -> int:
        """The fewest rounds in which all hits, or none, pass a two-sided test at alpha."""
        return math.floor(math.log2(2 / self.alpha)) + 1

    @property
    def witnessed_rounds(self) -> int:
        return 2 * self.stage

    def decide(self, history: History) -> np.ndarray:
        if len(history) == self.stage:
            return self._after_early_stage(history)
        return self._by_margin(history) if len(history) >= self.witnessed_rounds else history.verdicts

    def rounds_to_next_verdict(self, history: History, limit: int) -> int:
        in_a_stage = len(history) < self.witnessed_rounds
        return min(limit, self.stage - len(history) % self.stage) if in_a_stage else 1

    def concluded(self, history: History) -> History:
        if not len(history):
            return history
        verdicts = self._by_margin(history) if len(history) > self.stage else history.verdicts
        return replace(history, verdicts=verdicts, luck=self._luck(history))

    def first_verdict(self, n_columns: int) -> int:
        return self.stage

    def _after_early_stage(self, history: History) -> np.ndarray:
        q_values, verdicts = self._luck(history).q_values, history.verdicts.copy()
        goes_on, early = (history.hits > 0) | (q_values <= self.fdr), self._witness(history.rounds)
        near = np.flatnonzero(~goes_on & (early < 1 - NEAR_MISS))
        goes_on[near[np.argsort(early[near], kind="stable")[: math.isqrt(len(verdicts))]]] = True
        verdicts[~goes_on] = REJECTED
        verdicts[(history.hits == self.stage) & (q_values <= self.fdr)] = CONFIRMED
        return verdicts

    def _by_margin(self, history: History) -> np.ndarray:
        verdicts = np.where(self._luck(history).q_values > self.fdr, np.int8(REJECTED), history.verdicts)
        undecided, late = np.flatnonzero(verdicts == TENTATIVE), history.rounds[self.stage :]
        margins = np.array([record.importances_of(undecided) - record.threshold for record in late])
        lead, error = margins.mean(axis=0), margins.std(axis=0) / math.sqrt(max(1, len(late) - 1))
        trails = (lead <= -ERRORS_BEHIND * error) & (len(late) > 1)
        verdicts[undecided] = np.select([lead > 0, trails], [CONFIRMED, REJECTED], TENTATIVE)
        return verdicts

    def _luck(self, history: History) -> Luck:
        """The witnesses' weighted harmonic mean, and Benjamini and Hochberg's q-values over all columns."""
        rounds = history.rounds[: self.witnessed_rounds]
        if len(rounds) not in self._known:
            early, late = self._witness(rounds[: self.stage]), self._witness(rounds[self.stage :])
            weights = np.array([TREND, STEPS, EARLY, LATE])[:, None]
            evidence = weights / np.maximum([self.links.trend, self.links.steps, early, late], 1e-300)
            p_values = np.minimum(1, 1 / evidence.sum(axis=0))
            alone = (TREND + STEPS) / evidence[:2].sum(axis=0)
            linked = false_discovery_control(np.minimum(1, alone)) <= PLAINLY_LINKED
            self._known[len(rounds)] = Luck(self.fdr, p_values, false_discovery_control(p_values), linked)
        return self._known[len(rounds)]

    def _witness(self, rounds: Sequence[RoundRecord]) -> np.ndarray:
        """Each column's mean importance in these rounds, placed among their single shadows."""
        p_values, kinds = np.ones(len(self.links.kinds)), self.links.kinds
        if rounds:
            columns = rounds[-1].columns
            means = np.nan_to_num(np.mean([record.importances_of(columns) for record in rounds], axis=0))
            sources = np.concatenate([record.shadows[0] for record in rounds])
            shadows = np.concatenate([record.shadows[1] for record in rounds])
            p_values[columns] = among_shadows(means, kinds[columns], shadows, kinds[sources])
        return np.where(self.links.fools_forests, 1.0, p_values)
