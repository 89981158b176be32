"""Where an importance stands among the importances of shadows."""

import numpy as np

# The far tail is fitted to the top one in this many shadows, within these counts (benchmark: calibration).
TAIL_PART, FEWEST_IN_TAIL, MOST_IN_TAIL = 10, 10, 250
_LEAST_SPREAD = 0.01  # of the columns' mean importance, for models that give most shadows exactly nothing


def among_shadows(
    values: np.ndarray, kinds: np.ndarray, shadows: np.ndarray, shadow_kinds: np.ndarray
) -> np.ndarray:
    """A p-value for each value, among the shadows of its own kind."""
    nulls = {kind: np.sort(shadows[shadow_kinds == kind]) for kind in np.intersect1d(kinds, shadow_kinds)}
    tails = {kind: _tail(null) for kind, null in nulls.items()}
    # A few shadows can lie close together by chance, so no kind's tail is thinner than the average one.
    usual = sum(len(nulls[kind]) * spread for kind, (_, _, spread) in tails.items()) / len(shadows)
    least_spread = max(usual, _LEAST_SPREAD * abs(values).mean(), 1e-100)
    p_values = np.ones(len(values))
    for kind, null in nulls.items():
        own, (start, count, spread) = values[kinds == kind], tails[kind]
        counted = (1 + len(null) - np.searchsorted(null, own)) / (1 + len(null))
        # An exponential tail whose spread was estimated from few values is a Lomax tail.
        shape = max(count, FEWEST_IN_TAIL)
        beyond = np.maximum(own - start, 0) / max(spread, least_spread)
        fitted = (1 + count) / (1 + len(null)) * (1 + beyond / shape) ** -shape
        p_values[kinds == kind] = np.where(own > start, fitted, counted)
    return p_values


def _tail(ordered: np.ndarray) -> tuple[float, int, float]:
    """Where the tail starts, how many values lie beyond that, and by how much on average."""
    size = min(len(ordered) // 2, max(FEWEST_IN_TAIL, min(MOST_IN_TAIL, len(ordered) // TAIL_PART)))
    start = ordered[-size - 1]
    excesses = ordered[ordered > start] - start
    return start, len(excesses), excesses.sum() / max(1, len(excesses))
