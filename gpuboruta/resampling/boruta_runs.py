"""Many Boruta runs over one binned table. Runs too small to fill the hardware go side by side."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from gpuboruta.boruta.history import CONFIRMED, TENTATIVE, History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.plan import Plan
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import IN_TIME
from gpuboruta.dataset.preparation import Vectors
from gpuboruta.forest.shadows import shadow_rows
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import as_table

# Past these a round fills the hardware alone, and would be slow to interrupt on one thread.
_SMALL_ROWS, _SMALL_CELLS = 5_000, 2**21
_GPU_THREADS = 3  # one run's bookkeeping overlaps another's kernels


class BorutaRuns:
    def __init__(self, boruta: Any, X: Any, vectors: Vectors, advance: Callable[[int], None]) -> None:
        """`advance` is told of each round with 0, and of each finished run with 1."""
        self._plan, self._advance = Plan.of(boruta), advance
        self._least_verdict = TENTATIVE if boruta.keep_tentative else CONFIRMED
        self._device = self._plan.request.device()
        self.dataset = self._plan.preparation.dataset(as_table(X), vectors, self._device.xp)

    def on_subsamples(self, fraction: float, streams: list[np.random.Generator]) -> np.ndarray:
        """Whether each subsample selects each column."""
        dataset, dependence = self.dataset, self.dataset.dependence
        subsampler = Subsampler(dataset.target, fraction, dependence.groups, dependence.kind == IN_TIME)
        verdicts = self._verdicts(lambda rng: dataset.take(subsampler.draw(rng)), streams, fraction)
        return np.array(verdicts) >= self._least_verdict

    def on_shuffled_targets(self, streams: list[np.random.Generator]) -> list[int]:
        """How many columns each run confirms."""
        return [int((verdicts == CONFIRMED).sum()) for verdicts in self._verdicts(self._shuffled, streams, 1)]

    def _shuffled(self, rng: np.random.Generator) -> Dataset:
        """The target's own shadow, so that it keeps its likeness within groups, or over time."""
        dataset, y = self.dataset, self.dataset.target.values
        while True:
            order = shadow_rows(dataset.dependence, int(rng.integers(2**64, dtype=np.uint64)))
            if (y[order] != y[order[0]]).any():  # a small group can drop a large one's only odd row
                return dataset.with_target(dataset.target.take(order))

    def _verdicts(
        self, vary: Callable[[np.random.Generator], Dataset], streams: list[np.random.Generator], share: float
    ) -> list[np.ndarray]:
        plan, abandoned, lanes = self._plan, Event(), min(self._lanes(share), len(streams))
        settings = replace(plan.request.settings, n_jobs=max(1, self.dataset.threads // max(1, lanes)))
        request = replace(plan.request, settings=settings)

        def run(rng: np.random.Generator) -> np.ndarray:
            site, seed = request.site(vary(rng), self._device), draw_seed(rng)
            rule, varying = plan.rule(site), site.overview.varying
            engine, start = site.engine(seed, plan.trees(site.overview)), History.start(varying)
            latest = start
            for latest in run_rounds(engine, rule, start, varying, seed, plan.most_rounds(rule)):  # noqa: B007
                self._advance(0)
                if abandoned.is_set():
                    break
            self._advance(1)
            return rule.concluded(latest).verdicts

        if lanes <= 1:
            return list(map(run, streams))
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
        dataset = self.dataset
        is_small = share * dataset.n_rows <= _SMALL_ROWS and share * dataset.bins.size <= _SMALL_CELLS
        if not (self._plan.request.is_native and is_small):
            return 1
        return dataset.threads if dataset.xp is np else min(dataset.threads, _GPU_THREADS)
