"""Put an imputer's draws into a sheet's gaps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.sheet import Sheet
from gpuboruta.files.values import Values


def fill_gaps(sheet: Sheet, values: Values, completed: pa.Table) -> tuple[Sheet, dict[str, int]]:
    """The sheet with each gap that `completed` fills holding a copy of the observed cell nearest to the draw.

    A file does not say which numbers are codes, nor how it would spell a new one. A copy is always a real
    code, and has its column's digits, marks and unit. Also returns how many cells of each column were filled.
    """
    columns, mixed, counts = dict(zip(sheet.names, sheet.cells.columns, strict=True)), dict(sheet.mixed), {}
    for name in values.table.column_names:
        is_gap = _is_gap(values.table[name])
        filled, observed = np.flatnonzero(is_gap & ~_is_gap(completed[name])), np.flatnonzero(~is_gap)
        if not len(filled):
            continue
        donors = observed[_nearest(values.table[name].take(observed), completed[name].take(filled))]
        sources = np.arange(sheet.cells.num_rows)
        sources[values.rows[filled]] = values.rows[donors]
        columns[name], counts[name] = columns[name].take(sources), len(filled)
        if name in mixed:
            mixed[name] = [mixed[name][row] for row in sources]
    return replace(sheet, cells=pa.table(columns), mixed=mixed), counts


def _is_gap(column: pa.ChunkedArray) -> np.ndarray:
    return pc.is_null(column, nan_is_null=True).to_numpy()


def _nearest(observed: pa.ChunkedArray, drawn: pa.ChunkedArray) -> np.ndarray:
    if not (pa.types.is_integer(observed.type) or pa.types.is_floating(observed.type)):
        kind = observed.type.value_type if pa.types.is_dictionary(observed.type) else observed.type
        return pc.index_in(drawn.cast(kind), observed.cast(kind).combine_chunks()).to_numpy()
    distinct, first = np.unique(observed.to_numpy().astype(np.float64), return_index=True)
    midpoints, draws = distinct[:-1] / 2 + distinct[1:] / 2, drawn.to_numpy()
    # Whole draws often lie halfway between two values. They take turns, or the column would drift.
    down, up = np.searchsorted(midpoints, draws, "left"), np.searchsorted(midpoints, draws, "right")
    return first[np.where(np.arange(len(draws)) % 2, up, down)]
