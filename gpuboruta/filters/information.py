"""Mutual information in nats, from nearest neighbours: Kraskov et al. (2004), and Ross (2014) for classes."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from gpuboruta.core.seeds import fixed_stream
from gpuboruta.filters.moments import ratio
from gpuboruta.filters.ranks import count_below
from gpuboruta.table import Array, ClassTarget, Target, array_module, to_host

NEIGHBOURS = 3  # scikit-learn's default
# The estimators need distinct values. The noise is fixed, so a column always gets the same score.
JITTER = 1e-8
# Keeps the neighbour that sets a radius outside it, whichever way a sum rounds.
ROUNDING = 8 * np.finfo(np.float64).eps


def mutual_information(values: Array, target: Target, weights: Array | None) -> Array:
    """Takes [columns][rows] with nothing missing. It counts neighbours, so each row counts once."""
    xp = array_module(values)
    estimate: Callable[..., Array] = _with_classes if isinstance(target, ClassTarget) else _with_numbers
    varies = values.max(axis=1) > values.min(axis=1)
    return xp.maximum(estimate(_untied(values, "column"), target), 0) * varies


def _untied(values: Array, role: str) -> Array:
    centred = values - values.mean(axis=1, keepdims=True)
    noise = fixed_stream(f"ties of a {role}").standard_normal(values.shape[1])
    return ratio(centred, centred.std(axis=1, keepdims=True)) + JITTER * array_module(values).asarray(noise)


def _mean_digamma_within(ordered: Array, centres: Array, radii: Array) -> Array:
    """The mean digamma of how many values lie strictly within each radius, the centre included."""
    xp = array_module(ordered)
    radii = radii - ROUNDING * (abs(centres) + radii)
    counts = count_below(ordered, centres + radii) - count_below(ordered, centres - radii)
    digammas = xp.asarray(digamma(np.arange(ordered.shape[1] + 1).clip(1)))
    return digammas[xp.maximum(counts, 1)].mean(axis=1)


def _with_classes(values: Array, target: ClassTarget) -> Array:
    xp = array_module(values)
    # A class of one row has no neighbour, and is left out.
    sizes = {label: int(size) for label, size in enumerate(target.class_sizes.tolist()) if size > 1}
    if len(sizes) < 2:
        return xp.zeros(len(values))
    members = [xp.sort(values[:, target.values == label], axis=1) for label in sizes]
    centres = xp.concatenate(members, axis=1)
    radii = xp.concatenate([_radii_on_a_line(ordered) for ordered in members], axis=1)
    n_rows = centres.shape[1]
    by_class = sum(size * (digamma(min(NEIGHBOURS, size - 1)) - digamma(size)) for size in sizes.values())
    within = _mean_digamma_within(xp.sort(centres, axis=1), centres, radii)
    return float(digamma(n_rows) + by_class / n_rows) - within


def _radii_on_a_line(ordered: Array) -> Array:
    """The distance to the k-th neighbour: the least reach of any k + 1 adjacent values around it."""
    xp = array_module(ordered)
    k = min(NEIGHBOURS, ordered.shape[1] - 1)
    radii = xp.full(ordered.shape, xp.inf)
    lows, highs = ordered[:, :-k], ordered[:, k:]
    for place in range(k + 1):
        window = slice(place, place + lows.shape[1])
        reach = xp.maximum(ordered[:, window] - lows, highs - ordered[:, window])
        radii[:, window] = xp.minimum(radii[:, window], reach)
    return radii


def _with_numbers(values: Array, target: Target) -> Array:
    xp = array_module(values)
    n_rows = values.shape[1]
    if n_rows <= NEIGHBOURS:
        return xp.zeros(len(values))
    target = _untied(target.numbers[None], "target")
    host_target = to_host(target[0])
    radii = xp.asarray(np.stack([_radii_in_the_plane(column, host_target) for column in to_host(values)]))
    along_x = _mean_digamma_within(xp.sort(values, axis=1), values, radii)
    along_y = _mean_digamma_within(xp.broadcast_to(xp.sort(target, axis=1), values.shape), target, radii)
    return float(digamma(n_rows) + digamma(NEIGHBOURS)) - along_x - along_y


def _radii_in_the_plane(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    points = np.column_stack([x, y])
    return KDTree(points, balanced_tree=False).query(points, k=[NEIGHBOURS + 1], p=np.inf)[0][:, 0]
