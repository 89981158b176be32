"""Each column becomes one byte a row, once per fit. Written once over NumPy and CuPy."""

from types import ModuleType

import numpy as np

from gpuboruta.core.progress import map_tasks
from gpuboruta.table import Array, Table, array_module, move

MISSING = 255
MAX_BINS = 255
_QUANTILES = 240  # a value is heavy when it fills this share's worth of rows
_MOST_HEAVY_EDGES = 200  # the rest are kept for tails and quantiles
_HOST_BLOCK, _DEVICE_BLOCK = 2**15, 2**24  # cells at a time: within a core's cache, or enough to fill a GPU
_WORTH_A_DEVICE = 100_000  # cells; below this the launches cost more than the host's work
_BYTES_PER_CELL = 100  # of temporary arrays, at the most


def bin_table(table: Table, xp: ModuleType, rows: Array | None, threads: int, spare_bytes: int) -> Array:
    """[columns][rows] uint8 on xp's side, of the given rows or of all."""
    on_host = xp is np or (table.xp is np and table.n_rows * table.n_columns < _WORTH_A_DEVICE)
    side = np if on_host else xp
    rows = None if rows is None else move(rows, side)
    bins = side.empty((table.n_columns, table.n_rows if rows is None else len(rows)), np.uint8)

    def fill(columns: slice) -> None:
        keys = table.sort_keys(columns)
        if side is not np and table.xp is np and not keys.flags.f_contiguous and not keys.flags.c_contiguous:
            keys = keys.copy(order="K")  # a device transposes much faster than the host
        keys = move(keys, side)
        bins[columns] = bin_columns(side.ascontiguousarray(keys if rows is None else keys[:, rows]))

    spare_cells = spare_bytes // _BYTES_PER_CELL
    host_block = _HOST_BLOCK * min(threads, 4)  # longer calls, or threads would queue for the GIL
    blocks = list(table.blocks(min(spare_cells, host_block if on_host else _DEVICE_BLOCK)))
    fill(blocks[0])  # alone, so that the table's lazy state is ready before threads share it
    threads = min(threads, spare_cells // max(table.n_rows, host_block))
    map_tasks(fill, blocks[1:], threads if table.xp is np and on_host and threads > 1 else 0)
    return move(bins, xp)


def bin_columns(keys: Array) -> Array:
    """Bins that keep the order of [columns][rows] keys, with NaN in a bin of its own.

    Up to 255 distinct values get a bin each. Beyond that, heavy values and both tails are
    kept apart, and quantiles share out the other rows.
    """
    xp = array_module(keys)
    n_columns, n_rows = keys.shape
    present = keys == keys
    n_present = present.sum(axis=1)
    order = xp.argsort(keys, axis=1)  # NaN sorts last
    order += xp.arange(n_columns)[:, None] * n_rows
    ordered = keys.ravel()[order]
    is_edge = xp.zeros(keys.shape, bool)  # true at the first row of each bin but the lowest
    is_edge[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & (ordered[:, 1:] == ordered[:, 1:])
    crowded = xp.flatnonzero(is_edge.sum(axis=1) >= MAX_BINS)
    if len(crowded):
        is_edge[crowded] = _thin_edges(is_edge[crowded], n_present[crowded])
    bins = xp.empty(keys.shape, np.uint8)
    bins.ravel()[order.ravel()] = _count_along_rows(is_edge).astype(np.uint8).ravel()
    return xp.where(present, bins, np.uint8(MISSING))


def _count_along_rows(flags: Array) -> Array:
    """cumsum(axis=1), through one flat scan, which a GPU does far faster when rows are long."""
    counts = flags.ravel().cumsum().reshape(flags.shape)
    return counts - (counts[:, :1] - flags[:, :1])


def _thin_edges(is_edge: Array, n_present: Array) -> Array:
    """Keep at most 254 of each column's edges. Works on runs of equal values, flattened over columns."""
    xp = array_module(is_edge)
    n_columns, n_rows = is_edge.shape
    is_edge[:, 0] = True
    starts = xp.flatnonzero(is_edge)
    column = starts // n_rows
    below = starts - column * n_rows
    bounds = xp.searchsorted(starts, xp.arange(n_columns + 1) * n_rows)
    first, last = bounds[:-1], bounds[1:] - 1
    size = xp.roll(below, -1) - below
    size[last] = n_present - below[last]
    total = n_present[column]

    def per_column(values: Array) -> Array:
        running = values.cumsum()
        return running[last] - running[first] + values[first]

    def edges_around(runs: Array) -> Array:
        edges = runs | xp.roll(runs, 1)
        edges[first] = False
        return edges

    heavy = size * _QUANTILES >= total
    too_many = per_column(edges_around(heavy)) > _MOST_HEAVY_EDGES
    heavy &= ~too_many[column] | (size * (_MOST_HEAVY_EDGES // 2) >= total)
    kept = edges_around(heavy)

    # Edges at ranks 1, 2, 4, ... from each end, up to where the quantiles take over.
    ranks = 2 ** xp.arange(max(7, (n_rows // _QUANTILES).bit_length()))
    ranks = xp.minimum(ranks, xp.maximum(64, n_present // _QUANTILES)[:, None])
    offsets = xp.arange(n_columns)[:, None] * n_rows
    low = xp.searchsorted(starts, offsets + ranks)
    high = xp.searchsorted(starts, offsets + n_present[:, None] - ranks, side="right") - 1
    kept[xp.minimum(low, last[:, None]).ravel()] = True
    kept[xp.maximum(high, first[:, None] + 1).ravel()] = True

    # A run goes to the quantile of its middle row, which treats x and -x alike.
    light = size * ~heavy
    running = light.cumsum()
    middle = 2 * (running - (running[first] - light[first])[column]) - light
    budget = MAX_BINS - per_column(kept)
    quantile = middle * budget[column] // (2 * per_column(light) + 1)[column]
    kept |= quantile != xp.roll(quantile, 1)
    kept[first] = False
    is_edge.ravel()[starts] = kept
    return is_edge
