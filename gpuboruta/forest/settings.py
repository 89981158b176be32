"""What a forest is asked to be."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple


class Trees(NamedTuple):
    """The settings that may depend on the table's size."""

    n_estimators: int
    min_samples_split: int | None = None


@dataclass(frozen=True)
class ForestSettings:
    n_estimators: int = 500
    importance: str = "permutation"  # or "impurity"
    balance_classes: bool | str = "auto"  # "auto": on wherever the engine can
    max_depth: int | None = None
    max_features: int | float | str | None = "sqrt"  # a count, a share, "sqrt", "log2", or None for all
    max_samples: int | float | None = None  # a count or a share of the rows
    min_samples_leaf: int = 1  # in distinct in-bag rows, as scikit-learn counts
    min_samples_split: int | None = None  # None is ranger's rule: regression stops at five draws
    keep_looking: bool = False  # as scikit-learn, draw more columns where none of a node's can split
    n_jobs: int | None = -1

    def draws_per_node(self, width: int) -> int:
        wanted = self.max_features
        if wanted is None:
            return width
        if isinstance(wanted, str):
            count = math.isqrt(width) if wanted == "sqrt" else int(math.log2(width))
        else:
            count = int(wanted if isinstance(wanted, Integral) else wanted * width)
        return min(width, max(1, count))

    def sampling_rate(self, n_rows: int) -> float:
        """How many times a tree draws each row, on average."""
        if self.max_samples is None:
            return 1.0
        return min(
            1.0, self.max_samples / n_rows if isinstance(self.max_samples, Integral) else self.max_samples
        )
