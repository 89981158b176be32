"""Times to an event, some of them censored."""

from typing import Any

import numpy as np

from gpuboruta.table.arrays import to_host
from gpuboruta.table.tables import Table
from gpuboruta.table.vectors import read_beside


def is_structured(y: Any) -> bool:
    """As scikit-survival's targets are."""
    return isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2


def structured(times: np.ndarray, events: np.ndarray) -> np.ndarray:
    y = np.empty(len(times), [("event", bool), ("time", np.float64)])
    y["event"], y["time"] = events, times
    return y


def read_times_and_events(y: Any, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """On the host, from two columns in either order."""
    pair = read_beside(y, "y", table)
    if pair.n_columns != 2:
        raise ValueError(
            f"A survival target has two columns, the event and the time, but y has {pair.n_columns}."
        )
    if "category" in pair.kinds:
        name = pair.names[pair.kinds.index("category")]
        raise ValueError(
            f"{name!r} holds text. Give the event as 0 and 1, or as booleans, and the time as numbers."
        )
    if "date" in pair.kinds:
        raise ValueError(
            "The time of a survival target is a number, such as the days since entry, and no date."
        )
    numbers = to_host(pair.numbers()).astype(np.float64)
    if n_unknown := int((~np.isfinite(numbers)).any(axis=0).sum()):
        raise ValueError(
            f"The event or the time is missing or infinite in {n_unknown} row(s). Drop those rows first."
        )
    flags = [at for at, kind in enumerate(pair.kinds) if kind == "boolean"]
    flags = flags or [at for at, column in enumerate(numbers) if np.isin(column, (0, 1)).all()]
    if len(flags) != 1:
        (first, second), which = pair.names, "both hold" if flags else "neither holds"
        raise ValueError(
            f"It is unclear which of {first!r} and {second!r} is the event: {which} only 0 and 1. "
            "Make it 1 or True where the event happened, and 0 or False where the time is censored."
        )
    times, events = numbers[1 - flags[0]], numbers[flags[0]].astype(bool)
    if (times < 0).any():
        raise ValueError(
            f"The time is negative in {(times < 0).sum()} row(s). Count it from each row's entry."
        )
    if not events.any():
        raise ValueError("The target has no events: every time is censored, so nothing can be learned.")
    if events[times >= times[events].min()].all() and times[events].min() == times.max():
        raise ValueError(
            "Every row that reached the first event had it at that time, so nothing can be learned."
        )
    return times, events


def martingale_residuals(times: np.ndarray, events: np.ndarray) -> np.ndarray:
    """From the Nelson-Aalen estimate. A trend in them is the log-rank test, whatever drives the censoring."""
    _, moment, leaving = np.unique(times, return_inverse=True, return_counts=True)
    at_risk = leaving[::-1].cumsum()[::-1]
    return events - (np.bincount(moment, events) / at_risk).cumsum()[moment]
