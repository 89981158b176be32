"""A table and its target as numbers on one device, read a block of columns at a time."""

from collections.abc import Callable
from functools import cache, cached_property
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gpuboruta.core.device import free_memory, require_memory
from gpuboruta.core.progress import map_tasks, pulse
from gpuboruta.filters.levels import LevelEncoder
from gpuboruta.filters.linear import Fits, fit_columns
from gpuboruta.filters.moments import SAFE_SQUARES
from gpuboruta.filters.sample import Sample
from gpuboruta.filters.totals import Totals, add_up
from gpuboruta.table import Array, Table, array_module, move, to_host

CPU_BLOCK_CELLS = 2**19  # stays in cache, yet outweighs the calls made on it
TILE_ROWS = 4096
CACHE_LINE_COLUMNS, NARROW_BLOCK = 8, 32
# Reading a run of columns in place beats gathering some, until fewer than one in this many are wanted.
SPARSEST_RUN_BY_COLUMN, SPARSEST_RUN_BY_ROW = 2, 5
GPU_BLOCK_CELLS = 2**24
_LONG_COLUMN = 2**16  # rows; a single one may then take longer to score than a watcher should wait
GPU_BYTES_PER_CELL = 256  # room for the temporaries of the hungriest score
# In the time that a cell takes to stream past:
_PRODUCTS_PER_CELL, _CELLS_PER_RESULT, _CPU_TRIP, _GPU_TRIP = 6, 20, 2**19, 2**25


