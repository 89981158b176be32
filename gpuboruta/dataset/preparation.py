"""From what the caller passed to `fit`, to a dataset."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

from gpuboruta.dataset.dataset import Dataset, check_size, prepare
from gpuboruta.table import Table, read_groups, read_target, read_weights


class Vectors(NamedTuple):
    """What came with the table, as the caller gave it."""

    y: Any
    sample_weight: Any = None
    groups: Any = None


@dataclass(frozen=True)
class Preparation:
    task: str = "auto"
    time_ordered: bool = False
    robust_target: bool | str = "auto"
    merge_duplicates: bool | str = "auto"
    threads: int = 1
    keep_target_scale: bool = False  # for a model whose loss may give the scale a meaning

    def arguments(self, table: Table, vectors: Vectors) -> dict[str, Any]:
        """Those of `prepare` that do not depend on where the table is."""
        if vectors.groups is not None and self.time_ordered:
            raise ValueError("Pass groups or set time_ordered=True, not both.")
        return dict(
            target=read_target(vectors.y, table, self.task),
            weights=read_weights(vectors.sample_weight, table),
            groups=read_groups(vectors.groups, table),
            time_ordered=self.time_ordered,
            robust_target=self.robust_target,
            merge_duplicates=self.merge_duplicates,
            keep_target_scale=self.keep_target_scale,
        )

    def dataset(self, table: Table, vectors: Vectors, xp: ModuleType) -> Dataset:
        check_size(table, xp)
        return prepare(table, xp=xp, threads=self.threads, **self.arguments(table, vectors))
