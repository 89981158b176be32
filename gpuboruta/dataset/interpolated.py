"""Rows that an oversampler such as SMOTE made. Each lies on the segment between two rows of its class.

Such a row gives its parents away in every column, so that noise looks relevant.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import scipy.linalg

from gpuboruta.core.progress import map_tasks, pulse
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
_BLOCK_CELLS, _FEWEST_PIVOTS = 2**21, 16  # between two updates of the rows that are left
_HOST_TASK_CELLS = 2**16  # within a core's cache; threads get more, or they would queue for the GIL
_KEY_BITS = 61
# Where rows are mostly zeros, a row seems in line with most others. The screen then tests this many pairs
# for it, and this share of the rows: several times what chance lines up among continuous values.
# An unbounded screen finds no more (benchmark: safeguards).
_SCREENED_PAIRS, _SCREENED_SHARE = 200, 0.02


def find_interpolated(
    table: Table, rows: Array | None, bins: Array, target: Target, threads: int
) -> Array | None:
    """Per row in use: whether it lies between two others. None where no row does."""
    found = array_module(bins).zeros(bins.shape[1], bool)
    for members, points in _suspect_classes(table, rows, bins, target):
        found[members[points.all_between(threads)]] = True
    return found if found.any() else None


def shows_interpolation(table: Table, rows: Array | None, bins: Array, target: Target) -> bool:
    """The screen alone, whose time is linear in the rows."""
    return any(_suspect_classes(table, rows, bins, target))


def _suspect_classes(
    table: Table, rows: Array | None, bins: Array, target: Target
) -> Iterator[tuple[Array, "_Points"]]:
    xp = array_module(bins)
    n_values = to_host(bins.max(axis=1)).astype(int) + 1
    # A column with gaps reaches bin 255, and an oversampler takes no gaps.
    usable = (np.array(table.kinds) == "number") & (n_values > 8) & (n_values < 256)
    columns = np.sort(np.flatnonzero(usable)[np.argsort(-n_values[usable], kind="stable")[:_COLUMNS_TRIED]])
    if len(columns) < _FEWEST_COLUMNS:
        return
    classes = [xp.arange(bins.shape[1])]
    if isinstance(target, ClassTarget):
        sizes = to_host(target.class_sizes)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
        classes = [xp.flatnonzero(target.values == int(code)) for code in largest if sizes[code] >= 8]
    values = table.numbers(columns)
    for members in classes:
        pulse()
        own = move(members if rows is None else rows[members], array_module(values))
        chosen = _independent_columns(to_host(values[:, own[:: -(-len(own) // _SAMPLE_ROWS)]]))
        if len(chosen) >= _FEWEST_COLUMNS:
            points = _Points(xp.stack([move(values[at][own], xp) for at in chosen]).astype(np.float64))
            if points.show_segments():
                yield members, points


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
        self._views = xp.nan_to_num(self._views).clip(-1e300, 1e300)  # so that differences are finite

    def show_segments(self) -> bool:
        """Whether a few rows lie on segments that point in three directions. A line or a plane does not."""
        xp, rows = self._xp, self._xp.arange(self._n_rows)
        drawn = np.random.default_rng(0).choice(self._n_rows, min(self._n_rows, SCREENED_ROWS), replace=False)
        most = _SCREENED_PAIRS + int(_SCREENED_SHARE * self._n_rows)
        in_line = self._by_parts(lambda part: self._in_line(part, rows, most), xp.asarray(drawn), len(rows))
        start, _, end = self._on_segments(in_line)
        # Where rows share a few planes, chance makes many near misses for each fit. SMOTE makes few.
        if len(start) < 3 or self._on_segments(in_line, _NEAR_MISS).shape[1] > 2 * len(start):
            return False
        directions = to_host((self._values[:, end] - self._values[:, start]) / self._spreads)
        extents = np.linalg.svd(directions / np.linalg.norm(directions, axis=0), compute_uv=False)
        return bool(extents[2] > _INDEPENDENT * extents[0])

    def all_between(self, threads: int) -> Array:
        """Looks out from every row that is left, and first from the ends of segments, which see the most."""
        xp = self._xp
        is_between, is_end, is_done = (xp.zeros(self._n_rows, bool) for _ in range(3))
        while len(waiting := xp.flatnonzero(~is_done & ~is_between)):
            rows = xp.flatnonzero(~is_between)
            first = xp.argsort((~is_end[waiting]).astype(np.uint8), kind="stable")
            count = min(max(_FEWEST_PIVOTS, _BLOCK_CELLS // len(rows)), len(rows) // 16)
            pivots, search = waiting[first[: max(1, count)]], partial(self._segments_through, rows)
            start, middle, end = self._by_parts(search, pivots, len(rows), threads)
            is_done[pivots] = is_between[middle] = is_end[start] = is_end[end] = True
        return is_between

    def _by_parts(
        self, work: Callable[[Array], Array], pivots: Array, n_rows: int, threads: int = 1
    ) -> Array:
        on_host = self._xp is np
        step = max(1, (_HOST_TASK_CELLS * min(threads, 4) if on_host else _BLOCK_CELLS) // n_rows)
        parts = [pivots[start : start + step] for start in range(0, len(pivots), step)]
        is_shared = on_host and min(threads, len(parts)) > 1
        return self._xp.concatenate(map_tasks(work, parts, threads if is_shared else 0), axis=1)

    def _segments_through(self, rows: Array, pivots: Array) -> Array:
        return self._on_segments(self._in_line(pivots, rows))

    def _in_line(self, pivots: Array, rows: Array, most: int | None = None) -> Array:
        """[3][triples]: a pivot and two rows that seem in line with it. About `most` for each pivot."""
        xp, n_rows = self._xp, len(rows)
        x, y, z = (view[rows] - view[pivots][:, None] for view in self._views)
        lengths = xp.copysign(abs(x) + abs(y) + 1e-300, x)  # signed, so opposite ways have one bearing
        # Sorting the bearings as whole numbers, with their places in the low bits, beats an argsort.
        place_bits, starts = n_rows.bit_length(), xp.arange(len(pivots) + 1) * n_rows
        keys = (y / lengths * 2.0 ** (_KEY_BITS - place_bits)).astype(np.int64) << place_bits
        keys |= xp.arange(n_rows)
        keys.sort(axis=1)
        order, keys = ((keys & 2**place_bits - 1) + starts[:-1, None]).ravel(), keys.ravel()
        heights, triples = (z / (lengths + xp.copysign(z, x))).take(order), []
        for apart in (1, 2):  # a stranger may come between two rows of a segment
            first = xp.flatnonzero(abs(heights[apart:] - heights[:-apart]) < _SAME_BEARING)
            first = first[keys[first + apart] - keys[first] < int(_SAME_BEARING * 2**_KEY_BITS)]
            first = first[first % n_rows < n_rows - apart]
            if most is not None:
                counts = xp.diff(xp.searchsorted(first, starts))
                first = first[first % n_rows % (counts // most + 1)[first // n_rows] == 0]
            pair = [rows[order[first + step] % n_rows] for step in (0, apart)]
            triples.append(xp.stack([pivots[first // n_rows], *pair]))
        return xp.concatenate(triples, axis=1)

    def _on_segments(self, triples: Array, leeway: float = 1) -> Array:
        """[start, middle, end][those triples that are in line in every column]."""
        xp = self._xp
        if not triples.shape[1]:
            return triples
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