class Blocks:
    """An array is read in place. A frame becomes one array first, since its columns are slow to gather.

    With `encode_levels`, unordered columns of three levels or more are replaced by their levels' effects.
    """

    def __init__(
        self, table: Table, sample: Sample, xp: ModuleType, threads: int, encode_levels: bool = True
    ) -> None:
        table = table if sample.rows is None else table.take(sample.rows)
        self.table, self.sample, self.xp, self.threads = table, sample.to(xp), xp, threads
        self.target, self.weights = self.sample.target, self.sample.weights
        cells = CPU_BLOCK_CELLS if xp is np else min(GPU_BLOCK_CELLS, free_memory(xp) // GPU_BYTES_PER_CELL)
        self.block_width = max(1, cells // table.n_rows)
        self._scales, self._is_seen = np.ones(table.n_columns), np.zeros(table.n_columns, bool)
        self._ends = np.tile([[-np.inf], [np.inf]], table.n_columns)  # what stands for infinity, once scaled
        self._tile_height, self._sparsest_run = table.n_rows, SPARSEST_RUN_BY_COLUMN
        self._array = array = table.array  # stays None for a sparse table
        if not table.is_sparse:
            array = self._flatten(encode_levels) if array is None else array
            # A table that does not fit the device travels there a block at a time.
            self._array = move(array, xp) if xp is np or 2 * array.nbytes < free_memory(xp) else array
            if xp is np:
                self._tile_height = min(table.n_rows, TILE_ROWS)
                if not self._array.flags.f_contiguous:
                    self.block_width = max(self.block_width, CACHE_LINE_COLUMNS)
                    self._sparsest_run = SPARSEST_RUN_BY_ROW
        self._tile_width = max(1, cells // self._tile_height)

    def _flatten(self, encode_levels: bool) -> Array:
        table = self.table
        needed = 8 * table.n_rows * table.n_columns
        require_memory(
            needed, table.xp, "The frame as numbers", "Use a sample of the rows, or fewer columns."
        )
        numbers = table.xp.empty((table.n_columns, table.n_rows))
        for block in table.blocks(8 * CPU_BLOCK_CELLS):
            pulse()
            numbers[block] = table.numbers(block)
        if encode_levels:
            encoder = LevelEncoder(self.sample.to(table.xp))
            for column in table.unordered:
                pulse()
                numbers[column] = encoder.encode(numbers[column])
        return numbers.T

    @cached_property
    def totals(self) -> Totals:
        """One pass, which F statistics and correlations share."""
        return add_up(self)

    @cached_property
    def fits(self) -> Fits:
        return fit_columns(self)

    def read(self, columns: np.ndarray) -> Array:
        """Rising positions -> float64 [columns][rows] with NaN for missing. Do not write to it."""
        values = move(self._gather(columns), self.xp)
        # NumPy is slow over a few columns that are stored by row.
        return values.astype(np.float64, order="C" if len(columns) < NARROW_BLOCK else "K", copy=False)

    def _gather(self, columns: np.ndarray, rows: slice = slice(None)) -> Array:
        first, last = int(columns[0]), int(columns[-1])
        run = slice(first, last + 1) if last - first + 1 == len(columns) else None
        if self._array is None:
            return self.table.numbers(run or columns)
        array = self._array[rows]
        if run is None and array.flags.c_contiguous:
            return array.take(move(columns, array_module(array)), axis=1).T  # walks the rows in order
        return array[:, run or columns].T

    def head(self, n_rows: int) -> Array | None:
        """The first rows as they are stored, [rows][columns]. None for a sparse table."""
        return None if self._array is None else self._array[:n_rows]

    def read_scaled(self, columns: np.ndarray) -> Array:
        """As `read`, with columns of extreme size brought near 1, and infinity next to the finite values."""
        values = self.read(columns)
        if not self._is_seen[columns].all():
            self._look_at(columns, values)
        return self._scaled(values, columns)

    def _scaled(self, values: Array, columns: np.ndarray) -> Array:
        scales, ends = self._scales[columns, None], self._ends[:, columns, None]
        values = values if (scales == 1).all() else values / self.xp.asarray(scales)
        return values if np.isinf(ends).all() else self.xp.clip(values, *self.xp.asarray(ends))

    def _look_at(self, columns: np.ndarray, values: Array) -> None:
        xp, (tiny, huge) = self.xp, np.sqrt(SAFE_SQUARES)
        self._is_seen[columns] = True
        largest = np.fmax(*(abs(end) for end in _ends_of(values, skip_infinity=False)))
        if len(infinite := np.flatnonzero(np.isinf(largest))):
            values = values[xp.asarray(infinite)]
            ends = np.nan_to_num(_ends_of(values, skip_infinity=True))
            largest[infinite] = abs(ends).max(axis=0)
        self._scales[columns] = np.where((largest > 0) & ((largest < tiny) | (largest > huge)), largest, 1.0)
        if len(infinite):
            # One average step beyond the finite values: infinity keeps its order, and is no outlier.
            low, high = ends / self._scales[columns[infinite]]
            step = np.where(high > low, (high - low) / values.shape[1], abs(high) + 1)
            self._ends[:, columns[infinite]] = low - step, high + step

    def map_blocks(self, work: Callable[[np.ndarray], Array], columns: np.ndarray) -> np.ndarray:
        """`work` on each block of these columns, joined on the host along the first axis."""
        return np.concatenate(
            self._run(work, [columns[part] for part in _cut(len(columns), self.block_width)])
        )

    def sum_tiles(
        self, work: Callable[[Array, slice], Array], columns: np.ndarray, offsets: np.ndarray | None = None
    ) -> np.ndarray:
        """The sum over runs of rows of `work(values - offsets, rows)`, which gives [columns][any].

        The values are scaled where `read_scaled` has seen the need.
        Unlike a block of a tall table, a tile has many columns to share the cache in any layout.
        """

        def on_tile(tile: tuple[slice, slice]) -> np.ndarray:
            wanted, rows = columns[tile[0]], tile[1]
            read = wanted
            if wanted[-1] - wanted[0] < self._sparsest_run * len(wanted):
                read = np.arange(wanted[0], wanted[-1] + 1)
            values = move(self._gather(read, rows), self.xp).astype(np.float64, copy=False)
            with np.errstate(all="ignore"):
                values = self._scaled(values, read)
                if offsets is not None and offsets[read].any():
                    values = values - self.xp.asarray(offsets[read, None])
                sums = to_host(work(values, rows))
            return sums if read is wanted else sums[wanted - wanted[0]]

        width = min(self._tile_width, columns[-1] - columns[0] + 1)
        runs = _cut(self.table.n_rows, self._tile_height * (self._tile_width // width))
        parts = self._run(on_tile, list(product(_cut(len(columns), self._tile_width), runs)))
        return np.concatenate([sum(parts[part]) for part in _cut(len(parts), len(runs))])

    def product_cost(self, n_columns: int, n_vectors: int) -> float:
        """Of multiplying columns by vectors through `sum_tiles`: roughly, and in cells streamed past."""
        read = min(self.table.n_columns, self._sparsest_run**2 * n_columns)
        cells = self.table.n_rows * (read + n_vectors + n_columns * (n_vectors - 1) / _PRODUCTS_PER_CELL)
        return cells + _CELLS_PER_RESULT * n_columns * n_vectors + (_CPU_TRIP if self.xp is np else _GPU_TRIP)

    def _run(self, work: Callable[[Any], Array], tasks: list[Any]) -> list[np.ndarray]:
        if self.xp is not np:
            return map_tasks(lambda task: to_host(work(task)), tasks, 0)
        in_place = (len(tasks) == 1 or self.threads == 1) and self.table.n_rows < _LONG_COLUMN
        # Tasks are the unit of parallel work; BLAS threads of their own would fight over the cores.
        with _blas().limit(limits=1):
            return map_tasks(work, tasks, 0 if in_place else self.threads)


def _cut(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def _ends_of(values: Array, skip_infinity: bool) -> np.ndarray:
    """[least, greatest][columns] on the host; NaN where there is none."""
    xp = array_module(values)
    values = xp.where(xp.isinf(values), np.nan, values) if skip_infinity else values
    if xp is np:  # nanmin would warn of an empty column
        return np.stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
    missing = xp.isnan(values)
    ends = xp.stack(
        [xp.where(missing, np.inf, values).min(axis=1), xp.where(missing, -np.inf, values).max(axis=1)]
    )
    return to_host(xp.where(missing.all(axis=1), np.nan, ends))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
