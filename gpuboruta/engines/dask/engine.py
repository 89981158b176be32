"""The native forest, with each round's trees shared out among Dask workers.

A tree depends only on its key and its rows, and its sums are integers, so who grew it changes nothing.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gpuboruta.engines.base import Round
from gpuboruta.engines.dask.cluster import Cluster, Errand
from gpuboruta.engines.dask.worker import Batch, grow
from gpuboruta.engines.native import sources_and_keys
from gpuboruta.forest.base import importances_from
from gpuboruta.forest.settings import ForestSettings

_SECONDS_PER_CALL = 2.0  # short enough for progress and checkpoints
_SECONDS_AHEAD = 0.02  # about a call's round trip, and so worth risking on rounds that may be wasted
_MOST_ROUNDS, _MOST_POSITIONS = 32, 2**20  # in a call; each worker returns 32 bytes a position


class DaskEngine:
    def __init__(self, cluster: Cluster, settings: ForestSettings) -> None:
        self.cluster, self.settings, self.name = cluster, settings, cluster.device.engine
        self._speeds: dict[str, float] = {}  # trees a second, over the workers' mean
        self._seconds_per_round: float | None = None

    def rounds_per_call(self, width: int, certain: int) -> int:
        if self._seconds_per_round is None:
            return 1
        seconds = min(_SECONDS_PER_CALL, max(certain * self._seconds_per_round, _SECONDS_AHEAD))
        return max(1, min(round(seconds / self._seconds_per_round), _MOST_ROUNDS, _MOST_POSITIONS // width))

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        moments = self.moments(*sources_and_keys(rounds), range(self.settings.n_estimators))
        return importances_from(moments, self.settings)

    def moments(self, sources: np.ndarray, keys: np.ndarray, trees: range) -> np.ndarray:
        owners = self.cluster.owners()
        n_shares = Counter(address for addresses in owners for address in addresses)
        tasks = [
            Errand(
                share, at, (Batch(self.cluster.engine, self.settings, sources, keys, n_shares[at] == 1), own)
            )
            for share, part in enumerate(_split(trees, [1.0] * len(owners)))
            for at, own in zip(owners[share], _split(part, self._weights(owners[share])), strict=True)
            if own
        ]
        moments, seconds = zip(*self.cluster.run(grow, tasks), strict=True)
        self._learn_speeds(tasks, seconds)
        self._seconds_per_round = max(seconds) * max(n_shares.values()) / len(keys)
        return np.sum(moments, axis=0)

    def _weights(self, addresses: list[str]) -> list[float]:
        mean_threads = np.mean(list(self.cluster.threads.values()))
        return [self._speeds.get(at, self.cluster.threads[at] / mean_threads) for at in addresses]

    def _learn_speeds(self, tasks: list[Errand], seconds: Sequence[float]) -> None:
        """So that unequal workers finish together."""
        speeds = np.array([len(task.arguments[1]) for task in tasks]) / seconds
        for task, speed in zip(tasks, speeds / speeds.mean(), strict=True):
            self._speeds[task.address] = (self._speeds.get(task.address, speed) + speed) / 2


def _split(trees: range, weights: list[float]) -> list[range]:
    bounds = np.rint(np.cumsum([0, *weights]) / sum(weights) * len(trees)).astype(int).tolist()
    return [trees[first:last] for first, last in pairwise(bounds)]
