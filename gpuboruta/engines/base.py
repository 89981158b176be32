"""The seam between the statistics and the forests. Only NumPy vectors cross it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Round:
    """One round's work. Its importances depend on nothing else, so rounds can be batched or run ahead."""

    index: int  # from 0
    key: int  # 64 random bits, the source of every draw in the round
    columns: np.ndarray  # the real columns, ascending
    shadows: np.ndarray  # the column that each shadow permutes

    @property
    def width(self) -> int:
        return len(self.columns) + len(self.shadows)

    def shuffled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The round's table in a random order, so that a forest's bias by position favours no one.

        Returns each position's source column, whether it is a shadow, and the positions
        of the columns and then the shadows: `importances[positions]` undoes the shuffle.
        """
        order = np.random.default_rng(self.key).permutation(self.width)
        positions = np.empty_like(order)
        positions[order] = np.arange(self.width)
        return np.concatenate([self.columns, self.shadows])[order], order >= len(self.columns), positions


class Engine(Protocol):
    name: str  # reported as `engine_`

    def rounds_per_call(self, width: int, certain: int) -> int:
        """How many rounds to send at once, when the first `certain` cannot turn out to be wasted."""

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        """[rounds][width]: the columns' importances, then the shadows'. The rounds have one width."""
