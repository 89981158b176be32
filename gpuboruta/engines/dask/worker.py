"""What runs on a worker."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from distributed import get_worker
from distributed.system import MEMORY_LIMIT

from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.overview import Overview
from gpuboruta.engines.native import build_forest
from gpuboruta.forest.base import Forest
from gpuboruta.forest.data import ForestData, encode
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.luck.links import Links, measure_links


class Hardware(NamedTuple):
    engine: str
    note: str
    memory: int  # the most that it can hold, which unlike free memory is the same in every run


def probe(engine: str) -> Hardware:
    device, memory = choose_device(engine), get_worker().memory_manager.memory_limit or MEMORY_LIMIT
    if device.engine == "cuda":
        memory = min(memory, device.xp.cuda.Device().mem_info[1])
    return Hardware(device.engine, device.note, memory)


@dataclass
class Share:
    """Rows that a worker holds for a whole run. Dask frees them, and the forest, with their future."""

    data: ForestData  # on the host, where Dask can move and spill it
    overview: Overview
    links: Links
    forest: Forest | None = None

    @classmethod
    def of(cls, dataset: Dataset, settings: ForestSettings) -> "Share":
        return cls(encode(dataset, settings).to(np), Overview.of(dataset), measure_links(dataset))

    def __reduce__(self) -> tuple[type, tuple]:
        return Share, (self.data, self.overview, self.links)

    def __sizeof__(self) -> int:
        return self.data.bins.nbytes + 16 * self.data.n_rows


def assemble(
    prepare: Callable[..., Dataset], settings: ForestSettings, pieces: Sequence[np.ndarray]
) -> Share:
    return Share.of(prepare(bins=np.concatenate(pieces, axis=1)), settings)


def findings_of(share: Share) -> tuple[Overview, Links]:
    return share.overview, share.links


@dataclass(frozen=True)
class Batch:
    """Some rounds, for a worker to grow its part of."""

    engine: str
    settings: ForestSettings
    sources: np.ndarray
    keys: np.ndarray
    keep_forest: bool  # false where a worker goes through several shares, and has room for one forest


def grow(share: Share, batch: Batch, trees: range) -> tuple[np.ndarray, float]:
    """The moments of these trees in each round, and the seconds they took."""
    forest = share.forest or _forest(share.data, batch)
    share.forest = forest if batch.keep_forest else None
    started, (n_rounds, width) = time.perf_counter(), batch.sources.shape
    step = forest.rounds_per_call(width, n_rounds)
    parts = [slice(first, first + step) for first in range(0, n_rounds, step)]
    moments = [forest.moments(_own(batch.sources[part]), _own(batch.keys[part]), trees) for part in parts]
    return np.concatenate(moments), time.perf_counter() - started


def _forest(data: ForestData, batch: Batch) -> Forest:
    threads = min(get_worker().state.nthreads, thread_count(batch.settings.n_jobs))
    data = _owning(replace(data, dependence=_owning(data.dependence)))
    return build_forest(data.to(choose_device(batch.engine).xp), replace(batch.settings, n_jobs=threads))


def _owning(record: Any) -> Any:
    arrays = {name: _own(value) for name, value in vars(record).items() if isinstance(value, np.ndarray)}
    return replace(record, **arrays)


def _own(array: np.ndarray) -> np.ndarray:
    """An array off the wire may be read-only or unaligned, and Numba would compile again for that."""
    return np.require(array, requirements=["C", "A", "W"])
