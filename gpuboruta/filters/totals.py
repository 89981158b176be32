"""One pass over a table for the sums that F statistics and correlations need."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpuboruta.filters.moments import LEAST_SPREAD, SAFE_SQUARES, sum_squares
from gpuboruta.table import Array, ClassTarget, to_host

if TYPE_CHECKING:
    from gpuboruta.filters.blocks import Blocks

_HEAD_ROWS = 16
_FARTHEST_MEAN = 2**10  # in standard deviations; beyond it, a product with centred vectors loses precision
_MOST_CLASSES, _ROWS_PER_CLASS = 256, 8  # keep the class sums far smaller than the table


class Totals(NamedTuple):
    """Per column, on the host. They hold for plain columns: those with no gap, weight or extreme scale."""

    means: np.ndarray
    lengths: np.ndarray  # about the mean; 0 where a column is not plain
    with_target: np.ndarray | None  # [columns][any], about the mean: sums by class, or times y of length 1


def add_up(blocks: "Blocks") -> Totals:
    xp, target, n_rows = blocks.xp, blocks.target, blocks.table.n_rows
    if blocks.weights is not None:
        return Totals(np.zeros(blocks.table.n_columns), np.zeros(blocks.table.n_columns), None)
    most_classes = min(_MOST_CLASSES, n_rows // _ROWS_PER_CLASS)
    with_target = not isinstance(target, ClassTarget) or target.n_classes <= most_classes
    centred = target.numbers - target.numbers.mean()
    centred -= centred.mean()  # what rounding left, where y is far from 0
    centred /= xp.sqrt(centred @ centred)

    def on_tile(values: Array, rows: slice) -> Array:
        parts = [values.sum(axis=1)[:, None], sum_squares(values)[:, None]]
        if with_target and isinstance(target, ClassTarget):
            parts.append(target.take(rows).class_sums(values))
        elif with_target:
            parts.append((values @ centred[rows])[:, None])
        return xp.concatenate(parts, axis=1)

    with np.errstate(all="ignore"):
        offsets = _offsets(blocks)
        totals = blocks.sum_tiles(on_tile, np.arange(blocks.table.n_columns), offsets)
        sums, squares, rest = totals[:, 0], totals[:, 1], totals[:, 2:]
        means, spreads = offsets + sums / n_rows, squares - sums * sums / n_rows
        is_plain = (spreads > LEAST_SPREAD * squares) & (np.clip(squares, *SAFE_SQUARES) == squares)
        is_plain &= n_rows * means**2 < _FARTHEST_MEAN**2 * spreads
        if with_target and isinstance(target, ClassTarget):
            rest = rest - to_host(target.class_sizes) * (sums / n_rows)[:, None]
        return Totals(means, np.where(is_plain, np.sqrt(spreads), 0.0), rest if with_target else None)


def _offsets(blocks: "Blocks") -> np.ndarray:
    """What to subtract from columns that lie far from 0, so that their squares keep their precision."""
    head = blocks.head(_HEAD_ROWS)
    if head is None:
        return np.zeros(blocks.table.n_columns)
    head = to_host(head).astype(np.float64)
    means = head.mean(axis=0)
    return np.where(abs(means) > 3 * head.std(axis=0), means, 0.0)
