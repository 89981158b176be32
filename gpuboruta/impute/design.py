"""A table as the rows of the normal model, and completed copies of it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import accumulate, pairwise
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gpuboruta.core.device import require_memory
from gpuboruta.impute.columns import Column
from gpuboruta.impute.normal import IncompleteRows, draw_missing, expected_given_the_rest
from gpuboruta.impute.reading import Reader
from gpuboruta.impute.scales import Choice, Quantity
from gpuboruta.table import Array, move, to_host
from gpuboruta.table.changing import Changes

MAX_WIDTH = 5000
_FEWEST_PRODUCTS_FOR_THREADS = 10**9
_thread_pools = cache(ThreadpoolController)  # finding the libraries is slow


def check_size(n_rows: int, width: int, n_models: int, xp: ModuleType) -> None:
    if width > MAX_WIDTH:
        raise ValueError(
            f"The imputation model needs at least {width:,} columns (nominal ones take one a level), "
            f"past the limit of {MAX_WIDTH:,}. List some in ids, or select first: Boruta accepts gaps."
        )
    require_memory(
        36 * n_rows * width + 8 * (n_models + 10) * width**2,
        xp,
        f"Imputing {n_rows:,} rows with a model of {width:,} columns",
        "Fit on a sample of the rows and impute the rest in parts"
        + ("." if xp is np else ", or use engine='cpu'."),
    )


class Design:
    def __init__(self, reader: Reader, columns: list[Column]) -> None:
        table, xp = reader.table, reader.xp
        edges = [0, *accumulate(column.scale.width for column in columns)]
        self.xp, self.columns = xp, columns
        self.spans = [slice(start, stop) for start, stop in pairwise(edges)]
        self.gap_rows = []
        matrix = xp.empty((edges[-1] + 1, table.n_rows))
        matrix[-1] = 1
        for column, span in zip(columns, self.spans, strict=True):
            values, gap_rows = column.read(reader)
            column.scale.encode(values, matrix[span])
            self.gap_rows.append(gap_rows)
        self.rows = IncompleteRows(matrix)
        self._place_of_row = xp.zeros(table.n_rows, dtype=np.int64)
        self._place_of_row[self.rows.incomplete_rows] = xp.arange(len(self.rows.incomplete_rows))

    @property
    def has_gaps(self) -> bool:
        return any(len(rows) for rows in self.gap_rows)

    def suitable_threads(self) -> AbstractContextManager[Any]:
        """One BLAS thread for small matrices: more gain nothing, and on a busy machine lose tenfold."""
        is_small = (self.rows.n_rows + self.rows.width) * self.rows.width**2 < _FEWEST_PRODUCTS_FOR_THREADS
        return _thread_pools().limit(limits=1, user_api="blas") if is_small else nullcontext()

    def fingerprint(self) -> int:
        """A checksum of the gaps and of some rows around them, coarse enough to agree between devices."""
        coarse = self.xp.rint(self.rows.incomplete[:1000] * 2.0**16).astype(np.int64)
        return (int(coarse.sum()) + int(self.rows.gaps.cells.sum())) % 2**63

    def draw(self, precision: np.ndarray, random: np.random.Generator) -> Changes:
        """Values for every gap."""
        xp, precision = self.xp, move(precision, self.xp)
        completed = draw_missing(self.rows.incomplete, self.rows.gaps, precision, random)
        changes = {}
        for column, span, rows in zip(self.columns, self.spans, self.gap_rows, strict=True):
            if not len(rows):
                continue
            if isinstance(column.scale, Quantity):
                values = column.scale.decode(completed[:, span.start][self._place_of_row[rows]])
            elif column.scale.width == 0:
                values = xp.zeros(len(rows))
            else:
                values = _choose(
                    column.scale, completed, self._place_of_row[rows], span, precision, random, xp
                )
            if column.levels is not None:
                values = column.levels[to_host(values).astype(np.int64)]
            changes[column.position] = rows, values
        return changes


def _choose(
    scale: Choice,
    completed: Array,
    places: Array,
    span: slice,
    precision: Array,
    random: np.random.Generator,
    xp: ModuleType,
) -> Array:
    """Draw levels given the rest of each row, and put them in `completed` for later columns to agree with.

    The indicators' own normal draws are not used as probabilities. That would add their noise twice,
    and draw a rare level several times too often.
    """
    codes = scale.sample(expected_given_the_rest(completed.take(places, axis=0), span, precision), random)
    indicators = xp.empty((scale.width, len(codes)))
    scale.encode(codes, indicators)
    completed[places, span] = indicators.T
    return codes
