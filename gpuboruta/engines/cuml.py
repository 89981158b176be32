"""A cuML random forest each round, on a matrix that never leaves the device."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gpuboruta.core.device import free_memory, require_memory, thread_count
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.base import Round
from gpuboruta.engines.cuml_bins import Codes
from gpuboruta.engines.models import round_seed
from gpuboruta.engines.rapids import Rapids
from gpuboruta.engines.weights import row_weights
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.forest.shadows import lay_out
from gpuboruta.table import Array, ClassTarget, to_host

MOST_STREAMS = 4  # trees that one fit grows at once
MOST_OVERLAP = 4  # rounds fitted at once
_NO_DEPTH_LIMIT = 1_000_000  # 26.02 does not take None
_RANGER_REGRESSION_SPLIT = 6
_MOST_BATCH, _LEAST_BATCH, _BATCH_BINS = 4096, 64, 2**20  # nodes in a batch, and their histograms' bins
_TREE_BYTES = 80 * _BATCH_BINS  # the workspace that those bins take
_MOST_CELLS_BEFORE_WEIGHTS = 2**31 - 1  # offsets became 64-bit in 26.08, the release that took weights


class CumlEngine:
    name = "cuml"

    def __init__(self, dataset: Dataset, settings: ForestSettings) -> None:
        self._rapids = rapids = Rapids()
        self._dataset, self._settings, xp = dataset, settings, dataset.xp
        balance = settings.balance_classes
        weights = row_weights(
            dataset,
            rapids.takes_weights,
            rapids.takes_weights if balance == "auto" else bool(balance),
            rapids.name,
        )
        target = dataset.target
        self._n_classes = target.n_classes if isinstance(target, ClassTarget) else 0
        self._codes = Codes.from_bins(dataset.bins)
        n_guides = self._codes.guide_count() if rapids.takes_weights else 0
        self._height = dataset.n_rows + n_guides
        y = _target(dataset)
        self._y = xp.concatenate([y, xp.full(n_guides, y[0].item(), y.dtype)])
        self._fit_options = {}
        if rapids.takes_weights:
            weights = xp.ones(dataset.n_rows) if weights is None else weights
            self._fit_options["sample_weight"] = xp.concatenate([weights, xp.zeros(n_guides)])
        self._cells = xp.empty(0, np.float32)
        threads = thread_count(settings.n_jobs)
        self._streams = min(MOST_STREAMS, threads)
        self._overlap = min(MOST_OVERLAP, threads)
        self._memory = free_memory(xp)

    def rounds_per_call(self, width: int, certain: int) -> int:
        """A fit mostly waits on the host, so several can share the device."""
        return max(1, min(self._overlap, self._memory // (2 * self._round_bytes(width))))

    def _round_bytes(self, width: int) -> int:
        return 5 * width * self._height + self._streams * (_TREE_BYTES + 32 * self._height)

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        matrices = self._matrices(len(rounds), rounds[0].width)
        positions = [self._fill(matrix, work) for matrix, work in zip(matrices, rounds, strict=True)]
        with (
            self._rapids.fitting(),
            ThreadPoolExecutor(len(rounds), initializer=self._rapids.enter_thread) as pool,
        ):
            importances = np.array(list(pool.map(self._fit, matrices, rounds)))
        return np.take_along_axis(importances, np.array(positions), axis=1)

    def _matrices(self, n_rounds: int, width: int) -> Array:
        """[rounds][positions][rows], in one allocation that later rounds reuse."""
        xp, size = self._dataset.xp, n_rounds * width * self._height
        purpose = f"cuML on {self._dataset.n_rows:,} rows of {width:,} columns and shadows"
        if not self._rapids.takes_weights and width * self._height > _MOST_CELLS_BEFORE_WEIGHTS:
            raise ValueError(
                f"{purpose} passes the 2**31 cells that {self._rapids.name} can address. Use engine='cuda'."
            )
        if size > self._cells.size:
            self._cells = xp.empty(0, np.float32)
            require_memory(
                4 * size + width * self._height, xp, purpose, "Use engine='cuda', which needs far less."
            )
            self._cells = xp.empty(size, np.float32)
        return self._cells[:size].reshape(n_rounds, width, self._height)

    def _fill(self, matrix: Array, work: Round) -> np.ndarray:
        """Positions are shuffled because cuML gives tied splits to the last column."""
        dataset = self._dataset
        columns, is_shadow, positions = work.shuffled()
        codes = dataset.xp.empty((work.width, dataset.n_rows), np.uint8)
        lay_out(self._codes.values, codes, columns, is_shadow, work.key, dataset.dependence)
        matrix[:, : dataset.n_rows] = codes
        if self._height > dataset.n_rows:
            self._codes.guide_rows(columns, matrix[:, dataset.n_rows :])
        return positions

    def _fit(self, matrix: Array, work: Round) -> np.ndarray:
        forest = self._rapids.classifier if self._n_classes else self._rapids.regressor
        model = forest(random_state=round_seed(work.key), **self._parameters(work.width))
        return to_host(model.fit(matrix.T, self._y, **self._fit_options).feature_importances_)

    def _parameters(self, width: int) -> dict[str, int | float]:
        """Plain Python numbers, since cuML reads a NumPy integer as a fraction."""
        settings, n_rows, n_classes = self._settings, self._dataset.n_rows, self._n_classes
        n_bins = self._codes.bin_count(n_classes, guided=self._rapids.takes_weights)
        batch = min(_MOST_BATCH, n_rows, _BATCH_BINS // (n_bins * max(2, n_classes)))
        return {
            "n_estimators": int(settings.n_estimators),
            "max_depth": int(min(settings.max_depth or _NO_DEPTH_LIMIT, _NO_DEPTH_LIMIT)),
            # cuML truncates a float32 share of the width, which could lose a column.
            "max_features": min(1.0, (settings.draws_per_node(width) + 0.25) / width),
            "max_samples": max(1.0, float(settings.sampling_rate(n_rows)) * n_rows) / self._height,
            "min_samples_leaf": int(settings.min_samples_leaf),
            "min_samples_split": int(
                settings.min_samples_split or (2 if n_classes else _RANGER_REGRESSION_SPLIT)
            ),
            "n_bins": n_bins,
            "max_batch_size": max(_LEAST_BATCH, batch),
            "n_streams": self._streams,
        }


def _target(dataset: Dataset) -> Array:
    """Class codes, or a target centred and scaled, since cuML subtracts its squared sums in float32."""
    y = dataset.target.values
    if isinstance(dataset.target, ClassTarget):
        return y.astype(np.int32)
    y = y / 2 - dataset.xp.median(y / 2)  # halves, so that the widest range of floats does not overflow
    y = y / abs(y).max()
    return ((y - y.mean()) / y.std()).astype(np.float32)
