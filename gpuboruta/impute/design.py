"""A table as the rows of the normal model, and completed copies of it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import accumulate, pairwise
from types import ModuleType
from typing import Any, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from gpuboruta.core.device import require_memory
from gpuboruta.impute.columns import Column
from gpuboruta.impute.donors import FEWEST_DONORS, MOST_DONORS, Donors, at_same_quantiles
from gpuboruta.impute.normal import IncompleteRows, draw_missing, expected_given_the_rest
from gpuboruta.impute.reading import Reader
from gpuboruta.impute.scales import Choice, Quantity
from gpuboruta.table import Array, move, to_host
from gpuboruta.table.changing import Changes

MAX_WIDTH = 5000
# A column that the others give to within this many standard deviations takes no donor, so that a total
# still equals its parts. 0.005 gives better intervals, but is under the noise that EM leaves in an exact
# total (benchmark: imputed_shapes).
NEARLY_EXACT = 0.02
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
        self.gap_rows: list[Array] = []
        self._lopsided: dict[int, Array] = {}  # those columns' values, by their place in `columns`
        matrix = xp.empty((edges[-1] + 1, table.n_rows))
        matrix[-1] = 1
        for column, span in zip(columns, self.spans, strict=True):
            values, gap_rows = column.read(reader)
            column.scale.encode(values, matrix[span])
            if column.levels is None and cast(Quantity, column.scale).is_lopsided:
                self._lopsided[len(self.gap_rows)] = values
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

    def donors(
        self, precision: np.ndarray, is_unseen: np.ndarray, random: np.random.Generator
    ) -> dict[int, Donors]:
        """For each lopsided column. They are rows that the model has not seen, like most gaps' rows."""
        if not self._lopsided:
            return {}
        xp, data, precision = self.xp, self.rows, move(precision, self.xp)
        is_donor = move(is_unseen & (random.random(len(is_unseen)) * is_unseen.sum() < MOST_DONORS), xp)
        complete, incomplete = (
            xp.flatnonzero(is_donor[rows]) for rows in (data.complete_rows, data.incomplete_rows)
        )
        drawn = draw_missing(
            data.incomplete.take(incomplete, axis=0), data.gaps.subset(incomplete), precision, random
        )
        completed = xp.concatenate([data.complete.take(complete, axis=0), drawn])
        rows = xp.concatenate([data.complete_rows[complete], data.incomplete_rows[incomplete]])
        known = {}
        for at, all_values in self._lopsided.items():
            is_gap = xp.isnan(values := all_values[rows])
            if len(places := xp.flatnonzero(~is_gap)) >= FEWEST_DONORS:
                known[at] = places, values[places]
                self._reshape(completed, xp.flatnonzero(is_gap), at, values[places])
        donors = {}
        for at, (places, values) in known.items():
            predictions = expected_given_the_rest(completed, self.spans[at], precision)[:, 0]
            donors[at] = Donors.of(predictions[places], values, random)
        return donors

    def _reshape(self, completed: Array, places: Array, at: int, observed: Array) -> None:
        """Give a column's normal draws its own shape, so that predictions from them look like any others."""
        self._put(completed, places, at, at_same_quantiles(completed[places, self.spans[at].start], observed))

    def _put(self, completed: Array, places: Array, at: int, values: Array) -> None:
        encoded = self.xp.empty((self.columns[at].scale.width, len(values)))
        self.columns[at].scale.encode(values, encoded)
        completed[places, self.spans[at]] = encoded.T

    def draw(self, precision: np.ndarray, donors: dict[int, Donors], random: np.random.Generator) -> Changes:
        """Values for every gap. Donors' values and levels are drawn in turn, each given those before it."""
        xp, noises, precision = self.xp, precision.diagonal() ** -0.5, move(precision, self.xp)
        completed = draw_missing(self.rows.incomplete, self.rows.gaps, precision, random)
        for at in donors:
            self._reshape(completed, self._place_of_row[self.gap_rows[at]], at, donors[at].values)
        changes = {}
        for at, (column, span, rows) in enumerate(zip(self.columns, self.spans, self.gap_rows, strict=True)):
            if not len(rows):
                continue
            places = self._place_of_row[rows]
            if isinstance(column.scale, Quantity) and at not in donors:
                values = column.scale.decode(completed[:, span.start][places])
            elif column.scale.width == 0:
                values = xp.zeros(len(rows))
            else:
                expected = expected_given_the_rest(completed.take(places, axis=0), span, precision)
                if isinstance(column.scale, Choice):
                    # The indicators' own normal draws are not used as probabilities. That would add their
                    # noise twice, and draw a rare level several times too often.
                    values = column.scale.sample(expected, random)
                elif (noise := noises[span.start]) < NEARLY_EXACT:
                    values = column.scale.decode(
                        expected[:, 0] + move(random.normal(0, noise, len(rows)), xp)
                    )
                else:
                    matched = donors[at].match(expected[:, 0], noise, column.scale.spread, random)
                    values = column.scale.allowed(matched)
                self._put(completed, places, at, values)
            if column.levels is not None:
                values = column.levels[to_host(values).astype(np.int64)]
            changes[column.position] = rows, values
        return changes
