"""What a run needs to know about its data, wherever that data is."""

import hashlib
from dataclasses import dataclass

import numpy as np

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import INDEPENDENT
from gpuboruta.table import Array, array_module, move

_BLOCK_CELLS = 2**22


@dataclass(frozen=True)
class Overview:
    n_rows: int
    varying: np.ndarray  # per column: false where it is constant or empty
    dependent_rows: bool
    digest: str  # of all that the rounds see
    notes: list[str]  # what was done to the data, in words; an engine may add to them

    @classmethod
    def of(cls, dataset: Dataset, sees_values: bool = False) -> "Overview":
        """A forest sees only the order of the values, but a model or an imputer sees the values too."""
        digest = f"{_digest(dataset)}#{_digest_of_values(dataset)}" if sees_values else _digest(dataset)
        return cls(
            dataset.n_rows, dataset.varying, dataset.dependence.kind != INDEPENDENT, digest, dataset.notes
        )


def _digest_of_values(dataset: Dataset) -> str:
    table, sums = dataset.table, []
    rows = slice(None) if dataset.rows is None else move(dataset.rows, table.xp)
    for block in table.blocks(_BLOCK_CELLS):
        values = table.numbers(block)[:, rows].astype(np.float64) + 0.0  # no -0.0, and below, one NaN
        sums.append(_checksum(table.xp.where(values == values, values, np.nan).ravel()))
    return hashlib.sha256(repr((sums, table.unordered)).encode()).hexdigest()


def _digest(dataset: Dataset) -> str:
    """Summed where the data is, so that a few numbers cross to the host and every device agrees."""
    vectors = (dataset.target.values, dataset.weights, dataset.dependence.units)
    sums = [_checksum(vector) for vector in vectors if vector is not None]
    cells = dataset.bins.ravel()
    sums += [_checksum(cells[start : start + _BLOCK_CELLS]) for start in range(0, cells.size, _BLOCK_CELLS)]
    described = (dataset.bins.shape, dataset.target.task, list(map(str, dataset.table.names)), sums)
    return hashlib.sha256(repr(described).encode()).hexdigest()


def _checksum(vector: Array) -> int:
    xp = array_module(vector)
    padded = xp.zeros(-(-vector.nbytes // 8) * 8, np.uint8)
    padded[: vector.nbytes] = xp.ascontiguousarray(vector).view(np.uint8)
    words, odd = padded.view(np.uint64), np.uint64(0x9E3779B97F4A7C15)
    words += xp.arange(len(words), dtype=np.uint64) * odd
    for _ in range(2):
        words ^= words >> np.uint64(31)
        words *= odd
    return int((words ^ words >> np.uint64(31)).sum())
