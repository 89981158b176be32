"""Our own forest, on the side where the dataset is."""

from collections.abc import Sequence

import numpy as np

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.base import Round
from gpuboruta.forest.base import Forest, tag_sources
from gpuboruta.forest.data import ForestData, encode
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
    """Columns, then shadows: this forest favours no position."""
    columns = np.array([np.concatenate([work.columns, work.shadows]) for work in rounds])
    is_shadow = np.arange(rounds[0].width) >= np.array([[len(work.columns)] for work in rounds])
    return tag_sources(columns, is_shadow), np.array([work.key for work in rounds], np.uint64)
