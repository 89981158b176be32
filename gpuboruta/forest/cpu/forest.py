"""Shares a round's trees out among threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property, partial
from itertools import pairwise, product
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np

from gpuboruta.core.device import free_memory, thread_count
from gpuboruta.core.progress import pulse
from gpuboruta.dataset.binning import MISSING
from gpuboruta.forest.bands import Bands
from gpuboruta.forest.base import FLAG_BITS, SHADOW, Forest, Growth
from gpuboruta.forest.cpu.extensions import LANES
from gpuboruta.forest.cpu.gini_cuts import MOST_HISTOGRAM_CLASSES
from gpuboruta.forest.cpu.grow import BAND_COPY_SHARE, CACHED_BYTES
from gpuboruta.forest.cpu.histograms import SLOTS
from gpuboruta.forest.cpu.records import N_STRIPS, STRIP, Workspace
from gpuboruta.forest.cpu.score import N_WALKS
from gpuboruta.forest.cpu.shadows import fill_positions, transpose_rows
from gpuboruta.forest.cpu.trees import add_moments, score_subsets
from gpuboruta.forest.data import ForestData
from gpuboruta.forest.settings import ForestSettings

_BYTES_PER_ROW = 120  # of one thread's space
_CELLS_PER_CALL = 2**18  # per thread: smaller rounds go several at a time, to keep every thread busy
_FREE_PER_COPY = 4  # the copy by row is made only if it takes at most a quarter of free memory
_ROWS_FOR_TWO_LAYOUTS = 8192  # with fewer, a column's few cache lines serve a whole subtree


class _Tables(NamedTuple):
    """Some rounds' tables, as [rounds][width] addresses of each position's first cell."""

    by_column: np.ndarray
    by_row: np.ndarray
    row_stride: int
    memory: tuple[np.ndarray, ...]  # what they point into, so a task that uses them holds this whole tuple


class CpuForest(Forest):
    name = "cpu"

    def __init__(self, data: ForestData, settings: ForestSettings) -> None:
        super().__init__(data, settings)
        self.spare = free_memory(np) - data.bins.size
        self.threads = max(
            1, min(thread_count(settings.n_jobs), self.spare // (2 * _BYTES_PER_ROW * data.n_rows))
        )
        self._addresses = _addresses(data.bins)
        self.gini_classes = data.n_classes if data.n_classes > 2 else None
        self.stop = np.zeros(1, np.uint8)
        self.spaces: SimpleQueue[Workspace] = SimpleQueue()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    @cached_property
    def _tops(self) -> np.ndarray:
        """Each column's highest bin, missing values aside."""
        tops = self.data.bins.max(axis=1)
        for column in np.flatnonzero(tops == MISSING):
            tops[column] = max(1, (self.data.bins[column] + np.uint8(1)).max()) - 1
        return tops

    def rounds_per_call(self, width: int, certain: int) -> int:
        return max(1, min(certain, _CELLS_PER_CALL * self.threads // (8 * width * self.data.n_rows)))

    def moments(self, sources: np.ndarray, keys: np.ndarray, trees: range) -> np.ndarray:
        bands = self.bands(sources.shape[1])
        sources = bands.spread(sources, keys)
        (n_rounds, width), data = sources.shape, self.data
        tables, moments = self._tables(sources, keys), np.zeros((n_rounds, 4, width), np.int64)
        next_trees, growth = np.full(n_rounds, trees.start), self.growth(bands)
        rounds = (
            self._tops[sources >> FLAG_BITS],
            np.ascontiguousarray(sources),
            keys.astype(np.int64),
            next_trees,
        )
        bag = (self.thresholds, data.dependence.units, data.order)

        def grow(space: Workspace) -> None:
            layouts = (tables.by_column, tables.by_row, tables.row_stride)
            add_moments(*layouts, *rounds, trees.stop, *bag, self.gini_classes, growth, moments, space)

        self._in_every_thread(grow, n_rounds * len(trees), growth)
        return bands.gather(moments, keys)

    def _tables(self, sources: np.ndarray, keys: np.ndarray) -> _Tables:
        """Real columns are read in place. A large table is also copied by row, if memory allows."""
        (n_rounds, width), data = sources.shape, self.data
        is_shadow = (sources & SHADOW).astype(bool)
        positions = [np.flatnonzero(flags) for flags in is_shadow]
        shadows = np.empty((n_rounds, max(map(len, positions)), data.n_rows), np.uint8)
        by_column = self._addresses[sources >> FLAG_BITS]
        for at, own in enumerate(positions):
            by_column[at, own] = _addresses(shadows[at, : len(own)])
        dependence = (data.dependence.kind, data.dependence.members, data.dependence.starts)

        def fill(at: int, span: tuple[int, int]) -> None:
            part = slice(*span)
            fill_positions(
                data.bins, shadows[at, part], sources[at], positions[at][part], keys[at], *dependence
            )

        if shadows.size <= _CELLS_PER_CALL:
            for at in range(n_rounds):
                fill(at, (0, width))
        else:
            self._run(fill, product(range(n_rounds), self._spans(shadows.shape[1], n_rounds)))
        cells = width * data.n_rows
        outgrows_cache = data.n_rows >= _ROWS_FOR_TWO_LAYOUTS and cells > 2 * CACHED_BYTES
        tables = _Tables(by_column, by_column, 1, (shadows,))
        if not outgrows_cache or _FREE_PER_COPY * n_rounds * cells > self.spare:
            return tables
        by_row = _aligned_zeros(n_rounds * cells, np.uint8).reshape(n_rounds, data.n_rows, width)
        self._run(
            lambda at, span: transpose_rows(tables.by_column[at], by_row[at], *span),
            product(range(n_rounds), self._spans(data.n_rows, n_rounds)),
        )
        row_addresses = np.array([_addresses(table.T) for table in by_row])
        return _Tables(by_column, row_addresses, width, (shadows, by_row))

    def _held_out_sums(self, subsets: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        growth = self.growth(Bands.single(subsets.shape[1]), held_out=True)
        losses, weights = np.zeros((2, len(subsets) * len(roles)), np.int64)
        work = (subsets, roles, np.zeros(1, np.int64), self.data.order, self.gini_classes, growth)
        self._in_every_thread(
            partial(score_subsets, self._addresses, self._tops, *work, losses, weights), len(losses), growth
        )
        return losses.reshape(len(subsets), -1), weights.reshape(len(subsets), -1)

    def _in_every_thread(self, take_trees: Callable[[Workspace], None], n_trees: int, growth: Growth) -> None:
        def work() -> None:
            space = self._borrow_space(growth)
            take_trees(space)
            self.spaces.put(space)

        self._run(work, [()] * min(self.threads, n_trees))

    def _spans(self, length: int, n_rounds: int) -> list[tuple[int, int]]:
        """Of one round's part in a task that all threads share."""
        count = max(1, min(length, -(-self.threads // n_rounds)))
        return list(pairwise(length * part // count for part in range(count + 1)))

    def _run(self, function: Callable, tasks: Iterable[tuple]) -> None:
        """Always off the main thread, which stays free to take Ctrl-C and to tell the trees to stop."""
        futures: list[Future] = []
        try:
            futures.extend(self._pool.submit(function, *task) for task in tasks)
            # Short waits, since a signal does not end a long one on Windows, or once Polars is loaded.
            while wait(futures, timeout=0.1).not_done:
                pulse()
            for future in futures:
                future.result()
        except BaseException:
            self.stop[0] = 1
            self.__dict__.pop("_pool").shutdown(cancel_futures=True)
            self.stop = np.zeros(1, np.uint8)
            self.spaces = SimpleQueue()  # a stopped tree leaves its space dirty
            raise

    def _borrow_space(self, growth: Growth) -> Workspace:
        width = growth.width
        band_cells = self.data.n_rows // BAND_COPY_SHARE * growth.band_width * (growth.n_bands > 1)
        try:
            space = self.spaces.get_nowait()
        except Empty:
            return self._new_space(width, band_cells)
        fits = len(space.sums) >= width and len(space.band_cells) >= band_cells
        return space if fits else self._new_space(width, band_cells)

    def _new_space(self, width: int, band_cells: int) -> Workspace:
        data, n = self.data, self.data.n_rows
        class_rows = n if self.gini_classes else 0
        return Workspace(
            y=data.y,
            weights=data.weights,
            score_weights=data.score_weights,
            rows=np.empty(2 * n, np.int64),
            nodes=np.empty(2 * n, np.int64),
            splits=np.empty(4 * n, np.int64),
            out_of_bag=np.empty(n + N_WALKS + 2 * LANES, np.uint32),
            offsets=np.empty(n, np.int64),
            amounts=np.empty(n + class_rows, np.int64),
            band_cells=_aligned_zeros(band_cells, np.uint8),
            band_columns=np.empty(width, np.int64),
            histogram=_aligned_zeros(
                LANES * SLOTS * (1 + min(data.n_classes, MOST_HISTOGRAM_CLASSES) // 2), np.int64
            ),
            words=_aligned_zeros(N_STRIPS * STRIP, np.int32),
            squares=_aligned_zeros(2 * STRIP, np.int64),
            sorting=np.empty(3 * class_rows, np.uint32),
            candidates=np.zeros(2 * LANES, np.int64),
            stack=np.empty(9 * N_WALKS, np.int64),
            sums=np.zeros(width, np.int64),
            moments=np.zeros(4 * width, np.int64),
            class_ends=np.zeros(data.n_classes, np.int64),
            class_totals=np.zeros(data.n_classes, np.int64),
            class_lefts=np.zeros(data.n_classes, np.int64),
            shares=np.empty(3 * class_rows, np.uint32),
            seen=np.zeros(width, np.int64),
            walks=np.empty(N_WALKS * min(width, n) + 1, np.int64),
            stop=self.stop,
        )


def _addresses(columns: np.ndarray) -> np.ndarray:
    return columns.ctypes.data + np.arange(len(columns)) * columns.strides[0]


def _aligned_zeros(count: int, dtype: type) -> np.ndarray:
    """Starting on a cache line, so that no vector straddles two."""
    spare: np.ndarray = np.zeros(count + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count]
