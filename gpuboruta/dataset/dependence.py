"""How rows depend on each other, which decides what a bootstrap draws and what a shadow permutes."""

from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np

from gpuboruta.table import Array, array_module

INDEPENDENT, GROUPED, IN_TIME, PANEL = range(4)
MIN_GROUPS = 5
TIME_BLOCKS = 10  # 5, 20 and 50 are as good among drifting columns (benchmark: safeguards)


@dataclass(frozen=True)
class Dependence:
    """All arrays are uint32. The last three are empty unless rows are in groups, as a panel's are."""

    kind: int
    units: Array  # per row: the row, group or stretch of time that the bootstrap draws whole
    members: Array  # the rows, sorted by group
    starts: Array  # where each group begins in members, and where the last one ends
    places: Array  # per row: its place in its group

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.units, self.members, self.starts, self.places

    @property
    def groups(self) -> Array | None:
        return self.units if self.kind in (GROUPED, PANEL) else None

    def take(self, rows: Array) -> "Dependence":
        """Of some of the rows, ascending."""
        if self.groups is not None:
            return replace(grouped(self.units[rows]), kind=self.kind)
        return (ordered_in_time if self.kind == IN_TIME else independent)(len(rows), array_module(rows))


def independent(n_rows: int, xp: ModuleType) -> Dependence:
    nothing = xp.empty(0, np.uint32)
    return Dependence(INDEPENDENT, xp.arange(n_rows, dtype=np.uint32), nothing, nothing, nothing)


def ordered_in_time(n_rows: int, xp: ModuleType) -> Dependence:
    nothing = xp.empty(0, np.uint32)
    blocks = xp.arange(n_rows) * TIME_BLOCKS // n_rows
    return Dependence(IN_TIME, blocks.astype(np.uint32), nothing, nothing, nothing)


def grouped(labels: Array) -> Dependence:
    xp = array_module(labels)
    distinct, units = xp.unique(labels, return_inverse=True)
    if len(distinct) < MIN_GROUPS:
        raise ValueError(
            f"groups has {len(distinct)} different value(s), but at least {MIN_GROUPS} are needed."
        )
    members = xp.argsort(units, kind="stable")
    starts = xp.searchsorted(units[members], xp.arange(len(distinct) + 1))
    places = xp.argsort(members) - starts[units]
    return Dependence(GROUPED, *(part.astype(np.uint32) for part in (units, members, starts, places)))


def panel(labels: Array) -> Dependence:
    """Groups of any lengths, each with its rows in time order. They may be interleaved."""
    return replace(grouped(labels), kind=PANEL)
