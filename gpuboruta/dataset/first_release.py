"""Tables as the first release prepared them. Its stored runs can go on only with those."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpuboruta.core.notes import Caution
from gpuboruta.dataset.preparation import Preparation
from gpuboruta.table import Table, as_table, on_host
from gpuboruta.table.changing import with_numbers
from gpuboruta.table.tables import FrameTable

OUTDATED = Caution(
    "this run began under an earlier release, and goes on with the table as that release prepared it. "
    "Start afresh to get today's safeguards, which would treat this table otherwise"
)


@dataclass(frozen=True)
class FirstPreparation(Preparation):
    """Counts are classes, dates in text sort as text, and no row is left out or column recoded."""

    as_first_released = True

    @classmethod
    def candidates(cls, today: Preparation) -> list[Preparation]:
        """The run's digest tells whether its target was ranked, so that release's rule is not needed."""
        choices = [False, True] if today.robust_target == "auto" else [today.robust_target]
        return [replace(cls(**vars(today)), robust_target=choice) for choice in choices]

    @staticmethod
    def read(X: Any) -> Table:
        return _with_dates_as_text(as_table(X))


def _with_dates_as_text(table: Table) -> Table:
    if not isinstance(table, FrameTable):
        return table
    free = set(np.flatnonzero(np.array(table.kinds) == "category").tolist()) - set(table.unordered)
    dated = [at for at in sorted(free) if not getattr(table.series(at).dtype, "ordered", False)]
    if not dated:
        return table
    codes = np.array([on_host(table.series(at)).astype(object).factorize(sort=True)[0] for at in dated])
    return with_numbers(table, dated, np.where(codes < 0, np.nan, codes))
