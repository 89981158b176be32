"""Rows that an oversampler such as SMOTE made. Each lies on the segment between two rows of its class.

Such a row gives its parents away in every column, so that noise looks relevant.
"""

from functools import cached_property

import numpy as np
import scipy.linalg

from gpuboruta.core.progress import pulse
from gpuboruta.table import Array, ClassTarget, Table, Target, array_module, move, to_host

# Rows of each class that are examined first. If they show nothing, the search ends. Half as many miss a
# light oversampling, and twice as many only cost time (benchmark: safeguards).
SCREENED_ROWS = 32
# The most chance that a row may have of lying so near a segment by luck. A looser bound finds more among
# three rounded columns and is otherwise as good, but a false find costs real rows (benchmark: safeguards).
SEGMENT_CHANCE = 1e-3
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 12  # in a plane, rows line up by chance
_COLUMNS_TRIED, _SAMPLE_ROWS, _MOST_CLASSES = 32, 256, 32  # these bound the time
_INDEPENDENT = 0.01  # of a direction, the least part that the others must leave unexplained
_ROUNDING = 2e-6  # relative: a few steps of float32
_NEAR_MISS = 30  # times as far off as a fit
_SAME_BEARING = 2e-3  # a rough first test, which saves the exact one for most pairs
_BLOCK_CELLS = 2**20


