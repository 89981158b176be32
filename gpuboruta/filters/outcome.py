"""The target, in the forms that the scores need."""

from dataclasses import dataclass
from functools import cached_property

from gpuboruta.table import Array, array_module

# A product with class indicators beats a weighted count, while they are few enough to hold.
FEW_CLASSES, MANY_CLASSES, MAX_INDICATOR_CELLS = 4, 256, 2**22


@dataclass(frozen=True)
class Outcome:
    values: Array  # [rows]: class codes from 0, or float64 numbers
    n_classes: int  # 0 for regression

    def on_rows(self, rows: Array | slice) -> "Outcome":
        return Outcome(self.values[rows], self.n_classes)

    @cached_property
    def numbers(self) -> Array:
        return self.values.astype("float64")

    @cached_property
    def class_sizes(self) -> Array:
        return array_module(self.values).bincount(self.values, minlength=self.n_classes).astype("float64")

    @cached_property
    def _indicators(self) -> Array:
        classes = array_module(self.values).arange(self.n_classes)
        return (self.values == classes[:, None]).astype("float64")

    def count_cells(self, levels: Array) -> tuple[Array, Array, Array]:
        """The occupied cells of the table of levels by classes: their level, class and count."""
        cells, counts = array_module(levels).unique(levels * self.n_classes + self.values, return_counts=True)
        return cells // self.n_classes, cells % self.n_classes, counts

    def class_sums(self, values: Array) -> Array:
        """Sum [columns][rows] within each class, giving [columns][classes]."""
        if self.n_classes <= max(FEW_CLASSES, min(MANY_CLASSES, MAX_INDICATOR_CELLS // len(self.values))):
            return values @ self._indicators.T
        xp = array_module(values)
        cells = self.values + self.n_classes * xp.arange(len(values))[:, None]
        sums = xp.bincount(cells.ravel(), weights=values.ravel(), minlength=len(values) * self.n_classes)
        return sums.reshape(len(values), self.n_classes)
