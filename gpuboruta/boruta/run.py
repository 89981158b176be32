"""A run that can be continued: its seed, its history, and what it must be continued with."""

import hashlib
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from gpuboruta.boruta.history import History
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.table import Array, array_module

# These never change a round's result. `task` shows in the data, and the seed is compared on its own.
_FREE_TO_CHANGE = {
    "max_iter",
    "keep_tentative",
    "warm_start",
    "checkpoint",
    "n_jobs",
    "verbose",
    "random_state",
    "task",
}
_BLOCK_CELLS = 2**22


@dataclass
class Run:
    seed: int
    data: str  # a digest of all that the rounds see
    settings: dict[str, str]
    history: History

    @classmethod
    def start(cls, data: str, varying: np.ndarray, parameters: dict[str, Any], seed: int) -> "Run":
        settings = {
            name: _describe(value) for name, value in parameters.items() if name not in _FREE_TO_CHANGE
        }
        settings["engine"] = "cuml" if parameters["engine"] == "cuml" else "native"  # cuda and cpu agree
        return cls(seed, data, settings, History.start(varying))

    def continuing(self, earlier: "Run", parameters: dict[str, Any], source: str, advice: str) -> "Run":
        """The earlier run, once it is known to be this one."""
        changed = [name for name, value in earlier.settings.items() if self.settings.get(name) != value]
        if isinstance(parameters["random_state"], Integral) and earlier.seed != self.seed:
            changed.append("random_state")
        if changed:
            raise ValueError(f"{source} continues a run with other settings ({', '.join(changed)}). {advice}")
        if earlier.data != self.data:
            raise ValueError(f"{source} continues a run on other data. {advice}")
        if len(earlier.history) > parameters["max_iter"]:
            raise ValueError(
                f"{source} continues a run of {len(earlier.history)} rounds, past max_iter. {advice}"
            )
        return replace(earlier)


def _describe(value: Any) -> str:
    """The same text in every process and under every NumPy. A model's own settings are listed beside it."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | Real | dict | list | tuple):
        return repr(value)
    return getattr(value, "__qualname__", type(value).__qualname__)


def digest(dataset: Dataset) -> str:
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
