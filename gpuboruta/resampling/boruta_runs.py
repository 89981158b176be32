"""Many Boruta runs over one binned table. Runs too small to fill the hardware go side by side."""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from gpuboruta.boruta.estimator import Boruta
from gpuboruta.boruta.history import CONFIRMED, TENTATIVE, History
from gpuboruta.boruta.parameters import check_parameters, draw_seed
from gpuboruta.core.device import thread_count
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import GROUPED, IN_TIME
from gpuboruta.forest.shadows import lay_out
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import as_table

# Past these a round fills the hardware alone, and would be slow to interrupt on one thread.
_SMALL_ROWS, _SMALL_CELLS = 5_000, 2**21
_GPU_THREADS = 3  # one run's bookkeeping overlaps another's kernels


class BorutaRuns:
    def __init__(self, selector: Boruta, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        check_parameters(selector.get_params(deep=False))
        self._selector, self._X = selector, X
        self.dataset = selector._prepare(as_table(X), y, sample_weight, groups, selector._device())

    def on_subsamples(self, fraction: float, streams: list[np.random.Generator]) -> np.ndarray:
        """Whether each subsample selects each column."""
        dataset, dependence = self.dataset, self.dataset.dependence
        groups = dependence.units if dependence.kind == GROUPED else None
        subsampler = Subsampler(dataset.target, fraction, groups, dependence.kind == IN_TIME)
        verdicts = self._verdicts(lambda rng: dataset.take(subsampler.draw(rng)), streams, fraction)
        return np.array(verdicts) >= (TENTATIVE if self._selector.keep_tentative else CONFIRMED)

    def on_shuffled_targets(self, streams: list[np.random.Generator]) -> list[int]:
        """How many columns each run confirms."""
        return [int((verdicts == CONFIRMED).sum()) for verdicts in self._verdicts(self._shuffled, streams, 1)]

    def _shuffled(self, rng: np.random.Generator) -> Dataset:
        """The target's own shadow, so that it keeps its likeness within groups, or over time."""
        dataset, y = self.dataset, self.dataset.target.values
        shuffled = dataset.xp.zeros_like(y)
        while (shuffled == shuffled[0]).all():  # a small group can drop a large one's only odd row
            key = int(rng.integers(2**64, dtype=np.uint64))
            source = dataset.xp.ascontiguousarray(y)[None]
            lay_out(source, shuffled[None], np.array([0]), np.array([True]), key, dataset.dependence)
        return replace(dataset, target=replace(dataset.target, values=shuffled))

    def _verdicts(
        self, vary: Callable[[np.random.Generator], Dataset], streams: list[np.random.Generator], share: float
    ) -> list[np.ndarray]:
        selector, abandoned = copy.copy(self._selector), Event()

        def run(rng: np.random.Generator) -> np.ndarray:
            dataset, seed = vary(rng), draw_seed(rng)
            engine, start = selector._engine(self._X, dataset, seed), History.start(dataset.varying)
            verdicts = start.verdicts
            for history in selector._rounds(engine, start, dataset, seed):
                verdicts = history.verdicts
                if abandoned.is_set():
                    break
            return verdicts

        lanes = min(self._lanes(share), len(streams))
        if lanes <= 1:
            return list(map(run, streams))
        selector.n_jobs = max(1, thread_count(selector.n_jobs) // lanes)
        xp = self.dataset.xp
        # A new thread would start on the first GPU, wherever the data is.
        with ThreadPoolExecutor(
            lanes, initializer=None if xp is np else self.dataset.bins.device.use
        ) as pool:
            try:
                return list(pool.map(run, streams))
            finally:
                abandoned.set()

    def _lanes(self, share: float) -> int:
        """How many runs go at once. Other people's models do their own threading."""
        selector, dataset = self._selector, self.dataset
        is_native = selector.estimator is None and selector.imputer is None and selector.engine != "cuml"
        if not is_native or share * dataset.n_rows > _SMALL_ROWS or share * dataset.bins.size > _SMALL_CELLS:
            return 1
        threads = thread_count(selector.n_jobs)
        return threads if dataset.xp is np else min(threads, _GPU_THREADS)
