"""Launcher of the tree kernels: sizes the workspace from free memory, and runs trees in batches."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuboruta.dataset.dependence import INDEPENDENT
from gpuboruta.forest.bands import Bands
from gpuboruta.forest.base import FLAG_BITS, SHADOW, Forest, Growth
from gpuboruta.forest.cuda.runtime import Runtime
from gpuboruta.forest.cuda.shadows import fill_tables
from gpuboruta.forest.cuda.shape import LEVELS, PLANE, LaunchShape
from gpuboruta.forest.data import ForestData
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Array

_OPEN_NODE_BYTES = 32
_LARGE_COUNT, _N_COUNTERS = 2, 2 * LEVELS + 4  # as `Counter` in records.cuh
_SHARE_OF_FREE = 0.6
_MOST_FOR_A_TABLE = 0.75  # of that share; the rest is for trees
_ROWS_PER_BATCH = 2**27  # over all its trees: fills any device, and lets Ctrl-C through within a second or so
_IDLE_VISITS = 2**19  # per multiprocessor: (row, candidate) pairs that cost less than a round's launches
_MOST_ROUNDS = 32
_STAGING_THREADS = 128  # their longest rows take 32 KB, so two blocks fit a T4
_MANY_ROWS = 20_000  # from here, deep levels still hold large nodes


class CudaForest(Forest):
    name = "cuda"

    def __init__(
        self,
        data: ForestData,
        settings: ForestSettings,
        runtime: Runtime | None = None,
        shape: LaunchShape | None = None,
    ) -> None:
        super().__init__(data, settings)
        self.runtime = runtime or Runtime()
        self.shape = shape or LaunchShape.for_architecture(self.runtime.architecture)
        self.xp = self.runtime.xp
        self._programs = [self.shape.program(data.n_classes > 2, in_place) for in_place in (False, True)]
        self.budget = int(_SHARE_OF_FREE * self.runtime.free_memory())
        self._thresholds = self.xp.asarray(self.thresholds)
        self._has_missing = self.xp.asarray(data.has_missing.astype(np.uint8))

    def rounds_per_call(self, width: int, certain: int) -> int:
        rows = self.data.n_rows * self.settings.n_estimators
        nearly_free = (
            _IDLE_VISITS * self.runtime.multiprocessors // (rows * self.settings.draws_per_node(width))
        )
        return max(1, min(max(certain, nearly_free), _ROWS_PER_BATCH // rows, _MOST_ROUNDS))

    def moments(self, sources: np.ndarray, keys: np.ndarray, trees: range) -> np.ndarray:
        return self.runtime.to_host(self._moments_within_budget(sources, keys, trees))

    def round_importances(self, sources: np.ndarray, keys: np.ndarray) -> np.ndarray:
        moments = self._moments_within_budget(sources, keys, range(self.settings.n_estimators))
        return self.runtime.to_host(self.importances(moments))

    def _moments_within_budget(self, sources: np.ndarray, keys: np.ndarray, trees: range) -> Array:
        while True:
            fitting = max(1, self.budget // (4 * sources.shape[1] * self.data.n_rows))
            parts = [slice(first, first + fitting) for first in range(0, len(keys), fitting)]
            try:
                return self.xp.concatenate(
                    [self._moments(sources[part], keys[part], trees) for part in parts]
                )
            except MemoryError:
                if self.budget < self._bytes_per_tree(sources.shape[1], bootstrap=True):
                    raise
                self.budget //= 2  # something else took the memory: go on with smaller batches

    def _moments(self, sources: np.ndarray, host_keys: np.ndarray, trees: range) -> Array:
        bands = self.bands(sources.shape[1])
        sources = bands.spread(sources, host_keys)
        xp, (n_rounds, width) = self.xp, sources.shape
        tags, keys = xp.asarray(sources), xp.asarray(host_keys)
        if n_rounds == 1 and width * self.data.n_rows > _MOST_FOR_A_TABLE * self.budget:
            tables, columns = self._shadows_only(sources[0], keys)
        else:
            tables, columns = self._whole_tables(tags, keys), xp.empty(0)
        moments = xp.zeros((n_rounds, 4, width), np.int64)
        for batch, sums, _ in self._batches(
            self.growth(bands), tables, columns, tags, keys, xp.empty(0), trees
        ):
            batch["moments"] = self.runtime.address(moments)
            self._launch("add_moments", min(-(-sums.size // 256), self._resident(256)), 256, batch)
        return bands.gather(moments, host_keys)

    def _whole_tables(self, sources: Array, keys: Array) -> Array:
        n_rows, (n_rounds, width) = self.data.n_rows, sources.shape
        # A node's candidates share cache lines in a row, unless rows are long and columns short.
        if n_rows >= 4 * width if self.shape.by_row is None else self.shape.by_row:
            tables = self.xp.empty((n_rounds, n_rows, width), np.uint8).transpose(0, 2, 1)
        else:
            tables = self.xp.empty((n_rounds, width, n_rows), np.uint8)
        fill_tables(self.runtime, self.data.bins, tables, sources, keys, self.data.dependence)
        return tables

    def _shadows_only(self, sources: np.ndarray, keys: Array) -> tuple[Array, Array]:
        """One round's shadows, and each position's address: slower, but real columns take no more memory."""
        xp, data, positions = self.xp, self.data, np.flatnonzero(sources & SHADOW)
        shadows = xp.empty((1, len(positions), data.n_rows), np.uint8)
        if len(positions):
            tags, numbers = xp.asarray(sources[positions]), xp.asarray(positions.astype(np.uint32))
            fill_tables(self.runtime, data.bins, shadows, tags, keys, data.dependence, numbers)
        columns = self.runtime.address(data.bins) + (sources >> FLAG_BITS).astype(np.int64) * data.n_rows
        columns[positions] = self.runtime.address(shadows) + np.arange(len(positions)) * data.n_rows
        return shadows, xp.asarray(columns)

    def _held_out_sums(self, subsets: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        xp, growth = self.xp, self.growth(Bands.single(subsets.shape[1]), held_out=True)
        inputs = (xp.asarray(subsets), xp.zeros(len(subsets), np.uint64), xp.asarray(roles))
        batches = self._batches(growth, self.data.bins[None], xp.empty(0), *inputs, range(len(roles)))
        results = [self.runtime.to_host(xp.stack([sums[:, 0], totals])) for _, sums, totals in batches]
        losses, weights = np.concatenate(results, axis=1).reshape(2, len(subsets), len(roles))
        return losses, weights

    def _capacities(self, bootstrap: bool) -> tuple[int, int]:
        """The most rows that a tree can draw, and hold out."""
        n = self.data.n_rows
        if not bootstrap or self.data.dependence.kind != INDEPENDENT:
            return n, n
        held, margin = n * (self.thresholds[0] / 2**32), 5 * math.sqrt(n)  # Hoeffding: passed once in e^50
        return min(n, math.ceil(n - held + margin)), min(n, math.ceil(held + margin))

    def _workspace_per_tree(self, bootstrap: bool) -> dict[str, int]:
        """Bytes of each array that needs no clearing."""
        capacity, held_capacity = self._capacities(bootstrap)
        large_nodes = capacity // (self.shape.small_rows + 1)
        return {
            "rows": 16 * capacity,
            "nodes": 16 * capacity,
            "shares": 12 * capacity if self.data.n_classes > 2 else 0,
            "held": 4 * held_capacity,
            "large": 2 * _OPEN_NODE_BYTES * large_nodes,
            "small": _OPEN_NODE_BYTES * (1 + (LEVELS + 1) * large_nodes),
        }

    def _bytes_per_tree(self, width: int, bootstrap: bool) -> int:
        return sum(self._workspace_per_tree(bootstrap).values()) + 8 * width + 12

    def _batches(
        self,
        growth: Growth,
        tables: Array,
        columns: Array,
        sources: Array,
        keys: Array,
        roles: Array,
        trees: range,
    ) -> Iterator[tuple[np.ndarray, Array, Array]]:
        """Grow and score `trees` of every forest. Yields each batch, and its trees' sums and totals."""
        xp, data, bootstrap, n_trees = self.xp, self.data, not roles.size, len(keys) * len(trees)
        room = (self.budget - (tables.size if bootstrap else 0)) // self._bytes_per_tree(
            growth.width, bootstrap
        )
        most = max(1, min(room, max(_ROWS_PER_BATCH // data.n_rows, self.runtime.multiprocessors)))
        at_once = math.ceil(n_trees / math.ceil(n_trees / most))
        space = {
            name: xp.empty(at_once * size, np.uint8)
            for name, size in self._workspace_per_tree(bootstrap).items()
        }
        n_held, counters = xp.empty(at_once, np.uint32), xp.empty(_N_COUNTERS, np.uint32)
        sums, totals = xp.empty((at_once, growth.width), np.int64), xp.empty(at_once, np.int64)
        capacity, held_capacity = self._capacities(bootstrap)
        batch = self.runtime.struct(
            **growth._asdict(),
            tables=np.uint64(self.runtime.address(tables)),
            forest_stride=np.uint64(tables.strides[0] if bootstrap else 0),
            column_stride=np.uint64(tables.strides[1]),
            row_stride=np.uint64(1 if columns.size else tables.strides[2]),
            columns=columns,
            sources=sources,
            keys=keys,
            has_missing=self._has_missing,
            roles=roles,
            y=data.y,
            weights=data.weights,
            units=data.dependence.units,
            order=data.order,
            thresholds=self._thresholds,
            score_weights=data.score_weights,
            n_rows=data.n_rows,
            n_trees=0,
            trees_per_forest=len(trees),
            first_tree=trees.start,
            first_in_batch=0,
            capacity=capacity,
            held_capacity=held_capacity,
            rows=space["rows"],
            nodes=space["nodes"],
            shares=space["shares"],
            held=space["held"],
            n_held=n_held,
            sums=sums,
            totals=totals,
            large=space["large"],
            small=space["small"],
            counters=counters,
            large_capacity=space["large"].size // (2 * _OPEN_NODE_BYTES),
            level=0,
            histogram_words=0,
            staged_words=0,
            moments=np.uint64(0),
        )
        for first in range(0, n_trees, at_once):
            count = batch["n_trees"] = min(at_once, n_trees - first)
            batch["first_in_batch"] = first
            for cleared in (sums, totals, counters):
                cleared.fill(0)
            self._launch("draw_rows", count, min(1024, 32 * math.ceil(data.n_rows / 256)), batch)
            self._grow(batch, growth, count, capacity, counters)
            if not growth.by_impurity:
                self._score(batch, growth, count, held_capacity)
            yield batch, sums[:count], totals[:count]

    def _grow(self, batch: np.ndarray, growth: Growth, n_trees: int, capacity: int, counters: Array) -> None:
        shape, n_large = self.shape, n_trees if capacity > self.shape.small_rows else 0
        candidates = growth.draws * (1 + growth.any_missing)
        depth = 0
        while True:
            for level in range(LEVELS if n_large else 0):
                most_nodes = min(n_large << level, n_trees * (capacity // shape.small_rows))
                threads = self._threads_per_node(most_nodes, capacity >> depth + level)
                planes = max(3, min(shape.planes, 3 * candidates))
                if growth.n_classes > 2:  # a warp per candidate, so that one pass over the rows serves all
                    threads = max(threads, min(32 * candidates, shape.most_threads))
                    planes = threads // 32 * (1 + (growth.min_leaf_rows > 1))
                words = planes * PLANE
                batch["level"], batch["histogram_words"] = level, words
                self._launch(
                    "split_large", min(most_nodes, self._resident(threads)), threads, batch, 4 * words
                )
            threads = 32 * shape.small_warps
            self._launch("finish_small", min(self._resident(threads), n_trees * capacity), threads, batch)
            counts = self.runtime.to_host(counters) if n_large else np.zeros(_N_COUNTERS, np.uint32)
            n_large, depth = int(counts[_LARGE_COUNT + LEVELS]), depth + LEVELS
            if not n_large:
                return
            counts[:] = 0
            counts[_LARGE_COUNT] = n_large
            self.runtime.upload(counts, counters)

    def _score(self, batch: np.ndarray, growth: Growth, n_trees: int, held_capacity: int) -> None:
        # Bands make a table's rows whole sectors, and come with trees deep enough to read each many times.
        stages = growth.n_bands > 1 and batch["row_stride"][0] == growth.width <= self.shape.staged_width
        words = batch["staged_words"] = growth.width // 4 if stages else 0
        threads = min(
            self.shape.score_threads, _STAGING_THREADS if stages else 32 * math.ceil(held_capacity / 64)
        )
        blocks = n_trees * math.ceil(held_capacity / (2 * threads))
        self._launch("score_trees", blocks, threads, batch, 4 * words * threads)

    def _threads_per_node(self, n_nodes: int, typical_rows: int) -> int:
        """More threads where nodes are few or very large, so that no block holds up its level."""
        threads = self.shape.node_threads * (2 if self.data.n_rows >= _MANY_ROWS else 1)
        while threads < self.shape.most_threads and (
            n_nodes < self._resident(threads) or typical_rows > 4 * threads
        ):
            threads *= 2
        return min(threads, self.shape.most_threads)

    def _resident(self, threads: int) -> int:
        return self.runtime.multiprocessors * max(1, self.runtime.threads_per_multiprocessor // threads)

    def _launch(self, kernel: str, blocks: int, threads: int, batch: Any, shared: int = 0) -> None:
        self.runtime.launch(
            *self._programs[bool(batch["columns"][0])], kernel, (blocks,), threads, batch, shared
        )