def find_interpolated(table: Table, rows: Array | None, bins: Array, target: Target) -> Array | None:
    """Per row in use: whether it lies between two others. None where no row does."""
    xp = array_module(bins)
    n_values = to_host(bins.max(axis=1)).astype(int) + 1
    # A column with gaps reaches bin 255, and an oversampler takes no gaps.
    usable = (np.array(table.kinds) == "number") & (n_values > 8) & (n_values < 256)
    columns = np.sort(np.flatnonzero(usable)[np.argsort(-n_values[usable], kind="stable")[:_COLUMNS_TRIED]])
    if len(columns) < _FEWEST_COLUMNS:
        return None
    classes = [xp.arange(bins.shape[1])]
    if isinstance(target, ClassTarget):
        sizes = to_host(target.class_sizes)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
        classes = [xp.flatnonzero(target.values == int(code)) for code in largest if sizes[code] >= 8]
    values, found = table.numbers(columns), xp.zeros(bins.shape[1], bool)
    for members in classes:
        pulse()
        own = move(members if rows is None else rows[members], array_module(values))
        chosen = _independent_columns(to_host(values[:, own[:: -(-len(own) // _SAMPLE_ROWS)]]))
        if len(chosen) >= _FEWEST_COLUMNS:
            points = _Points(xp.stack([move(values[at][own], xp) for at in chosen]).astype(np.float64))
            if points.show_segments():
                found[members[points.all_between()]] = True
    return found if found.any() else None


def _independent_columns(sample: np.ndarray) -> list[int]:
    """A column that follows from others would make every row seem to fit a segment better."""
    with np.errstate(all="ignore"):
        centred = sample - sample.mean(axis=1, keepdims=True, dtype=np.float64)
        unit = np.nan_to_num(centred / np.linalg.norm(centred, axis=1, keepdims=True), posinf=0, neginf=0)
    triangle, order = scipy.linalg.qr(unit.T, mode="r", pivoting=True)
    return np.sort(order[: (abs(triangle.diagonal()) > _INDEPENDENT).sum()])[:_MOST_COLUMNS].tolist()


class _Points:
    """The rows of one class. Seen from any row of a segment, its other rows have one bearing."""

    def __init__(self, values: Array) -> None:
        self._xp = xp = array_module(values)
        self._values = values = xp.where(xp.isfinite(values), values, 0.0)
        n_columns, self._n_rows = values.shape
        sample = xp.sort(values[:, :: -(-self._n_rows // _SAMPLE_ROWS)], axis=1)
        outer = sample.shape[1] // 10
        spreads = (sample[:, -1 - outer] - sample[:, outer])[:, None]
        self._spreads = xp.where(spreads > 0, spreads, 1.0)
        self._views = xp.zeros((3, self._n_rows))  # three mixtures of the columns, summed in a fixed order
        mixtures = xp.asarray(np.random.default_rng(0).standard_normal((n_columns, 3, 1)))
        for mixture, column, spread in zip(mixtures, values, self._spreads, strict=True):
            self._views += mixture * (column / spread)

    def show_segments(self) -> bool:
        """Whether a few rows lie on segments that point in three directions. A line or a plane does not."""
        xp, rows = self._xp, self._xp.arange(self._n_rows)
        drawn = np.random.default_rng(0).choice(self._n_rows, min(self._n_rows, SCREENED_ROWS), replace=False)
        blocks = np.array_split(drawn, min(len(drawn), -(-len(drawn) * self._n_rows // _BLOCK_CELLS)))

        def triples(leeway: float) -> Array:
            return xp.concatenate(
                [self._triples(xp.asarray(block), rows, leeway) for block in blocks], axis=1
            )

        start, _, end = triples(1)
        # Where rows share a few planes, chance makes many near misses for each fit. SMOTE makes few.
        if len(start) < 3 or triples(_NEAR_MISS).shape[1] > 2 * len(start):
            return False
        directions = to_host((self._values[:, end] - self._values[:, start]) / self._spreads)
        extents = np.linalg.svd(directions / np.linalg.norm(directions, axis=0), compute_uv=False)
        return bool(extents[2] > _INDEPENDENT * extents[0])

    def all_between(self) -> Array:
        """Looks out from every row that is left, and first from the ends of segments, which see the most."""
        xp = self._xp
        is_between, is_end, is_done = (xp.zeros(self._n_rows, bool) for _ in range(3))
        while len(waiting := xp.flatnonzero(~is_done & ~is_between)):
            rows = xp.flatnonzero(~is_between)
            first = xp.argsort((~is_end[waiting]).astype(np.uint8), kind="stable")
            pivots = waiting[first[: max(1, min(_BLOCK_CELLS // len(rows), len(rows) // 16))]]
            start, middle, end = self._triples(pivots, rows)
            is_done[pivots] = is_between[middle] = is_end[start] = is_end[end] = True
        return is_between

    def _triples(self, pivots: Array, rows: Array, leeway: float = 1) -> Array:
        """[start, middle, end][triples]: each pivot, with two of these rows that are in line with it."""
        pulse()
        xp = self._xp
        x, y, z = (view[rows] - view[pivots][:, None] for view in self._views)
        lengths = xp.copysign(abs(x) + abs(y) + 1e-300, x)  # signed, so opposite ways have one bearing
        bearings = y / lengths
        order = xp.argsort(bearings, axis=1) + xp.arange(len(pivots))[:, None] * len(rows)
        heights = (z / (lengths + xp.copysign(z, x))).ravel()[order]
        bearings, triples = bearings.ravel()[order], []
        for apart in (1, 2):  # a stranger may come between two rows of a segment
            close = abs(heights[:, apart:] - heights[:, :-apart]) < _SAME_BEARING
            close &= bearings[:, apart:] - bearings[:, :-apart] < _SAME_BEARING
            pivot, place = xp.nonzero(close)
            pair = [rows[order[pivot, place + step] % len(rows)] for step in (0, apart)]
            triples.append(xp.stack([pivots[pivot], *pair]))
        found = xp.concatenate(triples, axis=1)
        return self._on_segments(found, leeway) if found.shape[1] else found

    def _on_segments(self, triples: Array, leeway: float) -> Array:
        xp = self._xp
        along = xp.argsort(self._views[0][triples], axis=0)
        triples = xp.take_along_axis(triples, along, axis=0)
        start, middle, end = (self._values[:, rows] for rows in triples)
        spans, each = end - start, xp.arange(triples.shape[1])
        steps, is_grid = self._steps
        rounding = _ROUNDING * (abs(start) + abs(end) + self._spreads) + steps
        clearest = (abs(spans) / rounding).argmax(axis=0)
        length = spans[clearest, each]
        part = (middle - start)[clearest, each] / xp.where(length == 0, np.inf, length)
        misses = abs(middle - start - part * spans)
        # Each other column could fit by chance, as often as its miss goes into the way to the nearer end.
        ways = xp.minimum(part, 1 - part) * abs(spans)
        slack = xp.maximum(misses, steps * is_grid) + 1e-300
        chances = slack / xp.maximum(slack, ways)
        chances[clearest, each] = 1.0
        chance = xp.full(len(each), float(self._n_rows) ** 2)
        for column in chances:
            chance *= column
        is_apart = (ways > 2 * rounding)[clearest, each]  # not a copy
        fits = (misses <= 2 * leeway * rounding).all(axis=0) & (chance < SEGMENT_CHANCE * leeway**2)
        return triples[:, is_apart & fits]

    @cached_property
    def _steps(self) -> tuple[Array, Array]:
        """Each column's smallest difference, and whether it recurs. On a grid, rows line up by chance."""
        xp = self._xp
        steps = xp.diff(xp.sort(self._values, axis=1), axis=1)
        steps = xp.where(steps > 0, steps, self._spreads)
        smallest = steps.min(axis=1, keepdims=True)
        return smallest, (steps < 1.001 * smallest).sum(axis=1, keepdims=True) > 1
