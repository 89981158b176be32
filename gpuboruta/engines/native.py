"""Our own forest, on the side where the dataset is."""

from collections.abc import Sequence

import numpy as np

from gpuboruta.engines.base import Round
from gpuboruta.forest.base import Forest, tag_sources
from gpuboruta.forest.data import ForestData, encode
from gpuboruta.forest.dataset import Dataset
from gpuboruta.forest.settings import ForestSettings


def build_forest(data: ForestData, settings: ForestSettings) -> Forest:
    if data.xp is np:
        from gpuboruta.forest.cpu.forest import CpuForest

        return CpuForest(data, settings)
    from gpuboruta.forest.cuda.forest import CudaForest

    return CudaForest(data, settings)


class NativeEngine:
    def __init__(self, dataset: Dataset, settings: ForestSettings) -> None:
        self.forest = build_forest(encode(dataset, settings), settings)
        self.name = self.forest.name

    def rounds_per_call(self, width: int, certain: int) -> int:
        return self.forest.rounds_per_call(width, certain)

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        return self.forest.round_importances(*sources_and_keys(rounds))


def sources_and_keys(rounds: Sequence[Round]) -> tuple[np.ndarray, np.ndarray]:
    sources = np.empty((len(rounds), rounds[0].width), np.uint32)
    for row, work in zip(sources, rounds, strict=True):  # unshuffled: this forest favours no position
        real = len(work.columns)
        row[:real], row[real:] = tag_sources(work.columns, False), tag_sources(work.shadows, True)
    return sources, np.array([work.key for work in rounds], np.uint64)
