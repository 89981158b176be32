"""From what the caller passed to `fit`, to a dataset."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from gpuboruta.dataset.dataset import Dataset, check_size, prepare
from gpuboruta.dataset.structure import dependence_cautions
from gpuboruta.table import Table, as_table, read_groups, read_target, read_weights
from gpuboruta.table.vectors import read_beside


class Vectors(NamedTuple):
    """What came with the table, as the caller gave it."""

    y: Any
    sample_weight: Any = None
    groups: Any = None
    adjust_for: Any = None


@dataclass(frozen=True)
class Preparation:
    task: str = "auto"
    time_ordered: bool = False
    robust_target: bool | str = "auto"
    merge_duplicates: bool | str = "auto"
    threads: int = 1
    keep_target_scale: bool = False  # for a model whose loss may give the scale a meaning
    as_first_released: ClassVar[bool] = False

    @staticmethod
    def read(X: Any) -> Table:
        """A cluster orders the levels of a text column by this too."""
        return as_table(X)

    def arguments(self, table: Table, vectors: Vectors) -> dict[str, Any]:
        """Those of `prepare` that do not depend on where the table is."""
        return dict(
            target=read_target(vectors.y, table, self.task, spot_counts=not self.as_first_released),
            weights=read_weights(vectors.sample_weight, table),
            groups=read_groups(vectors.groups, table),
            time_ordered=self.time_ordered,
            robust_target=self.robust_target,
            merge_duplicates=self.merge_duplicates,
            keep_target_scale=self.keep_target_scale,
            only_merge_and_rank=self.as_first_released,
        )

    def dataset(self, table: Table, vectors: Vectors, xp: ModuleType) -> Dataset:
        table = self.read(table)
        check_size(table, xp)
        arguments, notes = self.arguments(table, vectors), list[str]()
        if vectors.adjust_for is not None:
            from gpuboruta.dataset.covariates import Adjustment

            covariates = read_beside(vectors.adjust_for, "adjust_for", table)
            adjustment = Adjustment(covariates, arguments["weights"])
            arguments["target"], arguments["weights"], notes = adjustment.target(arguments["target"])
            table = adjustment.columns(table)
            notes.append(f"columns were judged by what they add to {covariates.n_columns:,} covariate(s)")
        notes += dependence_cautions(table, arguments["target"], vectors.groups, self.time_ordered)
        dataset = prepare(table, xp=xp, threads=self.threads, **arguments)
        dataset.notes[:0] = notes
        return dataset
