"""What part each column plays in the imputation model."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.impute.reading import Reader
from gpuboruta.impute.scales import Choice, Quantity
from gpuboruta.table import Array, Table, count_codes, move, to_host
from gpuboruta.table.columns import EXACT_INTEGERS

LISTED_AS_ID = "listed in ids"
EMPTY, DATES = "it has no observed value", "it holds dates"
_ORDINARY_LEVELS = 20


@dataclass(frozen=True)
class Column:
    position: int
    scale: Quantity | Choice
    levels: np.ndarray | None = None  # the values that codes 0, 1, ... stand for

    def read(self, reader: Reader) -> tuple[Array, Array]:
        """The values or codes, and the rows with a gap. A level not seen in fit is NaN, but no gap."""
        xp = reader.xp
        if self.levels is None:
            values = reader.numbers(self.position)
            return values, xp.flatnonzero(xp.isnan(values))
        codes, levels = reader.levels(self.position)
        fitted = {level: code for code, level in enumerate(self.levels)}
        recode = np.array([*(fitted.get(level, np.nan) for level in levels), np.nan])
        return move(recode, xp)[codes], xp.flatnonzero(codes == len(levels))


@dataclass(frozen=True)
class Roles:
    """The user's wishes, by column position."""

    ids: dict[int, None]
    nominal: dict[int, None]
    ordinal: dict[int, Any]  # the levels in order, or None for the column's own order
    logs: dict[int, None]
    bounds: dict[int, Any]

    @classmethod
    def locate(cls, table: Table, **wishes: Any) -> "Roles":
        roles = {role: _by_position(table, role, wish) for role, wish in wishes.items()}
        taken: dict[int, str] = {}
        for role, columns in roles.items():
            for position in columns:
                if position in taken and {role, taken[position]} != {"logs", "bounds"}:
                    raise ValueError(
                        f"Column {table.names[position]!r} is in {taken[position]} and in {role}."
                    )
                taken[position] = role
        return cls(**roles)


def _by_position(table: Table, role: str, wish: Any) -> dict[int, Any]:
    if wish is None:
        return {}
    if not isinstance(wish, Mapping):
        if role == "bounds":
            raise ValueError("bounds must be a dict from a column to its (low, high).")
        wish = dict.fromkeys(wish if isinstance(wish, Iterable) and not isinstance(wish, str) else [wish])
    positions: dict[Hashable, int] = {name: position for position, name in enumerate(table.names)}
    if table.labels is None:
        positions.update({at: at for at in range(table.n_columns)})
    if unknown := [name for name in wish if name not in positions]:
        by_name = table.labels is not None and all(isinstance(name, Integral) for name in unknown)
        hint = " Give the columns of a frame by name." if by_name else ""
        raise ValueError(f"{role} names columns that X does not have: {unknown}.{hint}")
    return {positions[name]: detail for name, detail in wish.items()}


def describe_column(reader: Reader, position: int, roles: Roles) -> Column | str:
    """How the column is modelled, or the reason why it is passed through."""
    if position in roles.ids:
        return LISTED_AS_ID
    table = reader.table
    kind = table.kinds[position]
    has_levels = kind in ("category", "boolean") or position in roles.nominal or position in roles.ordinal
    if (has_levels or kind == "date") and (position in roles.logs or position in roles.bounds):
        raise ValueError(f"logs and bounds are for numbers, which column {table.names[position]!r} is not.")
    if has_levels:
        return _describe_levels(reader, position, roles)
    return DATES if kind == "date" else _describe_numbers(reader, position, roles)


def _describe_numbers(reader: Reader, position: int, roles: Roles) -> Column | str:
    table, xp, values = reader.table, reader.xp, reader.numbers(position)
    observed = values[~xp.isnan(values)]
    if not len(observed):
        return EMPTY
    least, most = float(observed.min()), float(observed.max())
    if table.kinds[position] == "integer" and max(-least, most) >= EXACT_INTEGERS:
        return "its whole numbers are as long as IDs"
    whole = bool((observed == xp.rint(observed)).all())
    # Rounding a normal draw would make a rare flag rarer still, so a flag is a choice between two levels.
    if least == most or (whole and most - least == 1 and position not in roles.bounds):
        return _describe_levels(reader, position, roles)
    low, high = _limits(table.names[position], roles.bounds.get(position, (None, None)), least, most, whole)
    return Column(position, Quantity.measure(observed, low, high, whole, log=position in roles.logs))


def _limits(name: Hashable, bounds: Any, least: float, most: float, whole: bool) -> tuple[float, float]:
    try:
        low, high = (
            seen if end is None else float(end) for end, seen in zip(bounds, (least, most), strict=True)
        )
    except (TypeError, ValueError):
        raise ValueError(f"The bounds of column {name!r} must be (low, high), not {bounds!r}.") from None
    if whole:
        low, high = float(np.ceil(low)), float(np.floor(high))
    if not low <= high:
        raise ValueError(f"The bounds {bounds!r} of column {name!r} leave no value to draw.")
    return low, high


def _describe_levels(reader: Reader, position: int, roles: Roles) -> Column | str:
    codes, found = reader.levels(position)
    counts = to_host(count_codes(codes, minlength=len(found) + 1))[:-1]
    levels, counts = _objects(found)[counts > 0], counts[counts > 0]
    if not len(levels):
        return EMPTY
    if position in roles.ordinal and len(levels) > 1:
        order = _order_of(reader.table, position, levels, roles.ordinal[position])
        rank_of = {level: rank for rank, level in enumerate(order)}
        ranks = np.repeat([float(rank_of[level]) for level in levels], counts)
        return Column(position, Quantity.measure(ranks, ranks.min(), ranks.max(), True, log=False), order)
    never_repeats = len(levels) == counts.sum() > 2
    seldom_repeats = len(levels) > max(_ORDINARY_LEVELS, counts.sum() / 3)
    if (never_repeats or seldom_repeats) and position not in roles.nominal:
        return f"it looks like an ID, with {len(levels):,} different values in {counts.sum():,}"
    commonest_first = np.argsort(-counts, kind="stable")
    return Column(position, Choice(counts[commonest_first]), levels[commonest_first])


def _order_of(table: Table, position: int, levels: np.ndarray, order: Any) -> np.ndarray:
    name = table.names[position]
    if order is not None:
        order = list(dict.fromkeys(order))
        if unlisted := [level for level in levels if level not in order]:
            raise ValueError(f"The order given for column {name!r} lacks the levels {unlisted[:5]}.")
        return _objects(order)
    if position in table.unordered and pd.isna(pd.to_numeric(levels, errors="coerce")).any():
        raise ValueError(
            f"The levels of column {name!r} have no order. Give it as ordinal={{{name!r}: [lowest, ...]}}."
        )
    return levels


def _objects(items: list[Any]) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items))
