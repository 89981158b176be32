"""Rows grouped by which of their cells are missing, so that each pattern is solved once."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gpuboruta.impute.reading import transposed
from gpuboruta.table import Array, array_module, to_host

# Matrix entries that one batch may hold: about a CPU's cache, or enough work to hide a GPU's launches.
_BATCH_ENTRIES = {"numpy": 1 << 18, "cupy": 1 << 24}
_BITS_PER_KEY = 63


@dataclass(frozen=True)
class Batch:
    """Consecutive rows that each miss the same number of cells."""

    rows: slice
    cells: slice  # of Gaps.cells
    columns: Array  # [patterns][missing cells]
    pattern_of_row: Array

    def blocks_of(self, matrix: Array) -> Array:
        """Each pattern's square of `matrix`."""
        return matrix.take(self.block_positions(len(matrix)))

    def block_positions(self, width: int) -> Array:
        return self.columns[:, :, None] * width + self.columns[:, None, :]

    def multiply(self, blocks: Array, cell_values: Array) -> Array:
        """Each row's values, one per missing cell, times the block of its pattern."""
        vectors = cell_values.reshape(-1, self.columns.shape[1])
        if len(blocks) == 1:
            return (vectors @ blocks[0].T).ravel()
        own = blocks if len(blocks) == len(vectors) else blocks.take(self.pattern_of_row, axis=0)
        return array_module(blocks).einsum("rij,rj->ri", own, vectors).ravel()


class Gaps:
    """The missing cells of incomplete rows that are sorted by number of missing cells, then by pattern."""

    def __init__(self, missing: Array, pattern_ids: Array):
        """`missing` is [rows][columns]; `pattern_ids` is equal for rows of one pattern."""
        xp = array_module(missing)
        self._missing, self._pattern_ids = missing, pattern_ids
        self.cells = xp.flatnonzero(missing)

    @cached_property
    def batches(self) -> list[Batch]:
        return self._split() if len(self._missing) else []

    def subset(self, rows: Array) -> "Gaps":
        return Gaps(self._missing.take(rows, axis=0), self._pattern_ids[rows])

    def by_column(self, weights: Array) -> Array:
        """The weight of the rows that miss each column."""
        xp, width = array_module(weights), self._missing.shape[1]
        return xp.einsum("r,rc->c", weights, self._missing) if len(weights) else xp.zeros(width)

    def split_at_half(self) -> tuple[int, "Gaps", "Gaps", "Gaps"]:
        """How many rows are at most half gaps, their gaps, and the others' gaps and observed cells."""
        missing, ids = self._missing, self._pattern_ids
        count = int((2 * missing.sum(axis=1) <= missing.shape[1]).sum())
        fuller = self if count == len(missing) else Gaps(missing[:count], ids[:count])
        return count, fuller, Gaps(missing[count:], ids[count:]), Gaps(~missing[count:], ids[count:])

    def product_at_gaps(self, rows: Array, matrix: Array) -> Array:
        """`rows @ matrix` at the missing cells, a slab at a time so that the whole product is never held."""
        xp, width = array_module(rows), len(matrix)
        step = max(width, _BATCH_ENTRIES[xp.__name__] // width)
        edges = to_host(xp.searchsorted(self.cells, xp.arange(0, len(rows) + step, step) * width)).tolist()
        picked = xp.empty(len(self.cells))
        for start, (first, stop) in zip(range(0, len(rows), step), pairwise(edges), strict=True):
            picked[first:stop] = (rows[start : start + step] @ matrix).take(
                self.cells[first:stop] - start * width
            )
        return picked

    def _split(self) -> list[Batch]:
        xp = array_module(self.cells)
        n_rows, width = self._missing.shape
        opens_pattern = _differs_from_previous(self._pattern_ids[None, :])
        pattern_of_row = xp.cumsum(opens_pattern) - 1
        first_rows = xp.concatenate([xp.flatnonzero(opens_pattern), xp.asarray([n_rows])])
        first_cells = xp.searchsorted(self.cells, first_rows * width)

        row_edges, cell_edges = to_host(first_rows), to_host(first_cells)
        sizes = np.diff(cell_edges) // np.diff(row_edges)
        entries = np.diff(cell_edges) * sizes
        budget = _BATCH_ENTRIES[xp.__name__]
        # A pattern with many rows goes alone: one matrix product then serves them all.
        alone = entries > budget // 4
        opens_batch = alone | _differs_from_previous(np.stack([sizes, alone, np.cumsum(entries) // budget]))

        batches = []
        for first, stop in pairwise([*np.flatnonzero(opens_batch).tolist(), len(sizes)]):
            rows = slice(int(row_edges[first]), int(row_edges[stop]))
            cells = slice(int(cell_edges[first]), int(cell_edges[stop]))
            columns = self.cells[first_cells[first:stop, None] + xp.arange(int(sizes[first]))] % width
            batches.append(Batch(rows, cells, columns, pattern_of_row[rows] - first))
        return batches


def group_rows(missing: Array) -> tuple[Array, Array, Gaps]:
    """The complete rows, the other rows in pattern order, and their gaps. `missing` is [columns][rows]."""
    xp = array_module(missing)
    counts = missing.sum(axis=0, dtype=xp.int32)
    incomplete = xp.flatnonzero(counts)
    gappy_columns = to_host(missing.any(axis=1)).nonzero()[0].tolist()

    keys = xp.zeros((-(-len(gappy_columns) // _BITS_PER_KEY) + 1, len(counts)), dtype=xp.int64)
    for position, column in enumerate(gappy_columns):
        key = keys[position // _BITS_PER_KEY]
        key <<= 1
        key += missing[column]
    keys[-1] = counts
    rows = incomplete[xp.lexsort(keys[:, incomplete])] if len(incomplete) else incomplete
    pattern_ids = xp.cumsum(_differs_from_previous(keys[:, rows]))
    return xp.flatnonzero(counts == 0), rows, Gaps(transposed(missing).take(rows, axis=0), pattern_ids)


def _differs_from_previous(keys: Array) -> Array:
    """For [keys][items], whether each item opens a run of equal items."""
    differs = array_module(keys).ones(keys.shape[1], dtype=bool)
    differs[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return differs
