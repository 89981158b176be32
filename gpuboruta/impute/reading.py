"""A table's columns on the working device, each converted once."""

from types import ModuleType
from typing import Any

import numpy as np

from gpuboruta.table import Array, Table, array_module, move


class Reader:
    def __init__(self, table: Table, positions: list[int], xp: ModuleType) -> None:
        self.table, self.xp = table, xp
        numeric = [at for at in positions if table.kinds[at] not in ("category", "date")]
        self._numbers: dict[int, Array] = {}
        self._levels: dict[int, tuple[Array, list[Any]]] = {}
        if numeric:  # in one piece: column by column, a row-major array would be swept once for each
            block = table.numbers(slice(None) if len(numeric) == table.n_columns else numeric)
            self._numbers = dict(zip(numeric, transposed(move(block.T, xp)), strict=True))

    def numbers(self, position: int) -> Array:
        """float64 with NaN in the gaps."""
        name = self.table.names[position]
        if position not in self._numbers:
            codes, levels = self.levels(position)
            if (codes < len(levels)).any():
                raise ValueError(f"Column {name!r} held numbers in fit, but holds text or dates now.")
            return self.xp.full(self.table.n_rows, np.nan)
        if self.xp.isinf(self._numbers[position]).any():
            raise ValueError(f"Column {name!r} holds infinity. Replace it, with NaN to have it imputed.")
        return self._numbers[position].astype(np.float64, copy=False)

    def levels(self, position: int) -> tuple[Array, list[Any]]:
        """Each row's place among the column's distinct values, or one past them for a gap; and the values."""
        if position not in self._levels:
            self._levels[position] = self._factorize(position)
        return self._levels[position]

    def _factorize(self, position: int) -> tuple[Array, list[Any]]:
        if self.table.kinds[position] == "number" and position in self._numbers:
            self.numbers(position)  # which refuses infinity
        codes, levels = self.table.factorize(position)
        codes = move(codes, self.xp).astype(np.int64)
        return self.xp.where(codes < 0, len(levels), codes), levels


def transposed(matrix: Array) -> Array:
    """The transpose, contiguous. On the host it is copied in slabs that fit the cache, which is quicker."""
    if not isinstance(matrix, np.ndarray) or matrix.flags.f_contiguous:
        return array_module(matrix).ascontiguousarray(matrix.T)
    out = np.empty(matrix.shape[::-1], dtype=matrix.dtype)
    source, target = (matrix, out.T) if len(matrix) > len(out) else (matrix.T, out)
    for start in range(0, len(source), 1024):
        target[start : start + 1024] = source[start : start + 1024]
    return out
