"""The time in each kernel of a GPU round, at the default launch shape and at others."""

from collections import Counter
from dataclasses import replace
from importlib import import_module

import numpy as np

from benchmarks.rounds import all_tables, native_rounds
from benchmarks.timing import engines, timed
from gpuboruta.forest.cuda.forest import CudaForest
from gpuboruta.forest.cuda.runtime import Runtime
from gpuboruta.forest.cuda.shape import LaunchShape

OTHER_SHAPES = [
    {"by_row": False},
    {"by_row": True},
    {"small_rows": 32},
    {"small_rows": 64, "small_blocks": 6},
    {"node_threads": 64},
    {"node_threads": 256},
    {"planes": 40},
    {"score_threads": 256},
    {"staged_width": 0},
    {"staged_width": 352},
    {"large_blocks": 3},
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
    if engines()[0] != "cuda":
        print("Needs a GPU. Topic `counts` does not.")
        return
    print(f"The device copies {copy_speed() / 1e9:,.0f} GB a second")
    for name, X, y, weights in all_tables(large=not quick):
        native, rounds = native_rounds(X, y, "cuda", weights=weights)
        print(f"\n{name}", flush=True)
        expected = None
        for changes in [{}] if quick else [{}, *OTHER_SHAPES]:
            total, kernels, importances = profile(native, rounds, changes)
            expected = importances if expected is None else expected
            print(
                f"  {changes or 'default'!s:<40}{total:9.3f} ms:",
                ", ".join(f"{kernel} {time:.3g}" for kernel, time in kernels.most_common()),
                "" if np.array_equal(importances, expected) else "THE RESULT DIFFERS",
                flush=True,
            )
