"""The bytes that a GPU round must move, the time in each kernel, and other launch shapes.

The bytes need no GPU. They are counted on a scikit-learn tree grown by the same rules.
"""

from collections import Counter
from dataclasses import replace
from importlib import import_module

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.rounds import native_rounds, tables
from benchmarks.timing import engines, timed
from gpuboruta.forest.cuda.forest import CudaForest
from gpuboruta.forest.cuda.runtime import Runtime
from gpuboruta.forest.cuda.shape import LaunchShape
from gpuboruta.table import to_host

SECTOR = 32  # bytes: the least that a GPU fetches
ROW_BYTES = 8  # a row's record, which each level reads and writes
OTHER_SHAPES = [
    {"by_row": False},
    {"by_row": True},
    {"small_rows": 32},
    {"small_rows": 64, "small_blocks": 6},
    {"node_threads": 64},
    {"node_threads": 256},
    {"planes": 40},
    {"score_threads": 256},
]


class TimedRuntime(Runtime):
    def __init__(self) -> None:
        super().__init__()
        self.launches = []

    def launch(self, files, defines, kernel, *rest) -> None:
        start, end = self.xp.cuda.Event(), self.xp.cuda.Event()
        start.record()
        super().launch(files, defines, kernel, *rest)
        end.record()
        self.launches.append((kernel, start, end))

    def milliseconds(self) -> Counter:
        totals = Counter()
        for kernel, start, end in self.launches:
            totals[kernel] += self.xp.cuda.get_elapsed_time(start, end)
        return totals


def bytes_per_round(forest) -> tuple[float, float]:
    """With every needed cell fetched alone, and with whole sectors fetched from a table stored by row.

    Scoring counts a row's and its donor's cell at each step, and leaves out the detours.
    """
    data, rng = forest.data, np.random.default_rng(0)
    bins, y = to_host(data.bins), to_host(data.y)
    table = np.concatenate([bins, rng.permuted(bins, axis=1)]).T
    width, counts = table.shape[1], rng.poisson(1, len(y))
    draws, in_bag = forest.settings.draws_per_node(width), counts > 0
    grower = DecisionTreeClassifier() if data.n_classes else DecisionTreeRegressor(min_samples_split=4)
    tree = grower.set_params(max_features=draws, random_state=0).fit(table[in_bag], y[in_bag], counts[in_bag])
    split_rows = tree.tree_.n_node_samples[tree.tree_.feature >= 0].sum()
    scoring_cells = 2 * (tree.decision_path(table[~in_bag]).nnz - (~in_bag).sum())
    sectors = (width + SECTOR - 1) / SECTOR  # that a row overlaps, on average
    fetched = SECTOR * sectors * (1 - (1 - 1 / sectors) ** draws)
    return tuple(
        forest.settings.n_estimators
        * float(split_rows * (per_row + 2 * ROW_BYTES) + scoring_cells * per_cell)
        + 2 * table.size
        for per_row, per_cell in ((draws, 1), (fetched, SECTOR))
    )


def copy_speed() -> float:
    """Bytes a second, read plus written, between arrays far larger than the cache."""
    cupy = import_module("cupy")
    source, out = cupy.zeros(2**29, np.uint8), cupy.zeros(2**29, np.uint8)
    return 2 * source.nbytes / min(timed(lambda: cupy.copyto(out, source))[0] for _ in range(5))


def profile(native, rounds, changes: dict) -> tuple[float, Counter, np.ndarray]:
    """Milliseconds a round, in all and in each kernel, and the importances."""
    data, settings, runtime = native.forest.data, native.forest.settings, TimedRuntime()
    shape = replace(LaunchShape.for_architecture(runtime.architecture), **changes)
    native.forest = CudaForest(data, settings, runtime, shape)
    importances = native.importances(rounds)  # also compiles
    runtime.launches.clear()
    elapsed = 1000 * timed(lambda: native.importances(rounds))[0]
    kernels = Counter({name: total / len(rounds) for name, total in runtime.milliseconds().items()})
    return elapsed / len(rounds), kernels, importances


def main(quick: bool) -> None:
    engine = engines()[0]
    if engine == "cuda":
        print(f"The device copies {(speed := copy_speed()) / 1e9:,.0f} GB a second")
    for name, X, y in tables(large=not quick):
        native, rounds = native_rounds(X, y, engine)
        needed, fetched = bytes_per_round(native.forest)
        print(
            f"\n{name}: a round needs {needed / 1e9:.3f} GB, or {fetched / 1e9:.3f} GB in whole sectors",
            flush=True,
        )
        if engine != "cuda":
            continue
        expected = None
        for changes in [{}] if quick else [{}, *OTHER_SHAPES]:
            total, kernels, importances = profile(native, rounds, changes)
            expected = importances if expected is None else expected
            print(
                f"  {changes or 'default'!s:<40}{total:9.3f} ms,",
                f"x{total / 1000 * speed / needed:.0f} the floor:",
                ", ".join(f"{kernel} {time:.3g}" for kernel, time in kernels.most_common()),
                "" if np.array_equal(importances, expected) else "THE RESULT DIFFERS",
                flush=True,
            )
